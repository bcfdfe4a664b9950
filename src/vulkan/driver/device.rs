//! Opening the loader and a device.

use std::ffi::{CStr, FromBytesUntilNulError};
use std::fmt;

use ash::prelude::VkResult;
use ash::vk;

use super::features::{Features, version_text};
use crate::vulkan::VulkanError;

/// The newest version whose features we know.
const NEWEST: u32 = vk::API_VERSION_1_3;

/// The Vulkan loader, with an instance.
pub struct Loader {
    pub(super) instance: ash::Instance,
    version: u32,
    /// Keeps the library open.
    _entry: ash::Entry,
}

fn starting<T>(call: &'static str, result: VkResult<T>) -> Result<T, VulkanError> {
    result.map_err(|result| VulkanError::NoDriver { call, result })
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default()
        .to_string_lossy()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

impl Loader {
    /// Sets an environment variable, so it must come before any thread is started.
    pub fn open() -> Result<Loader, VulkanError> {
        // A cached shader hides a bug in the compiler, and candidates would fill the user's cache.
        const NO_CACHE: &str = "MESA_SHADER_CACHE_DISABLE";
        if std::env::var_os(NO_CACHE).is_none() {
            // Only the `vulkan` command gets here, and it has one thread until the driver is loaded.
            unsafe { std::env::set_var(NO_CACHE, "true") };
        }
        let entry = unsafe { ash::Entry::load() }.map_err(VulkanError::NoLoader)?;
        let known = starting("vkEnumerateInstanceVersion", unsafe {
            entry.try_enumerate_instance_version()
        })?;
        let version = known.map_or(vk::API_VERSION_1_0, |version| version.min(NEWEST));
        let application = vk::ApplicationInfo::default()
            .application_name(c"spirv-shrink")
            .api_version(version);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = starting("vkCreateInstance", unsafe {
            entry.create_instance(&info, None)
        })?;
        Ok(Loader {
            instance,
            version,
            _entry: entry,
        })
    }

    fn physical_devices(&self) -> Result<Vec<vk::PhysicalDevice>, VulkanError> {
        let all = starting("vkEnumeratePhysicalDevices", unsafe {
            self.instance.enumerate_physical_devices()
        })?;
        if all.is_empty() {
            Err(VulkanError::NoDevices)
        } else {
            Ok(all)
        }
    }

    /// A line for each device, with its number.
    pub fn listing(&self) -> Result<String, VulkanError> {
        let line = |(number, physical)| {
            Ok(format!(
                "{number}: {}",
                self.describe(physical, &self.features(physical)?)
            ))
        };
        Ok(self
            .physical_devices()?
            .into_iter()
            .enumerate()
            .map(line)
            .collect::<Result<Vec<_>, _>>()?
            .join("\n"))
    }

    fn features(&self, physical: vk::PhysicalDevice) -> Result<Features, VulkanError> {
        let version = unsafe { self.instance.get_physical_device_properties(physical) }
            .api_version
            .min(self.version);
        starting(
            "vkEnumerateDeviceExtensionProperties",
            Features::of(&self.instance, physical, version),
        )
    }

    fn describe(&self, physical: vk::PhysicalDevice, features: &Features) -> String {
        let properties = unsafe { self.instance.get_physical_device_properties(physical) };
        let driver = if features.offers(vk::API_VERSION_1_2, ash::khr::driver_properties::NAME) {
            let mut driver = vk::PhysicalDeviceDriverProperties::default();
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            unsafe {
                self.instance
                    .get_physical_device_properties2(physical, &mut chain)
            };
            format!(
                "{} {}",
                text(driver.driver_name_as_c_str()),
                text(driver.driver_info_as_c_str())
            )
        } else {
            // Each vendor packs this number in its own way.
            format!(
                "{:#x} of vendor {:#x}",
                properties.driver_version, properties.vendor_id
            )
        };
        let (name, version) = (
            text(properties.device_name_as_c_str()),
            properties.api_version,
        );
        format!(
            "{name}, driver {driver}, Vulkan {}.{}",
            version_text(version),
            vk::api_version_patch(version)
        )
    }

    /// Opens a device with all the features that we know and it has, so that it is the same device for
    /// a variant as for its original.
    pub fn device(&self, wanted: usize) -> Result<Device<'_>, VulkanError> {
        let instance = &self.instance;
        let Some(&physical) = self.physical_devices()?.get(wanted) else {
            return Err(VulkanError::NoSuchDevice {
                wanted,
                listing: self.listing()?,
            });
        };
        let features = self.features(physical)?;
        let description = self.describe(physical, &features);
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let family = families.iter().position(|it| {
            it.queue_flags
                .contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
        });
        let queue_family = family.ok_or_else(|| VulkanError::NoQueue(description.clone()))? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let handle = starting(
            "vkCreateDevice",
            features.create_device(instance, physical, &queues),
        )?;
        let properties = unsafe { instance.get_physical_device_properties(physical) };
        Ok(Device {
            loader: self,
            physical,
            handle,
            queue_family,
            properties,
            features,
            description,
        })
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        unsafe { self.instance.destroy_instance(None) };
    }
}

pub struct Device<'l> {
    pub(super) loader: &'l Loader,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) handle: ash::Device,
    pub(super) queue_family: u32,
    pub(super) properties: vk::PhysicalDeviceProperties,
    pub(super) features: Features,
    description: String,
}

/// Its name, and its driver's name and version.
impl fmt::Display for Device<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        unsafe { self.handle.destroy_device(None) };
    }
}
