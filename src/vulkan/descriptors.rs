//! A pipeline's layout, and binding what it describes.

use ash::vk::{self, FormatFeatureFlags as Purpose};

use super::RunError;
use super::compile::stage_flags;
use super::context::Context;
use super::device::vulkan_format;
use super::error::called;
use super::images::{LAYOUT, aspects};
use super::objects::{Objects, Role, image_of};
use crate::pipeline::{
    Binding, Descriptor, DescriptorKind, Filter, Format, Pipeline, PipelineError, Sampler, Workload,
};

pub struct PipelineLayout {
    pub handle: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSetLayout>,
    /// All the pipeline's stages, each of which sees every binding.
    stages: vk::ShaderStageFlags,
}

/// Descriptor sets that have been filled.
pub struct DescriptorSets {
    handles: Vec<vk::DescriptorSet>,
    dynamic_offsets: Vec<u32>,
}

fn descriptor_type(binding: &Binding) -> vk::DescriptorType {
    vk::DescriptorType::from_raw(binding.kind as i32)
}

impl Context<'_> {
    pub fn layout(&self, pipeline: &Pipeline) -> Result<PipelineLayout, RunError> {
        let stages = pipeline.shaders.iter().map(|it| stage_flags(it.stage));
        let stages = stages.fold(vk::ShaderStageFlags::empty(), |all, stage| all | stage);
        let set_count = pipeline
            .bindings
            .iter()
            .map(|it| it.set + 1)
            .max()
            .unwrap_or(0);
        let sets = (0..set_count).map(|set| self.set_layout(pipeline, set, stages));
        let sets = sets.collect::<Result<Vec<_>, _>>()?;
        let pushed = vk::PushConstantRange::default()
            .stage_flags(stages)
            .size(pipeline.push_constants.len() as u32);
        let pushed = Some(pushed).filter(|range| range.size > 0);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(pushed.as_slice());
        let created = unsafe { self.vk.create_pipeline_layout(&info, None) };
        let handle = self.own(
            "vkCreatePipelineLayout",
            created,
            ash::Device::destroy_pipeline_layout,
        )?;
        Ok(PipelineLayout {
            handle,
            sets,
            stages,
        })
    }

    fn set_layout(
        &self,
        pipeline: &Pipeline,
        set: u32,
        stages: vk::ShaderStageFlags,
    ) -> Result<vk::DescriptorSetLayout, RunError> {
        let describe = |binding: &Binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.number)
                .descriptor_type(descriptor_type(binding))
                .descriptor_count(binding.descriptors.len() as u32)
                .stage_flags(match binding.kind {
                    DescriptorKind::InputAttachment => vk::ShaderStageFlags::FRAGMENT,
                    _ => stages,
                })
        };
        let bindings = Vec::from_iter(
            pipeline
                .bindings
                .iter()
                .filter(|it| it.set == set)
                .map(describe),
        );
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let created = unsafe { self.vk.create_descriptor_set_layout(&info, None) };
        self.own(
            "vkCreateDescriptorSetLayout",
            created,
            ash::Device::destroy_descriptor_set_layout,
        )
    }

    pub fn descriptor_sets(
        &self,
        workload: &Workload,
        pipeline: &Pipeline,
        layout: &PipelineLayout,
        objects: &mut Objects,
    ) -> Result<DescriptorSets, RunError> {
        let mut sets = DescriptorSets {
            handles: vec![],
            dynamic_offsets: vec![],
        };
        if layout.sets.is_empty() {
            return Ok(sets);
        }
        let size = |binding: &Binding| vk::DescriptorPoolSize {
            ty: descriptor_type(binding),
            descriptor_count: binding.descriptors.len() as u32,
        };
        let sizes = Vec::from_iter(pipeline.bindings.iter().map(size));
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(layout.sets.len() as u32)
            .pool_sizes(&sizes);
        let created = unsafe { self.vk.create_descriptor_pool(&info, None) };
        let pool = self.own(
            "vkCreateDescriptorPool",
            created,
            ash::Device::destroy_descriptor_pool,
        )?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&layout.sets);
        sets.handles = called("vkAllocateDescriptorSets", unsafe {
            self.vk.allocate_descriptor_sets(&info)
        })?;

        // Vulkan takes dynamic offsets in this order.
        let mut bindings = Vec::from_iter(&pipeline.bindings);
        bindings.sort_by_key(|binding| (binding.set, binding.number));
        for binding in bindings {
            self.write(workload, binding, &mut sets, objects)?;
        }
        Ok(sets)
    }

    fn write(
        &self,
        workload: &Workload,
        binding: &Binding,
        sets: &mut DescriptorSets,
        objects: &mut Objects,
    ) -> Result<(), RunError> {
        let (mut buffers, mut views, mut images) = (vec![], vec![], vec![]);
        for descriptor in &binding.descriptors {
            match *descriptor {
                Descriptor::Buffer {
                    resource,
                    offset,
                    dynamic_offset,
                    range,
                } => {
                    let rest =
                        workload[resource].bytes.len() as u64 - offset - u64::from(dynamic_offset);
                    let (buffer, range) = (objects.buffer(resource)?.handle, range.unwrap_or(rest));
                    buffers.push(vk::DescriptorBufferInfo {
                        buffer,
                        offset,
                        range,
                    });
                    sets.dynamic_offsets
                        .extend(binding.kind.is_dynamic().then_some(dynamic_offset));
                }
                Descriptor::TexelBuffer { resource, format } => {
                    views.push(self.texel_view(
                        objects.buffer(resource)?.handle,
                        format,
                        binding.kind,
                    )?);
                }
                Descriptor::Image {
                    resource,
                    base_level,
                    sampler,
                } => {
                    let image = image_of(workload, resource);
                    if sampler.is_some_and(filters_linearly) {
                        self.device.check_image_format(
                            image.format,
                            Purpose::SAMPLED_IMAGE_FILTER_LINEAR,
                        )?;
                    }
                    let aspect = aspects(image.format.depth_part().unwrap_or(image.format));
                    let levels = base_level..image.levels();
                    images.push(vk::DescriptorImageInfo {
                        sampler: sampler
                            .map(|it| self.sampler(it))
                            .transpose()?
                            .unwrap_or_default(),
                        image_view: objects
                            .image(resource, Role::Shader)?
                            .view(self, levels, aspect)?,
                        image_layout: LAYOUT,
                    });
                }
                Descriptor::Sampler(sampler) => {
                    images.push(vk::DescriptorImageInfo::default().sampler(self.sampler(sampler)?));
                }
                Descriptor::Unbound => {
                    let what = format!(
                        "a descriptor for set {} binding {}",
                        binding.set, binding.number
                    );
                    return Err(PipelineError::OnlyCompiles(what).into());
                }
            }
        }
        // Vulkan reads only the list that goes with the type.
        let write = vk::WriteDescriptorSet::default()
            .dst_set(sets.handles[binding.set as usize])
            .dst_binding(binding.number)
            .descriptor_type(descriptor_type(binding))
            .buffer_info(&buffers)
            .texel_buffer_view(&views)
            .image_info(&images)
            .descriptor_count(binding.descriptors.len() as u32);
        unsafe { self.vk.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn texel_view(
        &self,
        buffer: vk::Buffer,
        format: Format,
        kind: DescriptorKind,
    ) -> Result<vk::BufferView, RunError> {
        let purpose = match kind {
            DescriptorKind::StorageTexelBuffer => Purpose::STORAGE_TEXEL_BUFFER,
            _ => Purpose::UNIFORM_TEXEL_BUFFER,
        };
        self.device.check_buffer_format(format, purpose)?;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer)
            .format(vulkan_format(format))
            .range(vk::WHOLE_SIZE);
        let created = unsafe { self.vk.create_buffer_view(&info, None) };
        self.own(
            "vkCreateBufferView",
            created,
            ash::Device::destroy_buffer_view,
        )
    }

    fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler, RunError> {
        let [u, v, w] = sampler
            .address_modes
            .map(|mode| vk::SamplerAddressMode::from_raw(mode as i32));
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::from_raw(sampler.mag_filter as i32))
            .min_filter(vk::Filter::from_raw(sampler.min_filter as i32))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(sampler.mip_filter as i32))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .border_color(vk::BorderColor::from_raw(sampler.border as i32))
            .min_lod(sampler.min_lod)
            .max_lod(sampler.max_lod)
            .unnormalized_coordinates(!sampler.is_normalised)
            .compare_enable(sampler.compare.is_some())
            .compare_op(vk::CompareOp::from_raw(
                sampler.compare.map_or(0, |op| op as i32),
            ));
        let created = unsafe { self.vk.create_sampler(&info, None) };
        self.own("vkCreateSampler", created, ash::Device::destroy_sampler)
    }

    /// Records the commands that bind a pipeline's descriptors and push constants.
    pub fn bind(
        &self,
        pipeline: &Pipeline,
        point: vk::PipelineBindPoint,
        layout: &PipelineLayout,
        sets: &DescriptorSets,
    ) {
        let (vk, commands, constants) = (&self.vk, self.commands, &pipeline.push_constants);
        let DescriptorSets {
            handles,
            dynamic_offsets,
        } = sets;
        if !constants.is_empty() {
            unsafe { vk.cmd_push_constants(commands, layout.handle, layout.stages, 0, constants) };
        }
        if !handles.is_empty() {
            unsafe {
                vk.cmd_bind_descriptor_sets(
                    commands,
                    point,
                    layout.handle,
                    0,
                    handles,
                    dynamic_offsets,
                )
            };
        }
    }
}

/// A format need not allow this, unless the sampler compares depths.
fn filters_linearly(sampler: Sampler) -> bool {
    let filters = [sampler.mag_filter, sampler.min_filter, sampler.mip_filter];
    filters.contains(&Filter::Linear) && sampler.compare.is_none()
}
