//! The extensions that we know more of than their names, and the features in their structs.

use ash::vk::StructureType as Type;

/// For an extension that no version that we know has taken in.
const NEVER: u32 = u32::MAX;

pub struct Extension {
    pub name: &'static str,
    /// N, if Vulkan 1.N took it in.
    pub core_since: u32,
    /// The type of its struct of features, and the names of that struct's members in order. A member that is never
    /// to be turned on is `-`, or is left off the end.
    pub features: Option<(Type, &'static str)>,
    /// Other extensions that must be enabled with it.
    pub requires: &'static [&'static str],
}

const fn plain(name: &'static str, core_since: u32) -> Extension {
    Extension {
        name,
        core_since,
        features: None,
        requires: &[],
    }
}

const fn with(name: &'static str, core_since: u32, ty: Type, features: &'static str) -> Extension {
    Extension {
        name,
        core_since,
        features: Some((ty, features)),
        requires: &[],
    }
}

impl Extension {
    const fn requiring(self, requires: &'static [&'static str]) -> Extension {
        Extension { requires, ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Extension> {
        ALWAYS.iter().chain(ON_DEMAND)
    }

    pub fn named(name: &str) -> Option<&'static Extension> {
        Extension::all().find(|it| it.name == name)
    }
}

/// The members of `VkPhysicalDeviceFeatures`, in order.
pub const CORE_FEATURES: &str = "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend \
    geometryShader tessellationShader sampleRateShading dualSrcBlend logicOp multiDrawIndirect \
    drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines largePoints alphaToOne \
    multiViewport samplerAnisotropy textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC \
    occlusionQueryPrecise pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics \
    shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats \
    shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
    shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
    shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance \
    shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod \
    sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples \
    sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased \
    variableMultisampleRate inheritedQueries";

/// The members of `VkPhysicalDeviceFloatControlsProperties`, in order.
pub const FLOAT_CONTROLS: &str = "- - shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 \
    shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 \
    shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 \
    shaderDenormFlushToZeroFloat64 shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 \
    shaderRoundingModeRTEFloat64 shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 \
    shaderRoundingModeRTZFloat64";

/// These only permit things in shaders, some of which no capability announces. They are on wherever there are any.
#[rustfmt::skip]
pub const ALWAYS: &[Extension] = &[
    plain("VK_KHR_storage_buffer_storage_class", 1),
    plain("VK_KHR_shader_float_controls", 2),
    with("VK_KHR_16bit_storage", 1, Type::PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16"),
    with("VK_KHR_shader_draw_parameters", 1, Type::PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES,
        "shaderDrawParameters"),
    with("VK_KHR_multiview", 1, Type::PHYSICAL_DEVICE_MULTIVIEW_FEATURES,
        "multiview multiviewGeometryShader multiviewTessellationShader"),
    with("VK_KHR_variable_pointers", 1, Type::PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES,
        "variablePointersStorageBuffer variablePointers"),
    with("VK_KHR_8bit_storage", 2, Type::PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    with("VK_KHR_shader_float16_int8", 2, Type::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
        "shaderFloat16 shaderInt8"),
    with("VK_KHR_shader_atomic_int64", 2, Type::PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
        "shaderBufferInt64Atomics shaderSharedInt64Atomics"),
    with("VK_EXT_descriptor_indexing", 2, Type::PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
        "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing \
         shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing \
         shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing \
         shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing \
         shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing \
         - - - - - - - - - runtimeDescriptorArray"),
    with("VK_KHR_vulkan_memory_model", 2, Type::PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
        "vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains"),
    with("VK_EXT_scalar_block_layout", 2, Type::PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES, "scalarBlockLayout"),
    with("VK_KHR_uniform_buffer_standard_layout", 2, Type::PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES,
        "uniformBufferStandardLayout"),
    with("VK_KHR_shader_subgroup_extended_types", 2, Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
        "shaderSubgroupExtendedTypes"),
    with("VK_EXT_shader_demote_to_helper_invocation", 3,
        Type::PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, "shaderDemoteToHelperInvocation"),
    with("VK_KHR_shader_terminate_invocation", 3, Type::PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES,
        "shaderTerminateInvocation"),
    with("VK_KHR_shader_integer_dot_product", 3, Type::PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
        "shaderIntegerDotProduct"),
    with("VK_EXT_image_robustness", 3, Type::PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, "robustImageAccess"),
    with("VK_KHR_maintenance4", 3, Type::PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, "maintenance4"),
    with("VK_KHR_zero_initialize_workgroup_memory", 3, Type::PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
        "shaderZeroInitializeWorkgroupMemory"),
    with("VK_EXT_shader_atomic_float", NEVER, Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics \
         shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd \
         shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics shaderImageFloat32AtomicAdd"),
    with("VK_EXT_shader_atomic_float2", NEVER, Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
        "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax \
         shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics \
         shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax \
         shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax"),
];

/// These are on only for a workload that needs the extension or one of its features.
#[rustfmt::skip]
const ON_DEMAND: &[Extension] = &[
    plain("VK_KHR_device_group", 1),
    plain("VK_KHR_driver_properties", 2),
    plain("VK_KHR_create_renderpass2", 2),
    plain("VK_KHR_spirv_1_4", 2),
    plain("VK_KHR_shader_non_semantic_info", 3),
    plain("VK_KHR_dynamic_rendering", 3),
    plain("VK_NV_ray_tracing", NEVER).requiring(&["VK_KHR_ray_tracing_pipeline"]),
    with("VK_KHR_buffer_device_address", 2, Type::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, "bufferDeviceAddress"),
    with("VK_EXT_subgroup_size_control", 3, Type::PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
        "subgroupSizeControl computeFullSubgroups"),
    with("VK_KHR_shader_clock", NEVER, Type::PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
        "shaderSubgroupClock shaderDeviceClock"),
    with("VK_EXT_fragment_shader_interlock", NEVER, Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT,
        "fragmentShaderSampleInterlock fragmentShaderPixelInterlock"),
    with("VK_EXT_index_type_uint8", NEVER, Type::PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_KHR, "indexTypeUint8"),
    with("VK_EXT_depth_clamp_zero_one", NEVER, Type::PHYSICAL_DEVICE_DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT,
        "depthClampZeroOne"),
    with("VK_EXT_transform_feedback", NEVER, Type::PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT,
        "transformFeedback geometryStreams"),
    with("VK_EXT_shader_image_atomic_int64", NEVER, Type::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT,
        "shaderImageInt64Atomics"),
    with("VK_KHR_workgroup_memory_explicit_layout", NEVER,
        Type::PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout \
         workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"),
    with("VK_KHR_fragment_shader_barycentric", NEVER, Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR,
        "fragmentShaderBarycentric"),
    with("VK_KHR_fragment_shading_rate", NEVER, Type::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR,
        "pipelineFragmentShadingRate primitiveFragmentShadingRate").requiring(&["VK_KHR_create_renderpass2"]),
    with("VK_EXT_mesh_shader", NEVER, Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
        "taskShader meshShader multiviewMeshShader").requiring(&["VK_KHR_spirv_1_4"]),
    with("VK_KHR_acceleration_structure", NEVER, Type::PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
        "accelerationStructure").requiring(&["VK_KHR_buffer_device_address", "VK_KHR_deferred_host_operations"]),
    with("VK_KHR_ray_tracing_pipeline", NEVER, Type::PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
        "rayTracingPipeline - - - rayTraversalPrimitiveCulling").requiring(FOR_RAYS),
    with("VK_KHR_ray_query", NEVER, Type::PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, "rayQuery").requiring(FOR_RAYS),
    with("VK_KHR_ray_tracing_maintenance1", NEVER, Type::PHYSICAL_DEVICE_RAY_TRACING_MAINTENANCE_1_FEATURES_KHR,
        "rayTracingMaintenance1").requiring(FOR_RAYS),
    with("VK_KHR_ray_tracing_position_fetch", NEVER, Type::PHYSICAL_DEVICE_RAY_TRACING_POSITION_FETCH_FEATURES_KHR,
        "rayTracingPositionFetch").requiring(FOR_RAYS),
    with("VK_KHR_cooperative_matrix", NEVER, Type::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
        "cooperativeMatrix cooperativeMatrixRobustBufferAccess"),
    with("VK_KHR_compute_shader_derivatives", NEVER, Type::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV,
        "computeDerivativeGroupQuads computeDerivativeGroupLinear"),
    with("VK_KHR_shader_expect_assume", NEVER, Type::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR,
        "shaderExpectAssume"),
    with("VK_KHR_shader_float_controls2", NEVER, Type::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR,
        "shaderFloatControls2"),
    with("VK_KHR_shader_maximal_reconvergence", NEVER, Type::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
        "shaderMaximalReconvergence"),
    with("VK_KHR_shader_quad_control", NEVER, Type::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR,
        "shaderQuadControl").requiring(&["VK_KHR_shader_maximal_reconvergence"]),
    with("VK_KHR_shader_subgroup_rotate", NEVER, Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR,
        "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    with("VK_KHR_shader_subgroup_uniform_control_flow", NEVER,
        Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR, "shaderSubgroupUniformControlFlow"),
    with("VK_KHR_maintenance5", NEVER, Type::PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, "maintenance5")
        .requiring(&["VK_KHR_dynamic_rendering"]),
    // These are newer than `ash`.
    with("VK_EXT_descriptor_heap", NEVER, Type::from_raw(1_000_135_009), "descriptorHeap")
        .requiring(&["VK_KHR_maintenance5", "VK_KHR_buffer_device_address"]),
    with("VK_KHR_shader_bfloat16", NEVER, Type::from_raw(1_000_141_000),
        "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"),
    with("VK_KHR_shader_untyped_pointers", NEVER, Type::from_raw(1_000_387_000), "shaderUntypedPointers"),
    with("VK_KHR_shader_relaxed_extended_instruction", NEVER, Type::from_raw(1_000_558_000),
        "shaderRelaxedExtendedInstruction"),
    with("VK_EXT_shader_replicated_composites", NEVER, Type::from_raw(1_000_564_000), "shaderReplicatedComposites"),
    with("VK_EXT_shader_long_vector", NEVER, Type::from_raw(1_000_635_000), "longVector"),
];

const FOR_RAYS: &[&str] = &["VK_KHR_acceleration_structure", "VK_KHR_spirv_1_4"];
