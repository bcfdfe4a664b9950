//! Handing shaders to the driver, and creating compute and ray tracing pipelines of them.

use std::ffi::CString;

use ash::vk::{self, ShaderStageFlags as Flags};

use super::RunError;
use super::context::Context;
use super::error::require;
use crate::pipeline::{Pipeline, PipelineError, Shader, Stage, SubgroupSize};
use crate::spirv::Capability;

/// `VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT`, which is newer than `ash`.
const DESCRIPTOR_HEAP: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 36);

/// What a call that creates pipelines returns.
type Compiled = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

pub fn stage_flags(stage: Stage) -> Flags {
    match stage {
        Stage::Vertex => Flags::VERTEX,
        Stage::TessellationControl => Flags::TESSELLATION_CONTROL,
        Stage::TessellationEvaluation => Flags::TESSELLATION_EVALUATION,
        Stage::Geometry => Flags::GEOMETRY,
        Stage::Task => Flags::TASK_EXT,
        Stage::Mesh => Flags::MESH_EXT,
        Stage::Fragment => Flags::FRAGMENT,
        Stage::Compute => Flags::COMPUTE,
        Stage::RayGeneration => Flags::RAYGEN_KHR,
        Stage::Intersection => Flags::INTERSECTION_KHR,
        Stage::AnyHit => Flags::ANY_HIT_KHR,
        Stage::ClosestHit => Flags::CLOSEST_HIT_KHR,
        Stage::Miss => Flags::MISS_KHR,
        Stage::Callable => Flags::CALLABLE_KHR,
    }
}

/// All that the create-info of one stage points to.
struct StageParts {
    /// With no pointers set.
    info: vk::PipelineShaderStageCreateInfo<'static>,
    entry: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
    subgroup_size: Option<u32>,
}

/// The shaders of a pipeline, and how they reach their descriptors.
pub struct Stages {
    all: Vec<StageParts>,
    /// Null if they use a descriptor heap.
    pub layout: vk::PipelineLayout,
}

impl Stages {
    /// Calls `create` with the create-info of each stage, and with any flags that the pipeline's must chain.
    pub fn with_infos<R>(
        &self,
        create: impl FnOnce(
            &[vk::PipelineShaderStageCreateInfo],
            Option<vk::PipelineCreateFlags2CreateInfoKHR>,
        ) -> R,
    ) -> R {
        let mut pointees = Vec::from_iter(self.all.iter().map(|it| {
            let specialisation = vk::SpecializationInfo::default()
                .map_entries(&it.constants)
                .data(&it.values);
            let size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
            (
                specialisation,
                it.subgroup_size.map(|it| size.required_subgroup_size(it)),
            )
        }));
        let infos = self
            .all
            .iter()
            .zip(&mut pointees)
            .map(|(parts, (specialisation, size))| {
                let mut info = parts.info.name(&parts.entry);
                if !parts.constants.is_empty() {
                    info = info.specialization_info(specialisation);
                }
                size.as_mut().map_or(info, |size| info.push_next(size))
            });
        let heap = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(DESCRIPTOR_HEAP);
        create(
            &Vec::from_iter(infos),
            (self.layout == vk::PipelineLayout::null()).then_some(heap),
        )
    }
}

impl Context<'_> {
    pub fn stages(
        &self,
        pipeline: &Pipeline,
        layout: vk::PipelineLayout,
    ) -> Result<Stages, RunError> {
        let uses_heap = pipeline
            .shaders
            .iter()
            .any(|it| it.module.has_capability(Capability::DescriptorHeapEXT));
        if uses_heap && !pipeline.bindings.is_empty() {
            return Err(PipelineError::Unsupported(
                "both a descriptor heap and descriptor sets".into(),
            )
            .into());
        }
        Ok(Stages {
            all: pipeline
                .shaders
                .iter()
                .map(|it| self.stage(it))
                .collect::<Result<_, _>>()?,
            layout: if uses_heap {
                vk::PipelineLayout::null()
            } else {
                layout
            },
        })
    }

    fn stage(&self, shader: &Shader) -> Result<StageParts, RunError> {
        use vk::PipelineShaderStageCreateFlags as StageFlags;
        let subgroup_size = shader
            .subgroups
            .size
            .map(|size| self.subgroup_size(size, shader.stage))
            .transpose()?;
        let code = shader.module.to_words();
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        let created = unsafe { self.vk.create_shader_module(&info, None) };
        let module = self.own(
            "vkCreateShaderModule",
            created,
            ash::Device::destroy_shader_module,
        )?;
        let mut info = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage_flags(shader.stage))
            .module(module);
        if shader.subgroups.may_vary {
            info.flags |= StageFlags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        if shader.subgroups.must_be_full {
            info.flags |= StageFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let constants = shader.specialisation.keys().zip(0..);
        Ok(StageParts {
            info,
            entry: CString::new(&*shader.entry)
                .expect("it is a name in the module, which ends at its first zero"),
            constants: constants
                .map(|(&constant_id, at)| vk::SpecializationMapEntry {
                    constant_id,
                    offset: 4 * at,
                    size: 4,
                })
                .collect(),
            values: shader
                .specialisation
                .values()
                .flat_map(|it| it.to_ne_bytes())
                .collect(),
            subgroup_size,
        })
    }

    fn subgroup_size(&self, wanted: SubgroupSize, stage: Stage) -> Result<u32, RunError> {
        let offered = &self.device.features.subgroup_sizes;
        let size = match wanted {
            SubgroupSize::Smallest => offered.min_subgroup_size,
            SubgroupSize::Largest => offered.max_subgroup_size,
            SubgroupSize::Exactly(size) => size,
        };
        let is_offered = offered
            .required_subgroup_size_stages
            .contains(stage_flags(stage))
            && (offered.min_subgroup_size..=offered.max_subgroup_size).contains(&size);
        require(is_offered, || {
            format!("subgroups of {size} in the {stage} stage")
        })?;
        Ok(size)
    }

    pub fn own_pipeline(
        &self,
        call: &'static str,
        compiled: Compiled,
    ) -> Result<vk::Pipeline, RunError> {
        let compiled = compiled.map(|all| all[0]).map_err(|(_, result)| result);
        self.own(call, compiled, ash::Device::destroy_pipeline)
    }

    pub fn compute_pipeline(&self, stages: &Stages) -> Result<vk::Pipeline, RunError> {
        let compiled = stages.with_infos(|infos, mut flags| {
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(infos[0])
                .layout(stages.layout);
            let info = flags.as_mut().map_or(info, |flags| info.push_next(flags));
            unsafe {
                self.vk
                    .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
            }
        });
        self.own_pipeline("vkCreateComputePipelines", compiled)
    }

    /// Each shader gets a group to itself.
    pub fn ray_tracing_pipeline(
        &self,
        pipeline: &Pipeline,
        stages: &Stages,
    ) -> Result<vk::Pipeline, RunError> {
        use vk::RayTracingShaderGroupTypeKHR as Group;
        let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
            .general_shader(vk::SHADER_UNUSED_KHR)
            .closest_hit_shader(vk::SHADER_UNUSED_KHR)
            .any_hit_shader(vk::SHADER_UNUSED_KHR)
            .intersection_shader(vk::SHADER_UNUSED_KHR);
        let groups = pipeline
            .shaders
            .iter()
            .zip(0..)
            .map(|(shader, at)| match shader.stage {
                Stage::Intersection => empty
                    .ty(Group::PROCEDURAL_HIT_GROUP)
                    .intersection_shader(at),
                Stage::AnyHit => empty.ty(Group::TRIANGLES_HIT_GROUP).any_hit_shader(at),
                Stage::ClosestHit => empty.ty(Group::TRIANGLES_HIT_GROUP).closest_hit_shader(at),
                _ => empty.ty(Group::GENERAL).general_shader(at),
            });
        let groups = Vec::from_iter(groups);
        let extension =
            ash::khr::ray_tracing_pipeline::Device::new(&self.device.loader.instance, &self.vk);
        let compiled = stages.with_infos(|infos, mut flags| {
            let info = vk::RayTracingPipelineCreateInfoKHR::default()
                .stages(infos)
                .groups(&groups)
                .max_pipeline_ray_recursion_depth(1)
                .layout(stages.layout);
            let info = flags.as_mut().map_or(info, |flags| info.push_next(flags));
            let (at_once, no_cache) = (vk::DeferredOperationKHR::null(), vk::PipelineCache::null());
            unsafe { extension.create_ray_tracing_pipelines(at_once, no_cache, &[info], None) }
        });
        self.own_pipeline("vkCreateRayTracingPipelinesKHR", compiled)
    }
}
