//! Compiling the shader, and recording its draw or dispatch.

use std::ffi::{CStr, CString};

use ash::vk;

use super::Run;
use super::memory::LAYOUT;
use crate::spirv::Module;
use crate::vulkan::error::Obstacle;
use crate::vulkan::job::{Draw, Target};

type Compiled = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

impl<'r> Run<'r> {
    fn entry(&self) -> CString {
        CString::new(self.job.entry.clone()).expect("a string in a module ends at its first zero")
    }

    fn stage<'e>(
        &self,
        module: &Module,
        stage: vk::ShaderStageFlags,
        entry: &'e CStr,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'e>, Obstacle> {
        let code = module.to_words();
        let created = unsafe {
            self.vk
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
        };
        let module = self.own(
            "vkCreateShaderModule",
            created,
            ash::Device::destroy_shader_module,
        )?;
        Ok(vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(module)
            .name(entry))
    }

    fn bind_pipeline(&self, call: &'static str, compiled: Compiled) -> Result<(), Obstacle> {
        let pipeline = self.own(
            call,
            compiled.map(|all| all[0]).map_err(|(_, result)| result),
            ash::Device::destroy_pipeline,
        )?;
        unsafe {
            self.vk
                .cmd_bind_pipeline(self.commands, self.bind_point(), pipeline)
        };
        Ok(())
    }

    pub fn dispatch(
        &self,
        [x, y, z]: [u32; 3],
        layout: vk::PipelineLayout,
    ) -> Result<(), Obstacle> {
        let entry = self.entry();
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(self.stage(&self.job.module, self.job.stage, &entry)?)
            .layout(layout);
        let compiled = unsafe {
            self.vk
                .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        self.bind_pipeline("vkCreateComputePipelines", compiled)?;
        unsafe { self.vk.cmd_dispatch(self.commands, x, y, z) };
        Ok(())
    }

    pub fn draw(&self, draw: &'r Draw, layout: vk::PipelineLayout) -> Result<(), Obstacle> {
        let vk = self.vk;
        let views = draw
            .targets
            .iter()
            .map(|target| self.image(&target.image))
            .collect::<Result<Vec<_>, _>>()?;
        let pass = self.render_pass(draw)?;
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(draw.size.width)
            .height(draw.size.height)
            .layers(1);
        let framebuffer = self.own(
            "vkCreateFramebuffer",
            unsafe { vk.create_framebuffer(&info, None) },
            ash::Device::destroy_framebuffer,
        )?;
        self.graphics_pipeline(draw, layout, pass)?;
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(area(draw));
        unsafe {
            for (binding, attribute) in (0..).zip(&draw.attributes) {
                vk.cmd_bind_vertex_buffers(
                    self.commands,
                    binding,
                    &[self.buffer_of(attribute.memory)],
                    &[0],
                );
            }
            vk.cmd_begin_render_pass(self.commands, &begin, vk::SubpassContents::INLINE);
            vk.cmd_draw(self.commands, draw.vertex_count, 1, 0, 0);
            vk.cmd_end_render_pass(self.commands);
        }
        Ok(())
    }

    fn render_pass(&self, draw: &Draw) -> Result<vk::RenderPass, Obstacle> {
        let attachment = |target: &Target| {
            vk::AttachmentDescription::default()
                .format(target.image.format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE)
                .initial_layout(LAYOUT)
                .final_layout(LAYOUT)
        };
        let attachments: Vec<_> = draw.targets.iter().map(attachment).collect();
        let reference = |at: Option<usize>| vk::AttachmentReference {
            attachment: at.map_or(vk::ATTACHMENT_UNUSED, |at| at as u32),
            layout: LAYOUT,
        };
        let references: Vec<_> = by_location(draw).map(reference).collect();
        let subpasses = [vk::SubpassDescription::default().color_attachments(&references)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        self.own(
            "vkCreateRenderPass",
            unsafe { self.vk.create_render_pass(&info, None) },
            ash::Device::destroy_render_pass,
        )
    }

    fn graphics_pipeline(
        &self,
        draw: &Draw,
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
    ) -> Result<(), Obstacle> {
        let (entry, features) = (self.entry(), &self.device.features.core);
        let mut stages = [
            self.stage(&draw.companion, draw.companion_stage, Draw::COMPANION_ENTRY)?,
            self.stage(&self.job.module, self.job.stage, &entry)?,
        ];
        stages.sort_by_key(|it| it.stage);

        let (mut bindings, mut attributes) = (vec![], vec![]);
        for (binding, attribute) in (0..).zip(&draw.attributes) {
            self.check_buffer_format(attribute.format, vk::FormatFeatureFlags::VERTEX_BUFFER)?;
            bindings.push(
                vk::VertexInputBindingDescription::default()
                    .binding(binding)
                    .stride(attribute.stride),
            );
            attributes.push(vk::VertexInputAttributeDescription {
                location: attribute.location,
                binding,
                format: attribute.format,
                offset: 0,
            });
        }
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default()
            .width(draw.size.width as f32)
            .height(draw.size.height as f32)
            .max_depth(1.0)];
        let scissors = [area(draw)];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        // With made-up inputs a vertex shader may put its mesh at any depth, and it should still show.
        let clamps_depth =
            self.job.stage == vk::ShaderStageFlags::VERTEX && features.depth_clamp == vk::TRUE;
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .depth_clamp_enable(clamps_depth);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);

        let mask = |at: Option<usize>| {
            at.map_or(vk::ColorComponentFlags::RGBA, |at| draw.targets[at].written)
        };
        let blends: Vec<_> = by_location(draw)
            .map(|at| vk::PipelineColorBlendAttachmentState::default().color_write_mask(mask(at)))
            .collect();
        if features.independent_blend == vk::FALSE
            && blends
                .iter()
                .any(|it| it.color_write_mask != blends[0].color_write_mask)
        {
            return Err(Obstacle::Lacking(
                "the feature independentBlend for outputs of different lengths".into(),
            ));
        }
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(pass);
        let compiled = unsafe {
            self.vk
                .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        self.bind_pipeline("vkCreateGraphicsPipelines", compiled)
    }
}

fn area(draw: &Draw) -> vk::Rect2D {
    vk::Extent2D {
        width: draw.size.width,
        height: draw.size.height,
    }
    .into()
}

/// For each location up to the last output's, the place of its target if it has one.
fn by_location(draw: &Draw) -> impl Iterator<Item = Option<usize>> {
    let count = draw.targets.last().map_or(0, |target| target.location + 1);
    (0..count).map(|location| {
        draw.targets
            .iter()
            .position(|target| target.location == location)
    })
}
