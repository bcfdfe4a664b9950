//! Comparing a job with a device's limits.

use ash::vk::{self, DescriptorType as Kind};

use crate::vulkan::error::Obstacle;
use crate::vulkan::job::{Job, Resource, Work};

pub fn check(limits: &vk::PhysicalDeviceLimits, job: &Job) -> Result<(), Obstacle> {
    let resources = |kinds: &'static [Kind]| {
        job.bindings
            .iter()
            .filter(|it| kinds.contains(&it.kind))
            .flat_map(|it| &it.resources)
    };
    let count = |kinds| resources(kinds).count() as u64;
    let largest = |kinds| {
        let size = |resource: &Resource| match resource {
            Resource::Buffer(memory) => job.memories[*memory].bytes.len() as u64,
            _ => 0,
        };
        resources(kinds).map(size).max().unwrap_or(0)
    };
    let sampled = &[
        Kind::COMBINED_IMAGE_SAMPLER,
        Kind::SAMPLED_IMAGE,
        Kind::UNIFORM_TEXEL_BUFFER,
    ];
    let mut demands = vec![
        (
            "maxBoundDescriptorSets",
            limits.max_bound_descriptor_sets,
            past(job.bindings.iter().map(|it| it.set)),
        ),
        (
            "maxPushConstantsSize",
            limits.max_push_constants_size,
            job.push_constants.len() as u64,
        ),
        (
            "maxUniformBufferRange",
            limits.max_uniform_buffer_range,
            largest(&[Kind::UNIFORM_BUFFER]),
        ),
        (
            "maxStorageBufferRange",
            limits.max_storage_buffer_range,
            largest(&[Kind::STORAGE_BUFFER]),
        ),
        (
            "maxPerStageDescriptorUniformBuffers",
            limits.max_per_stage_descriptor_uniform_buffers,
            count(&[Kind::UNIFORM_BUFFER]),
        ),
        (
            "maxPerStageDescriptorStorageBuffers",
            limits.max_per_stage_descriptor_storage_buffers,
            count(&[Kind::STORAGE_BUFFER]),
        ),
        (
            "maxPerStageDescriptorSamplers",
            limits.max_per_stage_descriptor_samplers,
            count(&[Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER]),
        ),
        (
            "maxPerStageDescriptorSampledImages",
            limits.max_per_stage_descriptor_sampled_images,
            count(sampled),
        ),
        (
            "maxPerStageDescriptorStorageImages",
            limits.max_per_stage_descriptor_storage_images,
            count(&[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER]),
        ),
    ];
    match &job.work {
        Work::Draw(draw) => {
            let (inputs, components) = (
                past(draw.attributes.iter().map(|it| it.location)),
                4 * u64::from(draw.varying_locations),
            );
            demands.extend([
                (
                    "maxColorAttachments",
                    limits.max_color_attachments,
                    past(draw.targets.iter().map(|it| it.location)),
                ),
                (
                    "maxVertexInputAttributes",
                    limits.max_vertex_input_attributes,
                    inputs,
                ),
                (
                    "maxVertexInputBindings",
                    limits.max_vertex_input_bindings,
                    draw.attributes.len() as u64,
                ),
                (
                    "maxVertexOutputComponents",
                    limits.max_vertex_output_components,
                    components,
                ),
                (
                    "maxFragmentInputComponents",
                    limits.max_fragment_input_components,
                    components,
                ),
            ]);
        }
        Work::Dispatch { groups, group_size } => {
            let invocations = group_size
                .iter()
                .fold(1u64, |product, &side| product.saturating_mul(side.into()));
            demands.push((
                "maxComputeWorkGroupInvocations",
                limits.max_compute_work_group_invocations,
                invocations,
            ));
            for axis in 0..3 {
                demands.push((
                    "maxComputeWorkGroupSize",
                    limits.max_compute_work_group_size[axis],
                    group_size[axis].into(),
                ));
                demands.push((
                    "maxComputeWorkGroupCount",
                    limits.max_compute_work_group_count[axis],
                    groups[axis].into(),
                ));
            }
        }
    }
    match demands
        .into_iter()
        .find(|&(_, limit, needed)| needed > limit.into())
    {
        Some((name, limit, needed)) => Err(Obstacle::Lacking(format!(
            "a {name} of {needed} rather than {limit}"
        ))),
        None => Ok(()),
    }
}

/// One more than the largest.
fn past(numbers: impl Iterator<Item = u32>) -> u64 {
    numbers.max().map_or(0, |largest| u64::from(largest) + 1)
}
