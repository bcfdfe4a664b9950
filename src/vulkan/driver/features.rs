//! A device's optional features: finding them, and turning them on.

use std::ffi::{CStr, CString};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

/// For an extension that no version of Vulkan has taken in.
pub const NEVER: u32 = u32::MAX;

/// Declares [`Optional`] from each struct's name, its type, and the version or extension that brings it.
macro_rules! optional_features {
    ($($field:ident: $ty:ident, $core:expr, $extension:expr;)*) => {
        /// The structs that say what a device has beyond Vulkan 1.0. None points to another.
        #[derive(Clone, Copy, Default)]
        pub struct Optional {
            $(pub $field: vk::$ty<'static>,)*
        }

        impl Optional {
            const SOURCES: &[(u32, &CStr)] = &[$(($core, $extension)),*];

            /// Links the structs that the device knows for the length of one call.
            fn chained<R>(&mut self, device: &Features, call: impl FnOnce(&mut vk::PhysicalDeviceFeatures2) -> R) -> R {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(device.core);
                $(if device.offers($core, $extension) {
                    chain = chain.push_next(&mut self.$field);
                })*
                let result = call(&mut chain);
                $(self.$field.p_next = std::ptr::null_mut();)*
                result
            }
        }
    };
}

optional_features! {
    storage16: PhysicalDevice16BitStorageFeatures, vk::API_VERSION_1_1, khr::_16bit_storage::NAME;
    draw_parameters: PhysicalDeviceShaderDrawParametersFeatures, vk::API_VERSION_1_1, khr::shader_draw_parameters::NAME;
    multiview: PhysicalDeviceMultiviewFeatures, vk::API_VERSION_1_1, khr::multiview::NAME;
    pointers: PhysicalDeviceVariablePointersFeatures, vk::API_VERSION_1_1, khr::variable_pointers::NAME;
    storage8: PhysicalDevice8BitStorageFeatures, vk::API_VERSION_1_2, khr::_8bit_storage::NAME;
    narrow: PhysicalDeviceShaderFloat16Int8Features, vk::API_VERSION_1_2, khr::shader_float16_int8::NAME;
    atomic_int64: PhysicalDeviceShaderAtomicInt64Features, vk::API_VERSION_1_2, khr::shader_atomic_int64::NAME;
    indexing: PhysicalDeviceDescriptorIndexingFeatures, vk::API_VERSION_1_2, ext::descriptor_indexing::NAME;
    memory_model: PhysicalDeviceVulkanMemoryModelFeatures, vk::API_VERSION_1_2, khr::vulkan_memory_model::NAME;
    scalar_layout: PhysicalDeviceScalarBlockLayoutFeatures, vk::API_VERSION_1_2, ext::scalar_block_layout::NAME;
    uniform_layout: PhysicalDeviceUniformBufferStandardLayoutFeatures, vk::API_VERSION_1_2, khr::uniform_buffer_standard_layout::NAME;
    subgroup_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures, vk::API_VERSION_1_2, khr::shader_subgroup_extended_types::NAME;
    demote: PhysicalDeviceShaderDemoteToHelperInvocationFeatures, vk::API_VERSION_1_3, ext::shader_demote_to_helper_invocation::NAME;
    terminate: PhysicalDeviceShaderTerminateInvocationFeatures, vk::API_VERSION_1_3, khr::shader_terminate_invocation::NAME;
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures, vk::API_VERSION_1_3, khr::shader_integer_dot_product::NAME;
    robust_images: PhysicalDeviceImageRobustnessFeatures, vk::API_VERSION_1_3, ext::image_robustness::NAME;
    maintenance4: PhysicalDeviceMaintenance4Features, vk::API_VERSION_1_3, khr::maintenance4::NAME;
    zeroed_workgroups: PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures, vk::API_VERSION_1_3, khr::zero_initialize_workgroup_memory::NAME;
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT, NEVER, ext::shader_atomic_float::NAME;
    atomic_float2: PhysicalDeviceShaderAtomicFloat2FeaturesEXT, NEVER, ext::shader_atomic_float2::NAME;
    clock: PhysicalDeviceShaderClockFeaturesKHR, NEVER, khr::shader_clock::NAME;
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT, NEVER, ext::fragment_shader_interlock::NAME;
}

#[derive(Default)]
pub struct Features {
    /// The newest that the device, the loader and we all know.
    pub version: u32,
    pub extensions: Vec<CString>,
    pub core: vk::PhysicalDeviceFeatures,
    pub optional: Optional,
    pub subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
}

impl Features {
    pub fn of(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        version: u32,
    ) -> VkResult<Features> {
        let core = unsafe { instance.get_physical_device_features(physical) };
        let mut features = Features {
            version,
            core,
            ..Features::default()
        };
        // Vulkan 1.0 cannot ask about the rest, so there we do without.
        if version < vk::API_VERSION_1_1 {
            return Ok(features);
        }
        let extensions = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        features.extensions = extensions
            .iter()
            .flat_map(|it| it.extension_name_as_c_str())
            .map(CStr::to_owned)
            .collect();
        let mut optional = Optional::default();
        optional.chained(&features, |chain| unsafe {
            instance.get_physical_device_features2(physical, chain)
        });
        features.optional = optional;

        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut features.subgroups);
        unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
        if features.offers(vk::API_VERSION_1_2, khr::shader_float_controls::NAME) {
            let mut chain =
                vk::PhysicalDeviceProperties2::default().push_next(&mut features.floats);
            unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
        }
        Ok(features)
    }

    /// Whether the device has an extension, or the version that took it in.
    pub fn offers(&self, core: u32, extension: &CStr) -> bool {
        self.version >= core || self.extensions.iter().any(|it| **it == *extension)
    }

    pub fn create_device(
        &self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        queues: &[vk::DeviceQueueCreateInfo],
    ) -> VkResult<ash::Device> {
        let for_shaders = super::needs::EXTENSIONS
            .iter()
            .map(|&(_, core, name)| (core, name));
        let wanted = Optional::SOURCES.iter().copied().chain(for_shaders);
        let mut names: Vec<&CStr> = wanted
            .filter(|&(core, name)| self.version < core && self.offers(core, name))
            .map(|(_, name)| name)
            .collect();
        names.sort();
        names.dedup();
        let names: Vec<_> = names.into_iter().map(CStr::as_ptr).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(queues)
            .enabled_extension_names(&names);
        if self.version < vk::API_VERSION_1_1 {
            return unsafe {
                instance.create_device(physical, &info.enabled_features(&self.core), None)
            };
        }
        { self.optional }.chained(self, |chain| unsafe {
            instance.create_device(physical, &info.push_next(chain), None)
        })
    }
}

/// "1.3"
pub fn version_text(version: u32) -> String {
    format!(
        "{}.{}",
        vk::api_version_major(version),
        vk::api_version_minor(version)
    )
}
