//! Opening the Vulkan loader, and finding its devices.

use std::cell::Cell;
use std::ffi::{CStr, CString, FromBytesUntilNulError};

use ash::vk;

use super::choice::listing;
use super::error::starting;
use super::{Choice, Device, DeviceError};

/// The newest version whose features we know.
const NEWEST: u32 = vk::API_VERSION_1_3;

/// A cached shader hides a bug in the compiler, and candidates would fill the user's cache.
const CACHES_OFF: [(&str, &str); 4] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    // Mesa before 22.1.
    ("MESA_GLSL_CACHE_DISABLE", "true"),
    // NVIDIA.
    ("__GL_SHADER_DISK_CACHE", "0"),
    // AMD's own driver.
    ("AMD_VK_USE_PIPELINE_CACHE", "0"),
];

/// The Vulkan loader, with an instance.
pub struct Loader {
    pub(super) instance: ash::Instance,
    /// Those of the wanted instance extensions that there are.
    pub(super) extensions: Vec<String>,
    pub(super) version: u32,
    /// Set when a device is left at work. Nothing of Vulkan's may then be destroyed.
    pub(super) is_busy: Cell<bool>,
    /// Keeps the library open.
    entry: ash::Entry,
}

/// A name from a driver, on one line.
pub(super) fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    let name = name.unwrap_or_default().to_string_lossy();
    Vec::from_iter(name.split_whitespace()).join(" ")
}

/// Names of extensions as Vulkan takes them. They came from Vulkan, so they hold no zero.
pub(super) fn c_strings<'n>(names: impl IntoIterator<Item = &'n String>) -> Vec<CString> {
    names
        .into_iter()
        .flat_map(|it| CString::new(&**it))
        .collect()
}

impl Loader {
    /// Enables those of the `wanted` instance extensions that there are. Sets environment variables, so it must
    /// come before any thread is started.
    pub fn open(wanted: &[&str]) -> Result<Loader, DeviceError> {
        for (name, value) in CACHES_OFF {
            if std::env::var_os(name).is_none() {
                // Only the `vulkan` command gets here, and it has one thread until the driver is loaded.
                unsafe { std::env::set_var(name, value) };
            }
        }
        let entry = unsafe { ash::Entry::load() }.map_err(DeviceError::NoLoader)?;
        let known = unsafe { entry.try_enumerate_instance_version() };
        let known = starting("vkEnumerateInstanceVersion", known)?;
        let version = known.map_or(vk::API_VERSION_1_0, |version| version.min(NEWEST));

        let mut extensions = vec![];
        // Asking loads every driver one more time.
        if !wanted.is_empty() {
            let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
            let offered = starting("vkEnumerateInstanceExtensionProperties", offered)?;
            extensions.extend(offered.iter().map(|it| text(it.extension_name_as_c_str())));
            extensions.retain(|name| wanted.contains(&&**name));
        }
        let names = c_strings(&extensions);
        let names = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let application = vk::ApplicationInfo::default()
            .application_name(c"spirv-shrink")
            .api_version(version);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&names);
        let instance = starting("vkCreateInstance", unsafe {
            entry.create_instance(&info, None)
        })?;
        Ok(Loader {
            instance,
            extensions,
            version,
            is_busy: Cell::new(false),
            entry,
        })
    }

    /// There is at least one, and no two have the same description.
    pub fn devices(&self) -> Result<Devices<'_>, DeviceError> {
        let all = unsafe { self.instance.enumerate_physical_devices() };
        let all = starting("vkEnumeratePhysicalDevices", all)?;
        let all = all.into_iter().map(|physical| Device::new(self, physical));
        let mut devices = all.collect::<Result<Vec<_>, _>>()?;
        for at in (0..devices.len()).rev() {
            let (earlier, rest) = devices.split_at_mut(at);
            let twins = earlier
                .iter()
                .filter(|it| it.description == rest[0].description)
                .count();
            if twins > 0 {
                rest[0].description += &format!(" (card {})", twins + 1);
            }
        }
        match devices.is_empty() {
            true => Err(DeviceError::NoDevices),
            false => Ok(Devices(devices)),
        }
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        if self.is_busy.get() {
            // The driver's threads still run its code.
            std::mem::forget(self.entry.clone());
        } else {
            unsafe { self.instance.destroy_instance(None) };
        }
    }
}

pub struct Devices<'l>(Vec<Device<'l>>);

impl<'l> Devices<'l> {
    fn descriptions(&self) -> Vec<&str> {
        self.0.iter().map(|it| &*it.description).collect()
    }

    /// A line for each device, with its number.
    pub fn listing(&self) -> String {
        listing(&self.descriptions())
    }

    pub fn choose(&self, choice: &Choice) -> Result<&Device<'l>, DeviceError> {
        Ok(&self.0[choice.find(&self.descriptions())?])
    }

    /// A warning if `chosen` runs on the processor although there is a GPU.
    pub fn warning(&self, chosen: &Device) -> Option<String> {
        let gpu = self.0.iter().position(|it| !it.is_software())?;
        chosen.is_software().then(|| {
            format!(
                "the device in use is a software one, although there is a GPU. For {}, pass --device {gpu}",
                self.0[gpu]
            )
        })
    }
}
