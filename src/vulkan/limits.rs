//! Comparing a workload with a device's limits.

use ash::vk;
use spirv::ExecutionMode as Mode;

use super::RunError;
use super::error::require;
use crate::pipeline::reflect::{
    execution_mode, group_size, literal, used_ids, variables, workgroup_bytes,
};
use crate::pipeline::{
    Command, Descriptor, DescriptorKind as Kind, Draw, Graphics, Pipeline, Shader, Stage, Topology,
    Workload, location_count,
};
use crate::spirv::{Decoration, StorageClass};

/// Requires a valid workload.
pub fn check(limits: &vk::PhysicalDeviceLimits, workload: &Workload) -> Result<(), RunError> {
    let checker = Checker { limits, workload };
    for (_, pipeline) in workload.used_pipelines() {
        checker.layout(pipeline)?;
        checker.buffers(pipeline)?;
        checker.fragment_outputs(pipeline)?;
        pipeline
            .shaders
            .iter()
            .try_for_each(|shader| checker.shader(shader))?;
        pipeline
            .graphics()
            .map(|it| checker.graphics(it))
            .transpose()?;
    }
    for command in workload.all_commands() {
        match command {
            Command::Dispatch { groups, .. } => {
                for (&most, &count) in limits.max_compute_work_group_count.iter().zip(groups) {
                    at_most("maxComputeWorkGroupCount", most, count.into())?;
                }
            }
            Command::Draw(draw) => checker.draw(draw)?,
            _ => {}
        }
    }
    Ok(())
}

pub fn at_most(name: &str, limit: u32, needed: u64) -> Result<(), RunError> {
    require(needed <= limit.into(), || {
        format!("a {name} of {needed} rather than {limit}")
    })
}

/// One more than the largest.
fn past(numbers: impl Iterator<Item = u32>) -> u64 {
    numbers.max().map_or(0, |largest| u64::from(largest) + 1)
}

struct Checker<'c> {
    limits: &'c vk::PhysicalDeviceLimits,
    workload: &'c Workload,
}

impl Checker<'_> {
    /// Every stage sees every binding, so the limits for one stage apply to them all.
    #[rustfmt::skip]
    fn layout(&self, pipeline: &Pipeline) -> Result<(), RunError> {
        use Kind::*;
        let (limits, bindings) = (self.limits, &pipeline.bindings);
        at_most("maxBoundDescriptorSets", limits.max_bound_descriptor_sets, past(bindings.iter().map(|it| it.set)))?;
        at_most("maxPushConstantsSize", limits.max_push_constants_size, pipeline.push_constants.len() as u64)?;
        let counted: [(&str, u32, &[Kind]); 8] = [
            ("maxPerStageDescriptorUniformBuffers", limits.max_per_stage_descriptor_uniform_buffers,
                &[UniformBuffer, UniformBufferDynamic]),
            ("maxPerStageDescriptorStorageBuffers", limits.max_per_stage_descriptor_storage_buffers,
                &[StorageBuffer, StorageBufferDynamic]),
            ("maxPerStageDescriptorSamplers", limits.max_per_stage_descriptor_samplers,
                &[Sampler, CombinedImageSampler]),
            ("maxPerStageDescriptorSampledImages", limits.max_per_stage_descriptor_sampled_images,
                &[CombinedImageSampler, SampledImage, UniformTexelBuffer]),
            ("maxPerStageDescriptorStorageImages", limits.max_per_stage_descriptor_storage_images,
                &[StorageImage, StorageTexelBuffer]),
            ("maxPerStageDescriptorInputAttachments", limits.max_per_stage_descriptor_input_attachments,
                &[InputAttachment]),
            ("maxDescriptorSetUniformBuffersDynamic", limits.max_descriptor_set_uniform_buffers_dynamic,
                &[UniformBufferDynamic]),
            ("maxDescriptorSetStorageBuffersDynamic", limits.max_descriptor_set_storage_buffers_dynamic,
                &[StorageBufferDynamic]),
        ];
        let count = |is_counted: &dyn Fn(Kind) -> bool| {
            bindings.iter().filter(|it| is_counted(it.kind)).map(|it| it.descriptors.len() as u64).sum::<u64>()
        };
        for (name, limit, kinds) in counted {
            at_most(name, limit, count(&|kind| kinds.contains(&kind)))?;
        }
        let targets = pipeline.graphics().map_or(0, |it| it.targets.len() as u64);
        at_most("maxPerStageResources", limits.max_per_stage_resources, targets + count(&|kind| kind != Sampler))
    }

    /// Its targets and the storage that it uses count together. Some devices allow only four.
    fn fragment_outputs(&self, pipeline: &Pipeline) -> Result<(), RunError> {
        let Some((shader, graphics)) = pipeline.shader(Stage::Fragment).zip(pipeline.graphics())
        else {
            return Ok(());
        };
        let place = |id| {
            [Decoration::DescriptorSet, Decoration::Binding]
                .map(|it| literal(&shader.module, id, it))
        };
        let (used, all) = (used_ids(shader), variables(&shader.module));
        let places = Vec::from_iter(
            all.filter(|it| used.contains(&it.id))
                .map(|it| place(it.id)),
        );
        let storage = pipeline
            .bindings
            .iter()
            .filter(|it| it.kind.is_storage() && places.contains(&[Some(it.set), Some(it.number)]));
        let count = graphics.targets.len() + storage.map(|it| it.descriptors.len()).sum::<usize>();
        let most = self.limits.max_fragment_combined_output_resources;
        at_most("maxFragmentCombinedOutputResources", most, count as u64)
    }

    fn buffers(&self, pipeline: &Pipeline) -> Result<(), RunError> {
        let limits = self.limits;
        for binding in &pipeline.bindings {
            let (name, largest, alignment) = match binding.kind.is_storage() {
                true => (
                    "Storage",
                    limits.max_storage_buffer_range,
                    limits.min_storage_buffer_offset_alignment,
                ),
                false => (
                    "Uniform",
                    limits.max_uniform_buffer_range,
                    limits.min_uniform_buffer_offset_alignment,
                ),
            };
            for descriptor in &binding.descriptors {
                let length = |id: usize| self.workload.resources[id].bytes.len() as u64;
                match *descriptor {
                    Descriptor::Buffer {
                        resource,
                        offset,
                        dynamic_offset,
                        range,
                    } => {
                        let rest = length(resource.0) - offset - u64::from(dynamic_offset);
                        at_most(
                            &format!("max{name}BufferRange"),
                            largest,
                            range.unwrap_or(rest),
                        )?;
                        for offset in [offset, dynamic_offset.into()] {
                            require(offset.is_multiple_of(alignment.max(1)), || {
                                format!(
                                    "a min{name}BufferOffsetAlignment that divides {offset}, rather than {alignment}"
                                )
                            })?;
                        }
                    }
                    Descriptor::TexelBuffer { resource, format } => {
                        let texels = length(resource.0) / format.texel_bytes() as u64;
                        at_most(
                            "maxTexelBufferElements",
                            limits.max_texel_buffer_elements,
                            texels,
                        )?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    #[rustfmt::skip]
    fn shader(&self, shader: &Shader) -> Result<(), RunError> {
        use StorageClass::{Input, Output};
        let limits = self.limits;
        let components = |name, limit, class| at_most(name, limit, 4 * u64::from(location_count(shader, class)));
        // The number in an execution mode.
        let declared = |name: &str, limit: u32, mode: Mode| {
            at_most(name, limit, execution_mode(shader, mode).map_or(0, |it| it.word(2)).into())
        };
        match shader.stage {
            Stage::Vertex => components("maxVertexOutputComponents", limits.max_vertex_output_components, Output),
            Stage::Fragment => components("maxFragmentInputComponents", limits.max_fragment_input_components, Input),
            Stage::TessellationEvaluation => {
                let most = limits.max_tessellation_evaluation_output_components;
                components("maxTessellationEvaluationOutputComponents", most, Output)
            }
            Stage::TessellationControl => {
                declared("maxTessellationPatchSize", limits.max_tessellation_patch_size, Mode::OutputVertices)
            }
            Stage::Geometry => {
                components("maxGeometryInputComponents", limits.max_geometry_input_components, Input)?;
                components("maxGeometryOutputComponents", limits.max_geometry_output_components, Output)?;
                declared("maxGeometryShaderInvocations", limits.max_geometry_shader_invocations, Mode::Invocations)?;
                declared("maxGeometryOutputVertices", limits.max_geometry_output_vertices, Mode::OutputVertices)
            }
            Stage::Compute => {
                at_most("maxComputeSharedMemorySize", limits.max_compute_shared_memory_size, workgroup_bytes(shader))?;
                // A size that we cannot work out is left to the driver.
                let size = group_size(shader).unwrap_or([1; 3]);
                let invocations = size.iter().fold(1u64, |product, &side| product.saturating_mul(side.into()));
                at_most("maxComputeWorkGroupInvocations", limits.max_compute_work_group_invocations, invocations)?;
                let mut sides = limits.max_compute_work_group_size.into_iter().zip(size);
                sides.try_for_each(|(most, side)| at_most("maxComputeWorkGroupSize", most, side.into()))
            }
            _ => Ok(()),
        }
    }

    fn graphics(&self, graphics: &Graphics) -> Result<(), RunError> {
        let (limits, size) = (self.limits, graphics.size);
        let locations = past(graphics.targets.iter().map(|it| it.location));
        at_most(
            "maxColorAttachments",
            limits.max_color_attachments,
            locations,
        )?;
        at_most(
            "maxFramebufferWidth",
            limits.max_framebuffer_width,
            size.width.into(),
        )?;
        at_most(
            "maxFramebufferHeight",
            limits.max_framebuffer_height,
            size.height.into(),
        )?;
        let (viewport, [least, most]) = (graphics.viewport, limits.viewport_bounds_range);
        for (start, length) in viewport.origin.into_iter().zip(viewport.size) {
            for edge in [start, start + length] {
                require((least..=most).contains(&edge), || {
                    format!(
                        "a viewportBoundsRange that holds {edge}, rather than {least} to {most}"
                    )
                })?;
            }
        }
        let mut sides = limits
            .max_viewport_dimensions
            .into_iter()
            .zip(graphics.viewport.size);
        sides.try_for_each(|(most, side)| at_most("maxViewportDimensions", most, side.abs() as u64))
    }

    fn draw(&self, draw: &Draw) -> Result<(), RunError> {
        let (limits, attributes) = (self.limits, &draw.attributes);
        let locations = past(attributes.iter().map(|it| it.location));
        at_most(
            "maxVertexInputAttributes",
            limits.max_vertex_input_attributes,
            locations,
        )?;
        at_most(
            "maxVertexInputBindings",
            limits.max_vertex_input_bindings,
            attributes.len() as u64,
        )?;
        for attribute in attributes {
            let (stride, offset) = (attribute.stride.into(), attribute.offset.into());
            at_most(
                "maxVertexInputBindingStride",
                limits.max_vertex_input_binding_stride,
                stride,
            )?;
            at_most(
                "maxVertexInputAttributeOffset",
                limits.max_vertex_input_attribute_offset,
                offset,
            )?;
        }
        let graphics = self.workload[draw.pipeline].graphics();
        let patch = graphics
            .filter(|_| draw.topology == Topology::PatchList)
            .map_or(0, |it| it.patch_control_points);
        at_most(
            "maxTessellationPatchSize",
            limits.max_tessellation_patch_size,
            patch.into(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::{Setup, generate};
    use crate::spirv::assemble::assemble;

    #[test]
    fn names_each_limit_that_is_too_low() {
        let module = assemble(
            4,
            "OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" %shared
            OpExecutionMode %main LocalSize 8 2 1
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %length = OpConstant %uint 100
            %array = OpTypeArray %uint %length
            %pointer = OpTypePointer Workgroup %array
            %shared = OpVariable %pointer Workgroup
            %main = OpFunction %void None %signature
            %entry = OpLabel
            %copy = OpLoad %array %shared
            OpReturn
            OpFunctionEnd",
        );
        let workload = generate(module, &Setup::default()).unwrap().workload;
        let mut limits = vk::PhysicalDeviceLimits::default();
        let mut raise = |lacking: &str, change: fn(&mut vk::PhysicalDeviceLimits)| {
            let error = check(&limits, &workload).unwrap_err().to_string();
            assert!(error.contains(lacking), "{error}");
            change(&mut limits);
        };
        raise("maxComputeSharedMemorySize of 400", |it| {
            it.max_compute_shared_memory_size = 400
        });
        raise("maxComputeWorkGroupInvocations of 16", |it| {
            it.max_compute_work_group_invocations = 16
        });
        raise("maxComputeWorkGroupSize of 8", |it| {
            it.max_compute_work_group_size = [8; 3]
        });
        raise("maxComputeWorkGroupCount of 1", |it| {
            it.max_compute_work_group_count = [1; 3]
        });
        assert!(check(&limits, &workload).is_ok());
    }

    #[test]
    fn a_fragment_shader_needs_room_for_its_outputs_and_its_viewport() {
        let module = assemble(
            0,
            "OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main \"main\" %colour
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %colour Location 0
            OpDecorate %block BufferBlock
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %storage DescriptorSet 0
            OpDecorate %storage Binding 0
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %float = OpTypeFloat 32
            %block = OpTypeStruct %float
            %to_block = OpTypePointer Uniform %block
            %to_float = OpTypePointer Output %float
            %storage = OpVariable %to_block Uniform
            %colour = OpVariable %to_float Output
            %main = OpFunction %void None %signature
            %entry = OpLabel
            %copy = OpLoad %block %storage
            OpReturn
            OpFunctionEnd",
        );
        let workload = &generate(module, &Setup::default()).unwrap().workload;
        let limits = &vk::PhysicalDeviceLimits {
            max_color_attachments: 1,
            max_framebuffer_width: 256,
            max_framebuffer_height: 256,
            viewport_bounds_range: [-100.0, 100.0],
            ..Default::default()
        };
        let (checker, pipeline) = (Checker { limits, workload }, &workload.pipelines[0]);
        for (checked, lacking) in [
            (checker.fragment_outputs(pipeline), "OutputResources of 2"),
            (checker.graphics(pipeline.graphics().unwrap()), "holds 256"),
        ] {
            let error = checked.unwrap_err().to_string();
            assert!(error.contains(lacking), "{error}");
        }
    }
}
