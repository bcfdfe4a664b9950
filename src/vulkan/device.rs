//! One physical device, and what it can do.

use std::fmt;

use ash::vk;

use super::choice::BEFORE_DRIVER;
use super::context::Context;
use super::error::{require, starting};
use super::features::Features;
use super::loader::text;
use super::{DeviceError, Loader, RunError, limits};
use crate::pipeline::{Format, Workload};

pub struct Device<'l> {
    pub(super) loader: &'l Loader,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) properties: vk::PhysicalDeviceProperties,
    pub(super) features: Features,
    pub(super) description: String,
}

/// Its name, and its driver's name and version.
impl fmt::Display for Device<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description)
    }
}

pub(super) fn vulkan_format(format: Format) -> vk::Format {
    vk::Format::from_raw(format.vulkan_number())
}

impl<'l> Device<'l> {
    pub(super) fn new(
        loader: &'l Loader,
        physical: vk::PhysicalDevice,
    ) -> Result<Self, DeviceError> {
        let instance = &loader.instance;
        let properties = unsafe { instance.get_physical_device_properties(physical) };
        let minor = vk::api_version_minor(properties.api_version.min(loader.version));
        let features = Features::of(instance, physical, minor);
        let features = starting("vkEnumerateDeviceExtensionProperties", features)?;
        let driver = if features.has_extension("VK_KHR_driver_properties") {
            let mut driver = vk::PhysicalDeviceDriverProperties::default();
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
            [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()]
                .map(text)
                .join(" ")
        } else {
            // Each vendor packs this number in its own way.
            format!(
                "{:#x} of vendor {:#x}",
                properties.driver_version, properties.vendor_id
            )
        };
        let name = text(properties.device_name_as_c_str());
        let [major, minor, patch] = [
            vk::api_version_major,
            vk::api_version_minor,
            vk::api_version_patch,
        ]
        .map(|part| part(properties.api_version));
        Ok(Device {
            loader,
            physical,
            properties,
            features,
            description: format!("{name}{BEFORE_DRIVER}{driver}, Vulkan {major}.{minor}.{patch}"),
        })
    }

    pub fn is_software(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    /// Requires that the driver opens the device, and does not just list it.
    pub fn check_opens(&self) -> Result<(), RunError> {
        self.open(&Workload::default()).map(drop)
    }

    /// Checks the workload against Vulkan's rules and this device, and opens a logical device for it.
    pub(super) fn open(&self, workload: &Workload) -> Result<Context<'_>, RunError> {
        workload.validate()?;
        for name in &workload.requirements.instance_extensions {
            require(self.loader.extensions.contains(name), || {
                format!("the instance extension {name}")
            })?;
        }
        let needs = workload.needs()?;
        for need in &needs {
            require(self.features.satisfies(&need.what), || need.to_string())?;
        }
        limits::check(&self.properties.limits, workload)?;

        let family = self.queue_family(workload)?;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let created =
            self.features
                .create_device(&self.loader.instance, self.physical, &queues, &needs);
        Context::new(self, starting("vkCreateDevice", created)?, family)
    }

    /// One for both graphics and compute work, which is where an application's shaders mostly run, or else one
    /// that will do for the workload.
    fn queue_family(&self, workload: &Workload) -> Result<u32, RunError> {
        let instance = &self.loader.instance;
        let families =
            unsafe { instance.get_physical_device_queue_family_properties(self.physical) };
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let draws = workload
            .used_pipelines()
            .any(|(_, it)| it.graphics().is_some());
        // Only a graphics queue can copy to a depth image.
        let mut images = workload.resources.iter().filter_map(|it| it.image.as_ref());
        let needed = match draws || images.any(|it| !it.format.is_colour()) {
            true => both,
            false => vk::QueueFlags::COMPUTE,
        };
        let with = |flags| {
            families
                .iter()
                .position(|it| it.queue_flags.contains(flags))
        };
        let lacking = || RunError::Lacking(format!("a queue for {needed:?} work"));
        Ok(with(both).or(with(needed)).ok_or_else(lacking)? as u32)
    }

    fn format_properties(&self, format: Format) -> vk::FormatProperties {
        let instance = &self.loader.instance;
        unsafe {
            instance.get_physical_device_format_properties(self.physical, vulkan_format(format))
        }
    }

    /// Requires that buffers can hold `format` for this purpose.
    pub(super) fn check_buffer_format(
        &self,
        format: Format,
        purpose: vk::FormatFeatureFlags,
    ) -> Result<(), RunError> {
        let offered = self.format_properties(format).buffer_features;
        require(offered.contains(purpose), || {
            format!("the format {format} for {purpose:?}")
        })
    }

    /// Requires that images can hold `format` for this purpose.
    pub(super) fn check_image_format(
        &self,
        format: Format,
        purpose: vk::FormatFeatureFlags,
    ) -> Result<(), RunError> {
        let offered = self.format_properties(format).optimal_tiling_features;
        require(offered.contains(purpose), || {
            format!("the format {format} for {purpose:?}")
        })
    }
}
