//! The pipeline layout, and binding what it describes.

use ash::vk::{self, DescriptorType};

use super::memory::LAYOUT;
use super::{Run, called};
use crate::vulkan::error::Obstacle;
use crate::vulkan::job::{Binding, Resource, Sampler};

impl<'r> Run<'r> {
    pub fn bind_point(&self) -> vk::PipelineBindPoint {
        match self.job.stage {
            vk::ShaderStageFlags::COMPUTE => vk::PipelineBindPoint::COMPUTE,
            _ => vk::PipelineBindPoint::GRAPHICS,
        }
    }

    /// Records the commands that bind the job's descriptors and push constants.
    pub fn bind_inputs(&self) -> Result<vk::PipelineLayout, Obstacle> {
        let (vk, job) = (self.vk, self.job);
        let set_count = job.bindings.last().map_or(0, |binding| binding.set + 1);
        let set_layouts = (0..set_count)
            .map(|set| self.set_layout(set))
            .collect::<Result<Vec<_>, _>>()?;
        let pushed = vk::PushConstantRange::default()
            .stage_flags(job.stage)
            .size(job.push_constants.len() as u32);
        let pushed = Some(pushed).filter(|range| range.size > 0);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(pushed.as_slice());
        let layout = self.own(
            "vkCreatePipelineLayout",
            unsafe { vk.create_pipeline_layout(&info, None) },
            ash::Device::destroy_pipeline_layout,
        )?;
        if pushed.is_some() {
            unsafe {
                vk.cmd_push_constants(self.commands, layout, job.stage, 0, &job.push_constants)
            };
        }
        if set_count > 0 {
            let sets = self.sets(&set_layouts)?;
            for binding in &job.bindings {
                self.write(sets[binding.set as usize], binding)?;
            }
            unsafe {
                vk.cmd_bind_descriptor_sets(self.commands, self.bind_point(), layout, 0, &sets, &[])
            };
        }
        Ok(layout)
    }

    fn set_layout(&self, set: u32) -> Result<vk::DescriptorSetLayout, Obstacle> {
        let describe = |binding: &Binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.number)
                .descriptor_type(binding.kind)
                .descriptor_count(binding.resources.len() as u32)
                .stage_flags(self.job.stage)
        };
        let bindings: Vec<_> = self
            .job
            .bindings
            .iter()
            .filter(|it| it.set == set)
            .map(describe)
            .collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let created = unsafe { self.vk.create_descriptor_set_layout(&info, None) };
        self.own(
            "vkCreateDescriptorSetLayout",
            created,
            ash::Device::destroy_descriptor_set_layout,
        )
    }

    fn sets(
        &self,
        layouts: &[vk::DescriptorSetLayout],
    ) -> Result<Vec<vk::DescriptorSet>, Obstacle> {
        let size = |binding: &Binding| vk::DescriptorPoolSize {
            ty: binding.kind,
            descriptor_count: binding.resources.len() as u32,
        };
        let sizes: Vec<_> = self.job.bindings.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(layouts.len() as u32)
            .pool_sizes(&sizes);
        let pool = self.own(
            "vkCreateDescriptorPool",
            unsafe { self.vk.create_descriptor_pool(&info, None) },
            ash::Device::destroy_descriptor_pool,
        )?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(layouts);
        called("vkAllocateDescriptorSets", unsafe {
            self.vk.allocate_descriptor_sets(&info)
        })
    }

    fn write(&self, set: vk::DescriptorSet, binding: &'r Binding) -> Result<(), Obstacle> {
        let (mut buffers, mut views, mut images) = (vec![], vec![], vec![]);
        for resource in &binding.resources {
            match resource {
                Resource::Buffer(memory) => {
                    buffers.push(vk::DescriptorBufferInfo {
                        buffer: self.buffer_of(*memory),
                        offset: 0,
                        range: vk::WHOLE_SIZE,
                    });
                }
                Resource::TexelBuffer(memory, format) => {
                    views.push(self.texel_view(self.buffer_of(*memory), *format, binding.kind)?)
                }
                Resource::Image(image, sampler) => images.push(vk::DescriptorImageInfo {
                    sampler: sampler
                        .map(|it| self.sampler(it))
                        .transpose()?
                        .unwrap_or_default(),
                    image_view: self.image(image)?,
                    image_layout: LAYOUT,
                }),
                Resource::Sampler(sampler) => {
                    images.push(vk::DescriptorImageInfo::default().sampler(self.sampler(*sampler)?))
                }
            }
        }
        // Vulkan reads only the list that goes with the type.
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding.number)
            .descriptor_type(binding.kind)
            .buffer_info(&buffers)
            .texel_buffer_view(&views)
            .image_info(&images)
            .descriptor_count(binding.resources.len() as u32);
        unsafe { self.vk.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn texel_view(
        &self,
        buffer: vk::Buffer,
        format: vk::Format,
        kind: DescriptorType,
    ) -> Result<vk::BufferView, Obstacle> {
        let purpose = match kind {
            DescriptorType::STORAGE_TEXEL_BUFFER => vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER,
            _ => vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER,
        };
        self.check_buffer_format(format, purpose)?;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer)
            .format(format)
            .range(vk::WHOLE_SIZE);
        self.own(
            "vkCreateBufferView",
            unsafe { self.vk.create_buffer_view(&info, None) },
            ash::Device::destroy_buffer_view,
        )
    }

    fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler, Obstacle> {
        let (filter, between_levels) = match sampler {
            Sampler::Linear => (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
            Sampler::Nearest | Sampler::Comparing => {
                (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST)
            }
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(between_levels)
            .max_lod(vk::LOD_CLAMP_NONE)
            .compare_enable(sampler == Sampler::Comparing)
            .compare_op(vk::CompareOp::LESS);
        self.own(
            "vkCreateSampler",
            unsafe { self.vk.create_sampler(&info, None) },
            ash::Device::destroy_sampler,
        )
    }
}
