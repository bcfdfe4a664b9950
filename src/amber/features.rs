//! The `DEVICE_FEATURE` and `DEVICE_EXTENSION` lines that a workload calls for.
//!
//! Amber turns on only what a script names, and knows fewer features than Vulkan has.

use std::collections::BTreeSet;

use crate::pipeline::{Needed, Workload};

/// Those of Vulkan 1.0 that a workload can need. Amber knows them by their own names.
const CORE_FEATURES: &str = "robustBufferAccess imageCubeArray independentBlend geometryShader \
    tessellationShader sampleRateShading dualSrcBlend depthClamp depthBiasClamp fillModeNonSolid \
    depthBounds multiViewport vertexPipelineStoresAndAtomics fragmentStoresAndAtomics \
    shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageMultisample \
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
    shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
    shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance \
    shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod";

/// Amber's name for each later group of features, the extension that brought it, and the features.
#[rustfmt::skip]
const GROUPS: [(&str, &str, &str); 11] = [
    ("BufferDeviceAddressFeatures", "VK_KHR_buffer_device_address", "bufferDeviceAddress"),
    ("CooperativeMatrixFeaturesKHR", "VK_KHR_cooperative_matrix", "cooperativeMatrix"),
    ("Float16Int8Features", "VK_KHR_shader_float16_int8", "shaderFloat16 shaderInt8"),
    ("IndexTypeUint8Features", "VK_EXT_index_type_uint8", "indexTypeUint8"),
    ("ShaderLongVectorFeaturesEXT", "VK_EXT_shader_long_vector", "longVector"),
    ("Storage16BitFeatures", "VK_KHR_16bit_storage",
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16"),
    ("Storage8BitFeatures", "VK_KHR_8bit_storage",
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    ("SubgroupSizeControl", "VK_EXT_subgroup_size_control", "subgroupSizeControl computeFullSubgroups"),
    ("VariablePointerFeatures", "VK_KHR_variable_pointers", "variablePointers variablePointersStorageBuffer"),
    ("VulkanMemoryModelFeatures", "VK_KHR_vulkan_memory_model", "vulkanMemoryModel vulkanMemoryModelDeviceScope"),
    ("ZeroInitializeWorkgroupMemoryFeatures", "VK_KHR_zero_initialize_workgroup_memory",
        "shaderZeroInitializeWorkgroupMemory"),
];

/// The lines for all that a workload needs. What Amber cannot turn on is named in a comment. There
/// are none if it has a capability or an extension whose needs we do not know.
pub fn requirement_lines(workload: &Workload) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for need in workload.needs().unwrap_or_default() {
        match need.what {
            // Amber's `-v` sets the version.
            Needed::Version(_) => {}
            Needed::Extension(name) if name == "VK_KHR_spirv_1_4" => {}
            Needed::Extension(name) => lines.extend([format!("DEVICE_EXTENSION {name}")]),
            Needed::Feature(name) => lines.extend(feature_lines(&name)),
        }
    }
    lines
}

fn feature_lines(name: &str) -> Vec<String> {
    let is_in = |list: &str| list.split(' ').any(|it| it == name);
    let float_controls = ["shaderDenorm", "shaderRoundingMode", "shaderSignedZero"];
    match GROUPS.iter().find(|(.., features)| is_in(features)) {
        Some((group, extension, _)) => vec![
            format!("DEVICE_EXTENSION {extension}"),
            format!("DEVICE_FEATURE {group}.{name}"),
        ],
        None if is_in(CORE_FEATURES) || name.starts_with("SubgroupSupported") => {
            vec![format!("DEVICE_FEATURE {name}")]
        }
        None if float_controls.iter().any(|it| name.starts_with(it)) => vec![
            "DEVICE_EXTENSION VK_KHR_shader_float_controls".into(),
            format!("DEVICE_PROPERTY FloatControlsProperties.{name}"),
        ],
        None => vec![format!(
            "# It needs {name} too, which Amber cannot turn on."
        )],
    }
}
