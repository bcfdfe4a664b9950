//! The `DEVICE_FEATURE` and `DEVICE_EXTENSION` lines that a shader calls for.
//!
//! Amber turns on only what a script names, and knows fewer features than Vulkan has.

use std::collections::BTreeSet;

use crate::pipeline::reflect::{Variable, variables};
use crate::pipeline::{DepthClamp, Pipeline, PolygonMode, Stage};
use crate::spirv::{Capability, Module, Section};

/// Amber's name for the feature behind a capability, if it has one.
fn feature_of(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        Geometry => "geometryShader",
        Tessellation => "tessellationShader",
        TessellationPointSize | GeometryPointSize => "shaderTessellationAndGeometryPointSize",
        Float64 => "shaderFloat64",
        Int64 => "shaderInt64",
        Int16 => "shaderInt16",
        Float16 => "Float16Int8Features.shaderFloat16",
        Int8 => "Float16Int8Features.shaderInt8",
        ImageGatherExtended => "shaderImageGatherExtended",
        StorageImageMultisample | ImageMSArray => "shaderStorageImageMultisample",
        StorageImageExtendedFormats => "shaderStorageImageExtendedFormats",
        StorageImageReadWithoutFormat => "shaderStorageImageReadWithoutFormat",
        StorageImageWriteWithoutFormat => "shaderStorageImageWriteWithoutFormat",
        UniformBufferArrayDynamicIndexing => "shaderUniformBufferArrayDynamicIndexing",
        SampledImageArrayDynamicIndexing => "shaderSampledImageArrayDynamicIndexing",
        StorageBufferArrayDynamicIndexing => "shaderStorageBufferArrayDynamicIndexing",
        StorageImageArrayDynamicIndexing => "shaderStorageImageArrayDynamicIndexing",
        ClipDistance => "shaderClipDistance",
        CullDistance => "shaderCullDistance",
        ImageCubeArray | SampledCubeArray => "imageCubeArray",
        SampleRateShading | InterpolationFunction => "sampleRateShading",
        SparseResidency => "shaderResourceResidency",
        MinLod => "shaderResourceMinLod",
        MultiViewport => "multiViewport",
        VariablePointers => "VariablePointerFeatures.variablePointers",
        VariablePointersStorageBuffer => "VariablePointerFeatures.variablePointersStorageBuffer",
        StorageBuffer8BitAccess => "Storage8BitFeatures.storageBuffer8BitAccess",
        UniformAndStorageBuffer8BitAccess => {
            "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess"
        }
        StoragePushConstant8 => "Storage8BitFeatures.storagePushConstant8",
        StorageBuffer16BitAccess => "Storage16BitFeatures.storageBuffer16BitAccess",
        UniformAndStorageBuffer16BitAccess => {
            "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess"
        }
        StoragePushConstant16 => "Storage16BitFeatures.storagePushConstant16",
        StorageInputOutput16 => "Storage16BitFeatures.storageInputOutput16",
        VulkanMemoryModel => "VulkanMemoryModelFeatures.vulkanMemoryModel",
        VulkanMemoryModelDeviceScope => "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope",
        PhysicalStorageBufferAddresses => "BufferDeviceAddressFeatures.bufferDeviceAddress",
        CooperativeMatrixKHR => "CooperativeMatrixFeaturesKHR.cooperativeMatrix",
        RayTracingKHR => "RayTracingPipelineFeaturesKHR.rayTracingPipeline",
        GroupNonUniform => "SubgroupSupportedOperations.basic",
        GroupNonUniformVote => "SubgroupSupportedOperations.vote",
        GroupNonUniformArithmetic => "SubgroupSupportedOperations.arithmetic",
        GroupNonUniformBallot => "SubgroupSupportedOperations.ballot",
        GroupNonUniformShuffle => "SubgroupSupportedOperations.shuffle",
        GroupNonUniformShuffleRelative => "SubgroupSupportedOperations.shuffleRelative",
        GroupNonUniformClustered => "SubgroupSupportedOperations.clustered",
        GroupNonUniformQuad => "SubgroupSupportedOperations.quad",
        _ => return None,
    })
}

/// The extension that brought a group of features.
pub fn extension_of_feature(feature: &str) -> Option<&'static str> {
    Some(match feature.split_once('.')?.0 {
        "Float16Int8Features" => "VK_KHR_shader_float16_int8",
        "Storage8BitFeatures" => "VK_KHR_8bit_storage",
        "Storage16BitFeatures" => "VK_KHR_16bit_storage",
        "VariablePointerFeatures" => "VK_KHR_variable_pointers",
        "VulkanMemoryModelFeatures" => "VK_KHR_vulkan_memory_model",
        "BufferDeviceAddressFeatures" => "VK_KHR_buffer_device_address",
        "CooperativeMatrixFeaturesKHR" => "VK_KHR_cooperative_matrix",
        "SubgroupSizeControl" => "VK_EXT_subgroup_size_control",
        "ZeroInitializeWorkgroupMemoryFeatures" => "VK_KHR_zero_initialize_workgroup_memory",
        _ => return None,
    })
}

/// The Vulkan extension that allows an extension of SPIR-V, for those that we know.
fn extension_of(spirv_extension: &str) -> Option<String> {
    let (vendor, name) = spirv_extension.strip_prefix("SPV_")?.split_once('_')?;
    Some(match name {
        "shader_ballot" if vendor == "KHR" => "VK_EXT_shader_subgroup_ballot".into(),
        "subgroup_vote" => "VK_EXT_shader_subgroup_vote".into(),
        "shader_atomic_float_add" => "VK_EXT_shader_atomic_float".into(),
        "shader_atomic_float_min_max" => "VK_EXT_shader_atomic_float2".into(),
        "physical_storage_buffer" => format!("VK_{vendor}_buffer_device_address"),
        "demote_to_helper_invocation"
        | "float_controls"
        | "integer_dot_product"
        | "non_semantic_info"
        | "terminate_invocation" => format!("VK_{vendor}_shader_{name}"),
        "8bit_storage"
        | "16bit_storage"
        | "cooperative_matrix"
        | "decorate_string"
        | "descriptor_indexing"
        | "device_group"
        | "fragment_shader_interlock"
        | "gcn_shader"
        | "hlsl_functionality1"
        | "multiview"
        | "shader_ballot"
        | "shader_clock"
        | "shader_draw_parameters"
        | "shader_stencil_export"
        | "shader_trinary_minmax"
        | "shader_viewport_index_layer"
        | "storage_buffer_storage_class"
        | "user_type"
        | "variable_pointers"
        | "vulkan_memory_model" => format!("VK_{vendor}_{name}"),
        _ => return None,
    })
}

/// The features behind a module's capabilities.
pub fn features_of(module: &Module) -> BTreeSet<&'static str> {
    let declared = module.section(Section::Capabilities).iter();
    let capabilities = declared.filter_map(|inst| Capability::from_u32(inst.word(0)));
    capabilities.filter_map(feature_of).collect()
}

/// The Vulkan extensions behind a module's own.
pub fn extensions_of(module: &Module) -> BTreeSet<String> {
    let declared = module.section(Section::Extensions).iter();
    (declared.filter_map(|inst| extension_of(&inst.string(0)))).collect()
}

/// The features that a pipeline's bindings and state need for one of its stages.
pub fn implied_features(pipeline: &Pipeline, stage: Stage) -> impl Iterator<Item = &'static str> {
    let stores = pipeline
        .bindings
        .iter()
        .any(|binding| binding.kind.is_storage())
        && pipeline
            .shader(stage)
            .is_some_and(|shader| variables(&shader.module).any(Variable::is_descriptor));
    let for_stores = match stage {
        Stage::Compute => None,
        Stage::Fragment => Some("fragmentStoresAndAtomics"),
        _ => Some("vertexPipelineStoresAndAtomics"),
    };
    let clamps = pipeline
        .graphics()
        .is_some_and(|it| it.depth.clamp != DepthClamp::Off);
    let lines = pipeline
        .graphics()
        .is_some_and(|it| it.polygon_mode != PolygonMode::Fill);
    let for_state = [
        clamps.then_some("depthClamp"),
        lines.then_some("fillModeNonSolid"),
    ];
    for_state
        .into_iter()
        .chain([for_stores.filter(|_| stores)])
        .flatten()
}
