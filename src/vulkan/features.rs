//! A device's optional features: finding them, and turning them on.
//!
//! Vulkan has a struct for the features of each extension. All have one shape, a header and then 32-bit flags, so
//! one type stands for them all, and a feature is known by its name.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::{mem, ptr};

use ash::prelude::VkResult;
use ash::vk;

use super::extensions::{ALWAYS, CORE_FEATURES, Extension, FLOAT_CONTROLS};
use super::loader::{c_strings, text};
use crate::pipeline::{Need, Needed, ROBUST_BUFFER_ACCESS};

/// How many members `VkPhysicalDeviceFeatures` has. No other struct has as many.
const FLAGS: usize = 55;

/// These are on only together, and only where a workload asks for the first.
const ROBUSTNESS: [&str; 3] = [
    ROBUST_BUFFER_ACCESS,
    "robustImageAccess",
    "cooperativeMatrixRobustBufferAccess",
];

/// The bits of `VkSubgroupFeatureFlags` and of `VkShaderStageFlags`, from the lowest, as Amber names them.
const SUBGROUP_OPERATIONS: &str =
    "basic vote arithmetic ballot shuffle shuffleRelative clustered quad";
const SUBGROUP_STAGES: &str =
    "vertex tessellationControl tessellationEvaluation geometry fragment compute";

/// Any struct of features, with room to spare.
#[repr(C)]
struct FeatureStruct {
    ty: vk::StructureType,
    next: *mut c_void,
    flags: [vk::Bool32; FLAGS],
}

/// Links the structs, and returns the first. The pointer holds for as long as they are left alone.
fn chain(structs: &mut [FeatureStruct]) -> *mut c_void {
    structs.iter_mut().fold(ptr::null_mut(), |next, it| {
        it.next = next;
        ptr::from_mut(it).cast()
    })
}

fn blank(ty: vk::StructureType) -> FeatureStruct {
    FeatureStruct {
        ty,
        next: ptr::null_mut(),
        flags: [vk::FALSE; FLAGS],
    }
}

#[derive(Default)]
pub struct Features {
    /// N of the newest Vulkan 1.N that the device, the loader and we all know.
    minor: u32,
    extensions: BTreeSet<String>,
    /// The features and the properties that it has, spelled as in a [`Needed::Feature`].
    names: BTreeSet<String>,
    pub subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
}

impl Features {
    pub fn of(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        minor: u32,
    ) -> VkResult<Features> {
        let extensions = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        let mut features = Features {
            minor,
            extensions: extensions
                .iter()
                .map(|it| text(it.extension_name_as_c_str()))
                .collect(),
            ..Features::default()
        };
        let core = unsafe { instance.get_physical_device_features(physical) };
        // The struct is nothing but flags.
        let core: [vk::Bool32; FLAGS] = unsafe { mem::transmute(core) };
        features.note("", CORE_FEATURES, core);
        if minor == 0 {
            // Vulkan 1.0 cannot ask about the rest, so there we do without all that would need asking.
            let needs_no_asking = |it: &Extension| it.features.is_none() && it.core_since != 2;
            features
                .extensions
                .retain(|name| Extension::named(name).is_none_or(needs_no_asking));
        } else {
            features.ask_for_features(instance, physical);
            features.ask_for_properties(instance, physical);
        }
        Ok(features)
    }

    fn ask_for_features(&mut self, instance: &ash::Instance, physical: vk::PhysicalDevice) {
        let offered = Extension::all().filter(|it| self.has_extension(it.name));
        let (mut structs, names): (Vec<_>, Vec<_>) = offered
            .filter_map(|it| it.features)
            .map(|(ty, names)| (blank(ty), names))
            .unzip();
        let mut all = vk::PhysicalDeviceFeatures2 {
            p_next: chain(&mut structs),
            ..Default::default()
        };
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        for (filled, names) in structs.iter().zip(names) {
            self.note("", names, filled.flags);
        }
        if self.minor >= 3 {
            // From here on, it is for each format to allow these.
            let names = "shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat";
            self.note("", names, [vk::TRUE; 2]);
        }
    }

    fn ask_for_properties(&mut self, instance: &ash::Instance, physical: vk::PhysicalDevice) {
        let mut floats = [blank(
            vk::StructureType::PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
        )];
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default();
        if self.has_extension("VK_KHR_shader_float_controls") {
            all.p_next = chain(&mut floats);
        }
        if self.has_extension("VK_EXT_subgroup_size_control") {
            all = all.push_next(&mut sizes);
        }
        unsafe {
            instance.get_physical_device_properties2(physical, &mut all.push_next(&mut subgroups))
        };
        sizes.p_next = ptr::null_mut();
        self.subgroup_sizes = sizes;
        self.note("", FLOAT_CONTROLS, floats[0].flags);
        let bits = |word: u32| (0..32).map(move |bit| word >> bit & 1);
        let (operations, stages) = (
            subgroups.supported_operations.as_raw(),
            subgroups.supported_stages.as_raw(),
        );
        self.note(
            "SubgroupSupportedOperations.",
            SUBGROUP_OPERATIONS,
            bits(operations),
        );
        self.note("SubgroupSupportedStages.", SUBGROUP_STAGES, bits(stages));
    }

    /// Keeps the names whose flags are set.
    fn note(&mut self, prefix: &str, names: &str, flags: impl IntoIterator<Item = vk::Bool32>) {
        let set = names
            .split(' ')
            .zip(flags)
            .filter(|&(name, flag)| name != "-" && flag != vk::FALSE);
        self.names
            .extend(set.map(|(name, _)| format!("{prefix}{name}")));
    }

    pub fn has(&self, feature: &str) -> bool {
        self.names.contains(feature)
    }

    /// Whether the device has an extension, or the version that took it in.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name) || self.is_core(name)
    }

    fn is_core(&self, extension: &str) -> bool {
        Extension::named(extension).is_some_and(|it| it.core_since <= self.minor)
    }

    pub fn satisfies(&self, needed: &Needed) -> bool {
        match needed {
            Needed::Version(minor) => self.minor >= *minor,
            Needed::Extension(name) => self.has_extension(name),
            Needed::Feature(name) => self.has(name),
        }
    }

    /// The extensions to turn on for these needs, including those that are part of the version.
    fn extensions_for<'n>(&self, needs: &'n [Need]) -> BTreeSet<&'n str> {
        let for_need = |need: &'n Need| match &need.what {
            Needed::Version(_) => None,
            Needed::Extension(name) => Some(&**name),
            Needed::Feature(name) => Extension::all()
                .find(|it| {
                    it.features
                        .is_some_and(|(_, all)| all.split(' ').any(|it| it == name))
                })
                .map(|it| it.name),
        };
        let always = ALWAYS.iter().map(|it| it.name);
        let mut pending: Vec<&str> = needs.iter().filter_map(for_need).chain(always).collect();
        let mut chosen = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if self.has_extension(name) && chosen.insert(name) {
                pending.extend(
                    Extension::named(name)
                        .into_iter()
                        .flat_map(|it| it.requires),
                );
            }
        }
        chosen
    }

    /// Turns on every feature of the chosen extensions and of Vulkan 1.0 that the device has, so that a variant
    /// mostly gets the same device as its original.
    pub fn create_device(
        &self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        queues: &[vk::DeviceQueueCreateInfo],
        needs: &[Need],
    ) -> VkResult<ash::Device> {
        let is_needed = |wanted: &str| {
            let mut all = needs.iter();
            all.any(|it| matches!(&it.what, Needed::Feature(name) if name == wanted))
        };
        let is_wanted = |name: &str| match name {
            // With this on, a shader that emits points must write their size.
            "shaderTessellationAndGeometryPointSize" => is_needed(name),
            _ => !ROBUSTNESS.contains(&name) || is_needed(ROBUSTNESS[0]),
        };
        let flags = |names: &str, offered: &dyn Fn(usize, &str) -> bool| {
            let mut flags = [vk::FALSE; FLAGS];
            for (at, name) in names.split(' ').enumerate() {
                flags[at] = (offered(at, name) && is_wanted(name)).into();
            }
            flags
        };
        // A version can allow what the flag in this struct does not, so it is asked again.
        let offered = unsafe { instance.get_physical_device_features(physical) };
        let offered: [vk::Bool32; FLAGS] = unsafe { mem::transmute(offered) };
        let core = flags(CORE_FEATURES, &|at, _| offered[at] != vk::FALSE);
        let core: vk::PhysicalDeviceFeatures = unsafe { mem::transmute(core) };

        let chosen = self.extensions_for(needs);
        let mut structs: Vec<FeatureStruct> = chosen
            .iter()
            .filter_map(|name| Extension::named(name)?.features)
            .map(|(ty, names)| FeatureStruct {
                flags: flags(names, &|_, name| self.has(name)),
                ..blank(ty)
            })
            .collect();
        let names = self
            .extensions
            .iter()
            .filter(|it| chosen.contains(&***it) && !self.is_core(it));
        let names = c_strings(names);
        let names = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(queues)
            .enabled_extension_names(&names)
            .enabled_features(&core);
        info.p_next = chain(&mut structs);
        unsafe { instance.create_device(physical, &info, None) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_the_core_features_are_in_the_order_of_their_struct() {
        let fields = format!("{:?}", vk::PhysicalDeviceFeatures::default());
        let fields = fields.split(' ').filter_map(|word| word.strip_suffix(':'));
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        assert_eq!(
            Vec::from_iter(fields.map(plain)),
            Vec::from_iter(CORE_FEATURES.split(' ').map(plain))
        );
    }

    #[test]
    fn a_feature_brings_its_extension_and_those_that_it_requires() {
        let offered = [
            "VK_KHR_ray_query",
            "VK_KHR_acceleration_structure",
            "VK_KHR_deferred_host_operations",
            "VK_EXT_mesh_shader",
        ];
        let device = Features {
            minor: 2,
            extensions: offered.map(String::from).into(),
            ..Features::default()
        };
        let needs = [Need {
            what: Needed::Feature("rayQuery".into()),
            reason: String::new(),
        }];
        let chosen = device.extensions_for(&needs);
        assert_eq!(
            offered.map(|name| chosen.contains(name)),
            [true, true, true, false]
        );
        assert!(
            chosen.contains("VK_KHR_buffer_device_address")
                && !chosen.contains("VK_KHR_maintenance4")
        );
    }
}
