//! The features that a shader's version, extensions and capabilities call for, as the Vulkan
//! specification's appendix on the SPIR-V environment lists them.

use std::ffi::CStr;

use ash::vk::{self, API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2, API_VERSION_1_3 as V1_3};

use super::features::{Features, NEVER, version_text};
use crate::spirv::{Capability, Decoration, Instruction, Module, Op, Section, StorageClass};
use crate::vulkan::error::Obstacle;
use crate::vulkan::job::Job;

/// Each SPIR-V extension that we can enable, with the version and the extension of Vulkan that allow it.
pub const EXTENSIONS: &[(&str, u32, &CStr)] = &[
    ("SPV_AMD_gcn_shader", NEVER, c"VK_AMD_gcn_shader"),
    ("SPV_AMD_shader_ballot", NEVER, c"VK_AMD_shader_ballot"),
    (
        "SPV_AMD_shader_trinary_minmax",
        NEVER,
        c"VK_AMD_shader_trinary_minmax",
    ),
    (
        "SPV_EXT_demote_to_helper_invocation",
        V1_3,
        c"VK_EXT_shader_demote_to_helper_invocation",
    ),
    (
        "SPV_EXT_descriptor_indexing",
        V1_2,
        c"VK_EXT_descriptor_indexing",
    ),
    (
        "SPV_EXT_fragment_shader_interlock",
        NEVER,
        c"VK_EXT_fragment_shader_interlock",
    ),
    (
        "SPV_EXT_shader_atomic_float_add",
        NEVER,
        c"VK_EXT_shader_atomic_float",
    ),
    (
        "SPV_EXT_shader_atomic_float_min_max",
        NEVER,
        c"VK_EXT_shader_atomic_float2",
    ),
    (
        "SPV_EXT_shader_stencil_export",
        NEVER,
        c"VK_EXT_shader_stencil_export",
    ),
    (
        "SPV_GOOGLE_decorate_string",
        NEVER,
        c"VK_GOOGLE_decorate_string",
    ),
    (
        "SPV_GOOGLE_hlsl_functionality1",
        NEVER,
        c"VK_GOOGLE_hlsl_functionality1",
    ),
    ("SPV_GOOGLE_user_type", NEVER, c"VK_GOOGLE_user_type"),
    ("SPV_KHR_16bit_storage", V1_1, c"VK_KHR_16bit_storage"),
    ("SPV_KHR_8bit_storage", V1_2, c"VK_KHR_8bit_storage"),
    ("SPV_KHR_device_group", V1_1, c"VK_KHR_device_group"),
    (
        "SPV_KHR_float_controls",
        V1_2,
        c"VK_KHR_shader_float_controls",
    ),
    (
        "SPV_KHR_integer_dot_product",
        V1_3,
        c"VK_KHR_shader_integer_dot_product",
    ),
    ("SPV_KHR_multiview", V1_1, c"VK_KHR_multiview"),
    (
        "SPV_KHR_non_semantic_info",
        V1_3,
        c"VK_KHR_shader_non_semantic_info",
    ),
    (
        "SPV_KHR_shader_ballot",
        NEVER,
        c"VK_EXT_shader_subgroup_ballot",
    ),
    ("SPV_KHR_shader_clock", NEVER, c"VK_KHR_shader_clock"),
    (
        "SPV_KHR_shader_draw_parameters",
        V1_1,
        c"VK_KHR_shader_draw_parameters",
    ),
    (
        "SPV_KHR_storage_buffer_storage_class",
        V1_1,
        c"VK_KHR_storage_buffer_storage_class",
    ),
    (
        "SPV_KHR_subgroup_vote",
        NEVER,
        c"VK_EXT_shader_subgroup_vote",
    ),
    (
        "SPV_KHR_terminate_invocation",
        V1_3,
        c"VK_KHR_shader_terminate_invocation",
    ),
    (
        "SPV_KHR_variable_pointers",
        V1_1,
        c"VK_KHR_variable_pointers",
    ),
    (
        "SPV_KHR_vulkan_memory_model",
        V1_2,
        c"VK_KHR_vulkan_memory_model",
    ),
];

fn require(is_there: bool, what: impl FnOnce() -> String) -> Result<(), Obstacle> {
    if is_there {
        Ok(())
    } else {
        Err(Obstacle::Lacking(what()))
    }
}

impl Features {
    pub fn check(&self, job: &Job) -> Result<(), Obstacle> {
        self.check_declarations(&job.module)?;
        let (name, is_there) = match job.stage {
            vk::ShaderStageFlags::FRAGMENT => (
                "fragmentStoresAndAtomics",
                self.core.fragment_stores_and_atomics,
            ),
            vk::ShaderStageFlags::VERTEX => (
                "vertexPipelineStoresAndAtomics",
                self.core.vertex_pipeline_stores_and_atomics,
            ),
            _ => return Ok(()),
        };
        require(is_there == vk::TRUE || !may_store(&job.module), || {
            format!("the feature {name}")
        })?;
        let uses_subgroups = job.module.has_capability(Capability::GroupNonUniform);
        require(
            !uses_subgroups || self.subgroups.supported_stages.contains(job.stage),
            || format!("subgroup operations in the {:?} stage", job.stage),
        )
    }

    fn check_declarations(&self, module: &Module) -> Result<(), Obstacle> {
        let (major, minor) = module.version();
        let version = match (major, minor) {
            (1, 0) => vk::API_VERSION_1_0,
            (1, 1..=3) => V1_1,
            (1, 4 | 5) => V1_2,
            (1, 6) => V1_3,
            _ => return Err(Obstacle::Unsupported(format!("SPIR-V {major}.{minor}"))),
        };
        require(self.version >= version, || {
            format!(
                "Vulkan {} for SPIR-V {major}.{minor}",
                version_text(version)
            )
        })?;
        for declared in module
            .section(Section::Extensions)
            .iter()
            .map(|inst| inst.string(0))
        {
            let known = EXTENSIONS.iter().find(|(name, ..)| *name == declared);
            let &(_, core, name) =
                known.ok_or_else(|| Obstacle::Unsupported(format!("the extension {declared}")))?;
            require(self.offers(core, name), || {
                format!("the extension {} for {declared}", name.to_string_lossy())
            })?;
        }
        for number in module
            .section(Section::Capabilities)
            .iter()
            .map(|inst| inst.word(0))
        {
            let capability = Capability::from_u32(number)
                .ok_or_else(|| Obstacle::Unsupported(format!("capability {number}")))?;
            let feature = self.feature_for(capability);
            let (name, is_there) = feature
                .ok_or_else(|| Obstacle::Unsupported(format!("the capability {capability:?}")))?;
            require(is_there, || {
                format!(
                    "the feature {} for the capability {capability:?}",
                    camel_case(name)
                )
            })?;
        }
        Ok(())
    }

    /// The name of the feature behind a capability, and whether the device has it.
    fn feature_for(&self, capability: Capability) -> Option<(&'static str, bool)> {
        use Capability::*;
        use vk::SubgroupFeatureFlags as Subgroup;
        macro_rules! field {
            ($owner:expr, $field:ident) => {
                (stringify!($field), $owner.$field == vk::TRUE)
            };
        }
        let Features {
            core,
            optional: more,
            floats,
            ..
        } = self;
        let subgroup = |flag| {
            (
                "subgroup_supported_operations",
                self.subgroups.supported_operations.contains(flag),
            )
        };
        Some(match capability {
            // Every device has these.
            Matrix
            | Shader
            | InputAttachment
            | Sampled1D
            | Image1D
            | SampledBuffer
            | ImageBuffer
            | ImageQuery
            | DerivativeControl
            | StorageImageExtendedFormats => ("", true),
            // These come with a version or an extension, which has been checked.
            DeviceGroup | Groups | ShaderClockKHR | ShaderNonUniform | StencilExportEXT
            | SubgroupBallotKHR | SubgroupVoteKHR => ("", true),
            StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat
                if self.version >= V1_3 =>
            {
                ("", true)
            }
            StorageImageReadWithoutFormat => field!(core, shader_storage_image_read_without_format),
            StorageImageWriteWithoutFormat => {
                field!(core, shader_storage_image_write_without_format)
            }
            Geometry => field!(core, geometry_shader),
            Tessellation => field!(core, tessellation_shader),
            TessellationPointSize | GeometryPointSize => {
                field!(core, shader_tessellation_and_geometry_point_size)
            }
            Float64 => field!(core, shader_float64),
            Int64 => field!(core, shader_int64),
            Int16 => field!(core, shader_int16),
            ImageGatherExtended => field!(core, shader_image_gather_extended),
            StorageImageMultisample | ImageMSArray => {
                field!(core, shader_storage_image_multisample)
            }
            UniformBufferArrayDynamicIndexing => {
                field!(core, shader_uniform_buffer_array_dynamic_indexing)
            }
            SampledImageArrayDynamicIndexing => {
                field!(core, shader_sampled_image_array_dynamic_indexing)
            }
            StorageBufferArrayDynamicIndexing => {
                field!(core, shader_storage_buffer_array_dynamic_indexing)
            }
            StorageImageArrayDynamicIndexing => {
                field!(core, shader_storage_image_array_dynamic_indexing)
            }
            ClipDistance => field!(core, shader_clip_distance),
            CullDistance => field!(core, shader_cull_distance),
            ImageCubeArray | SampledCubeArray => field!(core, image_cube_array),
            SampleRateShading | InterpolationFunction => field!(core, sample_rate_shading),
            SparseResidency => field!(core, shader_resource_residency),
            MinLod => field!(core, shader_resource_min_lod),
            MultiViewport => field!(core, multi_viewport),
            DrawParameters => field!(more.draw_parameters, shader_draw_parameters),
            MultiView => field!(more.multiview, multiview),
            VariablePointers => field!(more.pointers, variable_pointers),
            VariablePointersStorageBuffer => {
                field!(more.pointers, variable_pointers_storage_buffer)
            }
            StorageBuffer16BitAccess => field!(more.storage16, storage_buffer16_bit_access),
            UniformAndStorageBuffer16BitAccess => {
                field!(more.storage16, uniform_and_storage_buffer16_bit_access)
            }
            StoragePushConstant16 => field!(more.storage16, storage_push_constant16),
            StorageInputOutput16 => field!(more.storage16, storage_input_output16),
            StorageBuffer8BitAccess => field!(more.storage8, storage_buffer8_bit_access),
            UniformAndStorageBuffer8BitAccess => {
                field!(more.storage8, uniform_and_storage_buffer8_bit_access)
            }
            StoragePushConstant8 => field!(more.storage8, storage_push_constant8),
            Float16 => field!(more.narrow, shader_float16),
            Int8 => field!(more.narrow, shader_int8),
            Int64Atomics => field!(more.atomic_int64, shader_buffer_int64_atomics),
            AtomicFloat32AddEXT => field!(more.atomic_float, shader_buffer_float32_atomic_add),
            AtomicFloat64AddEXT => field!(more.atomic_float, shader_buffer_float64_atomic_add),
            AtomicFloat32MinMaxEXT => {
                field!(more.atomic_float2, shader_buffer_float32_atomic_min_max)
            }
            AtomicFloat64MinMaxEXT => {
                field!(more.atomic_float2, shader_buffer_float64_atomic_min_max)
            }
            RuntimeDescriptorArray => field!(more.indexing, runtime_descriptor_array),
            UniformTexelBufferArrayDynamicIndexing => {
                field!(
                    more.indexing,
                    shader_uniform_texel_buffer_array_dynamic_indexing
                )
            }
            StorageTexelBufferArrayDynamicIndexing => {
                field!(
                    more.indexing,
                    shader_storage_texel_buffer_array_dynamic_indexing
                )
            }
            UniformBufferArrayNonUniformIndexing => {
                field!(
                    more.indexing,
                    shader_uniform_buffer_array_non_uniform_indexing
                )
            }
            SampledImageArrayNonUniformIndexing => {
                field!(
                    more.indexing,
                    shader_sampled_image_array_non_uniform_indexing
                )
            }
            StorageBufferArrayNonUniformIndexing => {
                field!(
                    more.indexing,
                    shader_storage_buffer_array_non_uniform_indexing
                )
            }
            StorageImageArrayNonUniformIndexing => {
                field!(
                    more.indexing,
                    shader_storage_image_array_non_uniform_indexing
                )
            }
            VulkanMemoryModel => field!(more.memory_model, vulkan_memory_model),
            VulkanMemoryModelDeviceScope => {
                field!(more.memory_model, vulkan_memory_model_device_scope)
            }
            DemoteToHelperInvocation => field!(more.demote, shader_demote_to_helper_invocation),
            DotProduct
            | DotProductInputAll
            | DotProductInput4x8Bit
            | DotProductInput4x8BitPacked => {
                field!(more.dot_product, shader_integer_dot_product)
            }
            FragmentShaderSampleInterlockEXT => {
                field!(more.interlock, fragment_shader_sample_interlock)
            }
            FragmentShaderPixelInterlockEXT => {
                field!(more.interlock, fragment_shader_pixel_interlock)
            }
            DenormPreserve => field!(floats, shader_denorm_preserve_float32),
            DenormFlushToZero => field!(floats, shader_denorm_flush_to_zero_float32),
            SignedZeroInfNanPreserve => field!(floats, shader_signed_zero_inf_nan_preserve_float32),
            RoundingModeRTE => (
                "shaderRoundingModeRTEFloat32",
                floats.shader_rounding_mode_rte_float32 == vk::TRUE,
            ),
            RoundingModeRTZ => (
                "shaderRoundingModeRTZFloat32",
                floats.shader_rounding_mode_rtz_float32 == vk::TRUE,
            ),
            GroupNonUniform => subgroup(Subgroup::BASIC),
            GroupNonUniformVote => subgroup(Subgroup::VOTE),
            GroupNonUniformArithmetic => subgroup(Subgroup::ARITHMETIC),
            GroupNonUniformBallot => subgroup(Subgroup::BALLOT),
            GroupNonUniformShuffle => subgroup(Subgroup::SHUFFLE),
            GroupNonUniformShuffleRelative => subgroup(Subgroup::SHUFFLE_RELATIVE),
            GroupNonUniformClustered => subgroup(Subgroup::CLUSTERED),
            GroupNonUniformQuad => subgroup(Subgroup::QUAD),
            _ => return None,
        })
    }
}

/// Whether the shader writes to an image, or has a storage buffer with no mark of being read-only.
fn may_store(module: &Module) -> bool {
    let is_writable_buffer = |inst: &Instruction| {
        let types = module
            .pointee(inst.ty)
            .map(|ty| module.nested_types(ty))
            .unwrap_or_default();
        let has = |decoration| {
            types
                .iter()
                .chain([&inst.id])
                .any(|&id| module.has_decoration(id, decoration))
        };
        (inst.word(0) == StorageClass::StorageBuffer as u32 || has(Decoration::BufferBlock))
            && !has(Decoration::NonWritable)
    };
    module
        .instructions()
        .any(|inst| matches!(inst.op, Op::ImageWrite | Op::ImageTexelPointer))
        || module
            .globals()
            .iter()
            .any(|inst| inst.op == Op::Variable && is_writable_buffer(inst))
}

/// The specification's spelling of the name of one of `ash`'s fields.
fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| {
        name + &word[..1].to_uppercase() + &word[1..]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::assemble::assemble;

    fn verdict(features: &Features, minor: u32, declarations: &str) -> Result<(), Obstacle> {
        let text = format!("OpCapability Shader\n{declarations}\nOpMemoryModel Logical GLSL450");
        features.check_declarations(&assemble(minor, &text))
    }

    #[test]
    fn names_what_a_device_lacks_until_it_has_it() {
        let mut device = Features {
            version: V1_1,
            ..Features::default()
        };
        let cases = [
            (
                0,
                "OpCapability Float64",
                "the feature shaderFloat64 for the capability Float64",
            ),
            (5, "", "Vulkan 1.2 for SPIR-V 1.5"),
            (
                0,
                "OpExtension \"SPV_KHR_shader_ballot\"",
                "the extension VK_EXT_shader_subgroup_ballot for SPV_KHR_shader_ballot",
            ),
        ];
        for (minor, declarations, lacking) in cases {
            assert_eq!(
                verdict(&device, minor, declarations),
                Err(Obstacle::Lacking(lacking.into()))
            );
        }
        device.version = V1_2;
        device.core.shader_float64 = vk::TRUE;
        device
            .extensions
            .push(c"VK_EXT_shader_subgroup_ballot".into());
        for (minor, declarations, _) in cases {
            assert_eq!(verdict(&device, minor, declarations), Ok(()));
        }
    }

    #[test]
    fn does_not_blame_the_device_for_what_we_cannot_enable() {
        let device = Features {
            version: V1_3,
            ..Features::default()
        };
        let unsupported = Obstacle::Unsupported("the capability RayQueryKHR".into());
        assert_eq!(
            verdict(&device, 5, "OpCapability RayQueryKHR"),
            Err(unsupported)
        );
    }
}
