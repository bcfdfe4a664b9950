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

/// The group of a line's feature, such as `Storage8BitFeatures`.
fn group_of(line: &str) -> Option<&str> {
    Some(line.strip_prefix("DEVICE_FEATURE ")?.split_once('.')?.0)
}

/// Whether these lines can hang Amber. If the last two features that have a group share it, Amber
/// links that group's struct to itself, unless the device has `VK_EXT_descriptor_indexing`.
pub fn may_hang_amber(lines: &[String]) -> bool {
    let mut groups = lines.iter().rev().filter_map(|line| group_of(line));
    groups
        .next()
        .is_some_and(|last| groups.next() == Some(last))
}

/// The lines in order, but for a feature that is alone in its group, which comes last if Amber needs that.
pub fn in_safe_order(lines: BTreeSet<String>) -> Vec<String> {
    let mut lines = Vec::from_iter(lines);
    let members = |group| {
        lines
            .iter()
            .filter(|it| group_of(it) == Some(group))
            .count()
    };
    let alone = lines
        .iter()
        .position(|it| group_of(it).map(members) == Some(1));
    if let Some(alone) = alone.filter(|_| may_hang_amber(&lines)) {
        lines[alone..].rotate_left(1);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_feature_ends_a_list_that_would_hang_amber() {
        let names = "shaderFloat16 storageBuffer16BitAccess storagePushConstant16 shaderInt16";
        let lines = BTreeSet::from_iter(names.split(' ').flat_map(feature_lines));
        assert!(may_hang_amber(&Vec::from_iter(lines.clone())));
        let ordered = in_safe_order(lines.clone());
        assert!(!may_hang_amber(&ordered), "{ordered:?}");
        assert_eq!(BTreeSet::from_iter(ordered), lines);
    }
}
