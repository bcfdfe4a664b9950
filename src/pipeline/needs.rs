//! What a workload needs of a device: what it asks for, what its shaders declare, and what its state implies.
//!
//! The tables follow the Vulkan specification's appendix on the SPIR-V environment. A shader with an extension or a
//! capability that they lack is unsupported, since a driver may do anything with one that was not enabled.

use std::fmt;

use spirv::ExecutionMode;

use super::{
    AddressMode, BlendFactor, BlendOp, Command, DepthClamp, Descriptor, Graphics, Pipeline,
    PipelineError, PolygonMode, Shader, Stage, Workload,
};
use crate::spirv::{Capability, Decoration, Instruction, Module, Op, Section, StorageClass};

#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub what: Needed,
    /// Such as "the capability Float64". Empty if the workload asks for it by name.
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Needed {
    /// Vulkan 1.N.
    Version(u32),
    /// A device extension, or the version that took it in.
    Extension(String),
    /// A feature or a property by the specification's name, such as `shaderInt8`. Those of subgroups, which are
    /// bits, have Amber's names: `SubgroupSupportedOperations.vote`, `SubgroupSupportedStages.vertex`.
    Feature(String),
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.what {
            Needed::Version(minor) => write!(f, "Vulkan 1.{minor}")?,
            Needed::Extension(name) => write!(f, "the extension {name}")?,
            Needed::Feature(name) => write!(f, "the feature {name}")?,
        }
        if !self.reason.is_empty() {
            write!(f, " for {}", self.reason)?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Needs(Vec<Need>);

impl Workload {
    /// Each need once, with the first reason for it. Pipelines that no command names need nothing.
    pub fn needs(&self) -> Result<Vec<Need>, PipelineError> {
        let (mut needs, asked) = (Needs::default(), &self.requirements);
        for name in asked.features.iter().chain(&asked.properties) {
            // Amber puts the name of its struct before a feature.
            let feature = name
                .split_once('.')
                .filter(|_| !name.starts_with("SubgroupSupported"));
            needs.feature(feature.map_or(name, |(_, feature)| feature), "");
        }
        for name in &asked.device_extensions {
            needs.extension(name, "");
        }
        for command in self.all_commands() {
            if matches!(command, Command::Draw(draw) if draw.indices.is_some_and(|it| it.bytes == 1))
            {
                needs.feature("indexTypeUint8", "8-bit indices");
            }
        }
        for (_, pipeline) in self.used_pipelines() {
            needs.pipeline(pipeline)?;
        }
        Ok(needs.0)
    }
}

impl Needs {
    fn add(&mut self, what: Needed, reason: &str) {
        if self.0.iter().all(|need| need.what != what) {
            let reason = reason.into();
            self.0.push(Need { what, reason });
        }
    }

    fn feature(&mut self, name: &str, reason: &str) {
        self.add(Needed::Feature(name.into()), reason);
    }

    fn extension(&mut self, name: &str, reason: &str) {
        self.add(Needed::Extension(name.into()), reason);
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Result<(), PipelineError> {
        for shader in &pipeline.shaders {
            self.declarations(&shader.module)?;
            self.stage(shader);
        }
        for descriptor in pipeline.bindings.iter().flat_map(|it| &it.descriptors) {
            if let Descriptor::Sampler(sampler)
            | Descriptor::Image {
                sampler: Some(sampler),
                ..
            } = descriptor
                && sampler
                    .address_modes
                    .contains(&AddressMode::MirrorClampToEdge)
            {
                self.extension("VK_KHR_sampler_mirror_clamp_to_edge", "a sampler");
            }
        }
        if let Some(graphics) = pipeline.graphics() {
            self.state(graphics);
        }
        Ok(())
    }

    fn state(&mut self, graphics: &Graphics) {
        let Graphics { depth, targets, .. } = graphics;
        let equations = Vec::from_iter(graphics.blend.iter().flat_map(|it| [it.colour, it.alpha]));
        let has_second_source = equations
            .iter()
            .any(|it| it.source.max(it.destination) >= BlendFactor::Src1Colour);
        let masks_differ = targets
            .iter()
            .any(|it| it.write_mask != targets[0].write_mask);
        for (is_needed, feature, reason) in [
            (
                graphics.polygon_mode != PolygonMode::Fill,
                "fillModeNonSolid",
                "its polygon mode",
            ),
            (
                depth.clamp == DepthClamp::On,
                "depthClamp",
                "its depth state",
            ),
            (depth.bounds.is_some(), "depthBounds", "its depth state"),
            (
                depth.bias.is_some_and(|it| it.clamp != 0.0),
                "depthBiasClamp",
                "its depth bias",
            ),
            (has_second_source, "dualSrcBlend", "its blend factors"),
            (
                masks_differ,
                "independentBlend",
                "outputs of different lengths",
            ),
        ] {
            if is_needed {
                self.feature(feature, reason);
            }
        }
        if equations
            .iter()
            .any(|it| matches!(it.op, BlendOp::Advanced(_)))
        {
            self.extension("VK_EXT_blend_operation_advanced", "its blend operation");
        }
    }

    fn stage(&mut self, shader: &Shader) {
        let (module, subgroups) = (&shader.module, shader.subgroups);
        let reason = format!("its {} shader", shader.stage);
        let (feature, in_subgroups) = match shader.stage {
            Stage::Vertex => (None, "vertex"),
            Stage::TessellationControl => (Some("tessellationShader"), "tessellationControl"),
            Stage::TessellationEvaluation => (Some("tessellationShader"), "tessellationEvaluation"),
            Stage::Geometry => (Some("geometryShader"), "geometry"),
            Stage::Fragment => (None, "fragment"),
            // Where these exist, they have subgroups.
            Stage::Compute => (None, "compute"),
            Stage::Task => (Some("taskShader"), "compute"),
            Stage::Mesh => (Some("meshShader"), "compute"),
            _ => (Some("rayTracingPipeline"), "compute"),
        };
        let stores = match shader.stage {
            Stage::Fragment => Some("fragmentStoresAndAtomics"),
            stage if stage <= Stage::Geometry => Some("vertexPipelineStoresAndAtomics"),
            _ => None,
        };
        let in_subgroups = format!("SubgroupSupportedStages.{in_subgroups}");
        let features = [
            feature,
            stores.filter(|_| may_store(module)),
            module
                .has_capability(Capability::GroupNonUniform)
                .then_some(&in_subgroups),
            (subgroups.size.is_some() || subgroups.may_vary).then_some("subgroupSizeControl"),
            subgroups.must_be_full.then_some("computeFullSubgroups"),
        ];
        for feature in features.into_iter().flatten() {
            self.feature(feature, &reason);
        }
    }

    fn declarations(&mut self, module: &Module) -> Result<(), PipelineError> {
        let (major, minor) = module.version();
        let version = format!("SPIR-V {major}.{minor}");
        match (major, minor) {
            (1, 0) => {}
            (1, 1..=3) => self.add(Needed::Version(1), &version),
            (1, 4) => self.extension("VK_KHR_spirv_1_4", &version),
            (1, 5) => self.add(Needed::Version(2), &version),
            (1, 6) => self.add(Needed::Version(3), &version),
            _ => return Err(PipelineError::Unsupported(version)),
        }
        for name in module
            .section(Section::Extensions)
            .iter()
            .map(|it| it.string(0))
        {
            let unknown = || PipelineError::Unsupported(format!("the extension {name}"));
            self.extension(&vulkan_extension(&name).ok_or_else(unknown)?, &name);
        }
        for number in module
            .section(Section::Capabilities)
            .iter()
            .map(|it| it.word(0))
        {
            let capability = Capability::from_u32(number);
            let reason = capability.map_or_else(
                || format!("capability {number}"),
                |it| format!("the capability {it:?}"),
            );
            match capability.and_then(capability_feature) {
                None => return Err(PipelineError::Unsupported(reason)),
                Some("") => {}
                Some(name) if name.starts_with("VK_") => self.extension(name, &reason),
                Some(name) => self.feature(name, &reason),
            }
        }
        for inst in module.section(Section::ExecutionModes) {
            use ExecutionMode::*;
            match ExecutionMode::from_u32(inst.word(1)) {
                Some(
                    mode @ (DenormPreserve
                    | DenormFlushToZero
                    | SignedZeroInfNanPreserve
                    | RoundingModeRTE
                    | RoundingModeRTZ),
                ) => {
                    self.feature(
                        &format!("shader{mode:?}Float{}", inst.word(2)),
                        "an execution mode",
                    );
                }
                Some(LocalSizeId) => self.feature("maintenance4", "the execution mode LocalSizeId"),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The extension of Vulkan that allows one of SPIR-V.
fn vulkan_extension(name: &str) -> Option<String> {
    const SAME_NAME: &str = "AMD_gcn_shader AMD_shader_ballot AMD_shader_trinary_minmax \
        AMD_shader_explicit_vertex_parameter AMD_shader_fragment_mask AMD_shader_image_load_store_lod \
        AMD_texture_gather_bias_lod AMD_gpu_shader_half_float AMD_gpu_shader_int16 EXT_descriptor_heap \
        EXT_descriptor_indexing EXT_fragment_shader_interlock EXT_mesh_shader EXT_shader_stencil_export \
        EXT_shader_viewport_index_layer GOOGLE_decorate_string GOOGLE_hlsl_functionality1 GOOGLE_user_type \
        KHR_16bit_storage KHR_8bit_storage KHR_compute_shader_derivatives KHR_cooperative_matrix KHR_device_group \
        KHR_fragment_shader_barycentric KHR_fragment_shading_rate KHR_multiview KHR_ray_query \
        KHR_ray_tracing_position_fetch KHR_shader_clock KHR_shader_draw_parameters KHR_storage_buffer_storage_class \
        KHR_variable_pointers KHR_vulkan_memory_model KHR_workgroup_memory_explicit_layout NV_ray_tracing";
    /// Vulkan's name has `shader_` after the vendor.
    const WITH_SHADER: &str = "EXT_demote_to_helper_invocation EXT_long_vector EXT_replicated_composites \
        KHR_bfloat16 KHR_expect_assume KHR_float_controls KHR_float_controls2 KHR_integer_dot_product \
        KHR_maximal_reconvergence KHR_non_semantic_info KHR_quad_control KHR_relaxed_extended_instruction \
        KHR_subgroup_rotate KHR_subgroup_uniform_control_flow KHR_terminate_invocation KHR_untyped_pointers";
    let name = name.strip_prefix("SPV_")?;
    let is_in = |list: &str| list.split(' ').any(|it| it == name);
    let renamed = match name {
        _ if is_in(SAME_NAME) => name,
        _ if is_in(WITH_SHADER) => &name.replacen('_', "_shader_", 1),
        "EXT_shader_atomic_float_add" => "EXT_shader_atomic_float",
        "EXT_shader_atomic_float_min_max" | "EXT_shader_atomic_float16_add" => {
            "EXT_shader_atomic_float2"
        }
        "EXT_shader_image_int64" => "EXT_shader_image_atomic_int64",
        "KHR_physical_storage_buffer" => "KHR_buffer_device_address",
        "KHR_post_depth_coverage" => "EXT_post_depth_coverage",
        "KHR_ray_cull_mask" => "KHR_ray_tracing_maintenance1",
        "KHR_ray_tracing" => "KHR_ray_tracing_pipeline",
        "KHR_shader_ballot" => "EXT_shader_subgroup_ballot",
        "KHR_subgroup_vote" => "EXT_shader_subgroup_vote",
        _ => return None,
    };
    Some(format!("VK_{renamed}"))
}

/// The feature or the extension behind a capability. Empty if it needs none of its own.
#[rustfmt::skip]
fn capability_feature(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        // Every device has these.
        Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery
        | DerivativeControl | StorageImageExtendedFormats => "",
        // These come with a version, an extension or an execution mode.
        DeviceGroup | Groups | ShaderClockKHR | ShaderNonUniform | StencilExportEXT | SubgroupBallotKHR
        | SubgroupVoteKHR | SampleMaskPostDepthCoverage | MeshShadingEXT | FragmentShadingRateKHR | RayTracingNV
        | ImageReadWriteLodAMD | ImageGatherBiasLodAMD | FragmentMaskAMD | DenormPreserve | DenormFlushToZero
        | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ | RayTraversalPrimitiveCullingKHR => "",
        ShaderLayer | ShaderViewportIndex | ShaderViewportIndexLayerEXT => "VK_EXT_shader_viewport_index_layer",
        StorageImageReadWithoutFormat => "shaderStorageImageReadWithoutFormat",
        StorageImageWriteWithoutFormat => "shaderStorageImageWriteWithoutFormat",
        Geometry => "geometryShader",
        Tessellation => "tessellationShader",
        TessellationPointSize | GeometryPointSize => "shaderTessellationAndGeometryPointSize",
        Float16 => "shaderFloat16",
        Float64 => "shaderFloat64",
        Int8 => "shaderInt8",
        Int16 => "shaderInt16",
        Int64 => "shaderInt64",
        ImageGatherExtended => "shaderImageGatherExtended",
        StorageImageMultisample | ImageMSArray => "shaderStorageImageMultisample",
        UniformBufferArrayDynamicIndexing => "shaderUniformBufferArrayDynamicIndexing",
        SampledImageArrayDynamicIndexing => "shaderSampledImageArrayDynamicIndexing",
        StorageBufferArrayDynamicIndexing => "shaderStorageBufferArrayDynamicIndexing",
        StorageImageArrayDynamicIndexing => "shaderStorageImageArrayDynamicIndexing",
        InputAttachmentArrayDynamicIndexing => "shaderInputAttachmentArrayDynamicIndexing",
        UniformTexelBufferArrayDynamicIndexing => "shaderUniformTexelBufferArrayDynamicIndexing",
        StorageTexelBufferArrayDynamicIndexing => "shaderStorageTexelBufferArrayDynamicIndexing",
        UniformBufferArrayNonUniformIndexing => "shaderUniformBufferArrayNonUniformIndexing",
        SampledImageArrayNonUniformIndexing => "shaderSampledImageArrayNonUniformIndexing",
        StorageBufferArrayNonUniformIndexing => "shaderStorageBufferArrayNonUniformIndexing",
        StorageImageArrayNonUniformIndexing => "shaderStorageImageArrayNonUniformIndexing",
        InputAttachmentArrayNonUniformIndexing => "shaderInputAttachmentArrayNonUniformIndexing",
        UniformTexelBufferArrayNonUniformIndexing => "shaderUniformTexelBufferArrayNonUniformIndexing",
        StorageTexelBufferArrayNonUniformIndexing => "shaderStorageTexelBufferArrayNonUniformIndexing",
        RuntimeDescriptorArray => "runtimeDescriptorArray",
        ClipDistance => "shaderClipDistance",
        CullDistance => "shaderCullDistance",
        ImageCubeArray | SampledCubeArray => "imageCubeArray",
        SampleRateShading | InterpolationFunction => "sampleRateShading",
        SparseResidency => "shaderResourceResidency",
        MinLod => "shaderResourceMinLod",
        MultiViewport => "multiViewport",
        DrawParameters => "shaderDrawParameters",
        MultiView => "multiview",
        VariablePointers => "variablePointers",
        VariablePointersStorageBuffer => "variablePointersStorageBuffer",
        StorageBuffer16BitAccess => "storageBuffer16BitAccess",
        UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
        StoragePushConstant16 => "storagePushConstant16",
        StorageInputOutput16 => "storageInputOutput16",
        StorageBuffer8BitAccess => "storageBuffer8BitAccess",
        UniformAndStorageBuffer8BitAccess => "uniformAndStorageBuffer8BitAccess",
        StoragePushConstant8 => "storagePushConstant8",
        Int64Atomics => "shaderBufferInt64Atomics",
        Int64ImageEXT => "shaderImageInt64Atomics",
        AtomicFloat16AddEXT => "shaderBufferFloat16AtomicAdd",
        AtomicFloat32AddEXT => "shaderBufferFloat32AtomicAdd",
        AtomicFloat64AddEXT => "shaderBufferFloat64AtomicAdd",
        AtomicFloat16MinMaxEXT => "shaderBufferFloat16AtomicMinMax",
        AtomicFloat32MinMaxEXT => "shaderBufferFloat32AtomicMinMax",
        AtomicFloat64MinMaxEXT => "shaderBufferFloat64AtomicMinMax",
        VulkanMemoryModel => "vulkanMemoryModel",
        VulkanMemoryModelDeviceScope => "vulkanMemoryModelDeviceScope",
        DemoteToHelperInvocation => "shaderDemoteToHelperInvocation",
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            "shaderIntegerDotProduct"
        }
        FragmentShaderSampleInterlockEXT => "fragmentShaderSampleInterlock",
        FragmentShaderPixelInterlockEXT => "fragmentShaderPixelInterlock",
        FragmentBarycentricKHR => "fragmentShaderBarycentric",
        GroupNonUniform => "SubgroupSupportedOperations.basic",
        GroupNonUniformVote => "SubgroupSupportedOperations.vote",
        GroupNonUniformArithmetic => "SubgroupSupportedOperations.arithmetic",
        GroupNonUniformBallot => "SubgroupSupportedOperations.ballot",
        GroupNonUniformShuffle => "SubgroupSupportedOperations.shuffle",
        GroupNonUniformShuffleRelative => "SubgroupSupportedOperations.shuffleRelative",
        GroupNonUniformClustered => "SubgroupSupportedOperations.clustered",
        GroupNonUniformQuad => "SubgroupSupportedOperations.quad",
        GroupNonUniformRotateKHR => "shaderSubgroupRotate",
        QuadControlKHR => "shaderQuadControl",
        ComputeDerivativeGroupQuadsKHR => "computeDerivativeGroupQuads",
        ComputeDerivativeGroupLinearKHR => "computeDerivativeGroupLinear",
        WorkgroupMemoryExplicitLayoutKHR => "workgroupMemoryExplicitLayout",
        WorkgroupMemoryExplicitLayout8BitAccessKHR => "workgroupMemoryExplicitLayout8BitAccess",
        WorkgroupMemoryExplicitLayout16BitAccessKHR => "workgroupMemoryExplicitLayout16BitAccess",
        TransformFeedback => "transformFeedback",
        GeometryStreams => "geometryStreams",
        PhysicalStorageBufferAddresses => "bufferDeviceAddress",
        RayTracingKHR => "rayTracingPipeline",
        RayQueryKHR => "rayQuery",
        RayCullMaskKHR => "rayTracingMaintenance1",
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => "rayTracingPositionFetch",
        CooperativeMatrixKHR => "cooperativeMatrix",
        BFloat16TypeKHR => "shaderBFloat16Type",
        BFloat16DotProductKHR => "shaderBFloat16DotProduct",
        BFloat16CooperativeMatrixKHR => "shaderBFloat16CooperativeMatrix",
        ExpectAssumeKHR => "shaderExpectAssume",
        FloatControls2 => "shaderFloatControls2",
        ReplicatedCompositesEXT => "shaderReplicatedComposites",
        UntypedPointersKHR => "shaderUntypedPointers",
        LongVectorEXT => "longVector",
        DescriptorHeapEXT => "descriptorHeap",
        _ => return None,
    })
}

/// Whether the shader writes to an image, or has a storage buffer with no mark of being read-only.
fn may_store(module: &Module) -> bool {
    let is_writable_buffer = |inst: &Instruction| {
        let types = module.pointee(inst.ty).map(|ty| module.nested_types(ty));
        let ids = || types.iter().flatten().chain([&inst.id]);
        let has = |decoration| ids().any(|&id| module.has_decoration(id, decoration));
        (inst.word(0) == StorageClass::StorageBuffer as u32 || has(Decoration::BufferBlock))
            && !has(Decoration::NonWritable)
    };
    let writes_image =
        |inst: &Instruction| matches!(inst.op, Op::ImageWrite | Op::ImageTexelPointer);
    let mut variables = module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::Variable);
    module.instructions().any(writes_image) || variables.any(is_writable_buffer)
}
