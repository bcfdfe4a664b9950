//! Render passes, and graphics pipelines.

use ash::vk::{self, FormatFeatureFlags as Purpose};

use super::RunError;
use super::compile::Stages;
use super::context::Context;
use super::device::vulkan_format;
use super::error::require;
use super::images::{LAYOUT, aspects};
use super::objects::{Objects, Role, attachments, image_of};
use crate::pipeline::{
    Blend, BlendFactor, BlendOp, DepthClamp, Draw, Format, Graphics, StencilFace, StencilOp,
    Target, Topology, Viewport, Workload,
};

/// For each location up to the last target's, the place of its target if it has one.
fn by_location(graphics: &Graphics) -> impl Iterator<Item = Option<usize>> {
    let count = graphics
        .targets
        .iter()
        .map(|it| it.location + 1)
        .max()
        .unwrap_or(0);
    (0..count).map(|location| {
        graphics
            .targets
            .iter()
            .position(|it| it.location == location)
    })
}

pub fn area(graphics: &Graphics) -> vk::Rect2D {
    let (width, height) = (graphics.size.width, graphics.size.height);
    vk::Extent2D { width, height }.into()
}

impl Context<'_> {
    /// One subpass, which loads and stores every attachment.
    pub fn render_pass(
        &self,
        workload: &Workload,
        graphics: &Graphics,
    ) -> Result<vk::RenderPass, RunError> {
        let images = attachments(graphics).map(|(resource, _)| image_of(workload, resource));
        let inputs = graphics
            .input_attachments
            .iter()
            .flatten()
            .map(|&format| (format, 1));
        let all = images
            .map(|image| (image.format, image.samples))
            .chain(inputs);
        let descriptions = all.map(|(format, samples)| self.attachment(format, samples));
        let descriptions = descriptions.collect::<Result<Vec<_>, _>>()?;

        let reference = |at: Option<usize>| vk::AttachmentReference {
            attachment: at.map_or(vk::ATTACHMENT_UNUSED, |at| at as u32),
            layout: LAYOUT,
        };
        // After the colour targets, the others are numbered in the order in which they were described.
        let mut rest = graphics.targets.len()..;
        let resolves = Vec::from_iter(
            graphics
                .targets
                .iter()
                .map(|it| it.resolve.and_then(|_| rest.next())),
        );
        let depth = graphics.depth_stencil.map(|_| reference(rest.next()));
        let inputs = graphics
            .input_attachments
            .iter()
            .map(|it| reference(it.and_then(|_| rest.next())));
        let inputs = Vec::from_iter(inputs);
        let colours = Vec::from_iter(by_location(graphics).map(reference));
        let resolves = Vec::from_iter(
            by_location(graphics).map(|at| reference(at.and_then(|at| resolves[at]))),
        );

        let mut subpass = vk::SubpassDescription::default()
            .input_attachments(&inputs)
            .color_attachments(&colours);
        if graphics.targets.iter().any(|it| it.resolve.is_some()) {
            subpass = subpass.resolve_attachments(&resolves);
        }
        let subpasses = [depth
            .as_ref()
            .map_or(subpass, |depth| subpass.depth_stencil_attachment(depth))];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&descriptions)
            .subpasses(&subpasses);
        let created = unsafe { self.vk.create_render_pass(&info, None) };
        self.own(
            "vkCreateRenderPass",
            created,
            ash::Device::destroy_render_pass,
        )
    }

    fn attachment(
        &self,
        format: Format,
        samples: u32,
    ) -> Result<vk::AttachmentDescription, RunError> {
        let purpose = if format.is_colour() {
            Purpose::COLOR_ATTACHMENT
        } else {
            Purpose::DEPTH_STENCIL_ATTACHMENT
        };
        self.device.check_image_format(format, purpose)?;
        let limits = &self.device.properties.limits;
        let offered = if format.is_colour() {
            limits.framebuffer_color_sample_counts
        } else {
            limits.framebuffer_depth_sample_counts
        };
        let flag = vk::SampleCountFlags::from_raw(samples);
        require(offered.contains(flag), || {
            format!("a target with {samples} samples")
        })?;
        Ok(vk::AttachmentDescription::default()
            .format(vulkan_format(format))
            .samples(flag)
            .load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)
            .stencil_load_op(vk::AttachmentLoadOp::LOAD)
            .stencil_store_op(vk::AttachmentStoreOp::STORE)
            .initial_layout(LAYOUT)
            .final_layout(LAYOUT))
    }

    pub fn framebuffer(
        &self,
        workload: &Workload,
        graphics: &Graphics,
        pass: vk::RenderPass,
        objects: &mut Objects,
    ) -> Result<vk::Framebuffer, RunError> {
        let views = attachments(graphics).map(|(resource, level)| {
            let aspects = aspects(image_of(workload, resource).format);
            objects
                .image(resource, Role::Target)?
                .view(self, level..level + 1, aspects)
        });
        let views = views.collect::<Result<Vec<_>, _>>()?;
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(graphics.size.width)
            .height(graphics.size.height)
            .layers(1);
        let created = unsafe { self.vk.create_framebuffer(&info, None) };
        self.own(
            "vkCreateFramebuffer",
            created,
            ash::Device::destroy_framebuffer,
        )
    }

    /// Vulkan fixes the topology and the attributes of a draw in its pipeline. Each attribute has its own binding.
    pub fn graphics_pipeline(
        &self,
        workload: &Workload,
        graphics: &Graphics,
        draw: &Draw,
        stages: &Stages,
        pass: vk::RenderPass,
    ) -> Result<vk::Pipeline, RunError> {
        let (mut bindings, mut attributes) = (vec![], vec![]);
        for (binding, attribute) in (0..).zip(&draw.attributes) {
            self.device
                .check_buffer_format(attribute.format, Purpose::VERTEX_BUFFER)?;
            bindings.push(vk::VertexInputBindingDescription {
                binding,
                stride: attribute.stride,
                input_rate: vk::VertexInputRate::from_raw(attribute.rate as i32),
            });
            attributes.push(vk::VertexInputAttributeDescription {
                location: attribute.location,
                binding,
                format: vulkan_format(attribute.format),
                offset: attribute.offset,
            });
        }
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(draw.topology as i32));
        let patches = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(graphics.patch_control_points);

        let Viewport {
            origin: [x, y],
            size: [width, height],
            depth: [min_depth, max_depth],
        } = graphics.viewport;
        let viewports = [vk::Viewport {
            x,
            y,
            width,
            height,
            min_depth,
            max_depth,
        }];
        let scissors = [area(graphics)];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let raster = self.rasterisation(graphics);
        let drawn_on = graphics
            .targets
            .first()
            .map(|it| it.resource)
            .or(graphics.depth_stencil);
        let samples = drawn_on.map_or(1, |resource| image_of(workload, resource).samples);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(samples));
        let depth_stencil = depth_stencil(graphics);

        for target in graphics.targets.iter().filter(|_| graphics.blend.is_some()) {
            let format = image_of(workload, target.resource).format;
            self.device
                .check_image_format(format, Purpose::COLOR_ATTACHMENT_BLEND)?;
        }
        // A location with no target copies another's state, so that it does not call for independent blending.
        let blends = by_location(graphics)
            .map(|at| blend(graphics.blend, &graphics.targets[at.unwrap_or(0)]));
        let blends = Vec::from_iter(blends);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);

        let compiled = stages.with_infos(|infos, mut flags| {
            let mut info = vk::GraphicsPipelineCreateInfo::default()
                .stages(infos)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .viewport_state(&viewport)
                .rasterization_state(&raster)
                .multisample_state(&samples)
                .depth_stencil_state(&depth_stencil)
                .color_blend_state(&blend)
                .layout(stages.layout)
                .render_pass(pass);
            if draw.topology == Topology::PatchList {
                info = info.tessellation_state(&patches);
            }
            let info = flags.as_mut().map_or(info, |flags| info.push_next(flags));
            unsafe {
                self.vk
                    .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
            }
        });
        self.own_pipeline("vkCreateGraphicsPipelines", compiled)
    }

    fn rasterisation(
        &self,
        graphics: &Graphics,
    ) -> vk::PipelineRasterizationStateCreateInfo<'static> {
        let info = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .polygon_mode(vk::PolygonMode::from_raw(graphics.polygon_mode as i32))
            .depth_clamp_enable(
                graphics.depth.clamp != DepthClamp::Off && self.device.features.has("depthClamp"),
            );
        graphics.depth.bias.map_or(info, |bias| {
            info.depth_bias_enable(true)
                .depth_bias_constant_factor(bias.constant)
                .depth_bias_clamp(bias.clamp)
                .depth_bias_slope_factor(bias.slope)
        })
    }
}

fn depth_stencil(graphics: &Graphics) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let op = |op: StencilOp| vk::StencilOp::from_raw(op as i32);
    let face = |face: StencilFace| vk::StencilOpState {
        fail_op: op(face.fail),
        pass_op: op(face.pass),
        depth_fail_op: op(face.depth_fail),
        compare_op: vk::CompareOp::from_raw(face.compare as i32),
        compare_mask: face.compare_mask,
        write_mask: face.write_mask,
        reference: face.reference,
    };
    let (depth, stencil) = (graphics.depth, graphics.stencil.unwrap_or_default());
    let [least, most] = depth.bounds.unwrap_or_default();
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(depth.test.is_some())
        .depth_compare_op(vk::CompareOp::from_raw(
            depth.test.map_or(0, |op| op as i32),
        ))
        .depth_write_enable(depth.write)
        .depth_bounds_test_enable(depth.bounds.is_some())
        .min_depth_bounds(least)
        .max_depth_bounds(most)
        .stencil_test_enable(graphics.stencil.is_some())
        .front(face(stencil.front))
        .back(face(stencil.back))
}

fn blend(blend: Option<Blend>, target: &Target) -> vk::PipelineColorBlendAttachmentState {
    let factor = |factor: BlendFactor| vk::BlendFactor::from_raw(factor as i32);
    let op = |op| match op {
        BlendOp::Add => vk::BlendOp::ADD,
        BlendOp::Subtract => vk::BlendOp::SUBTRACT,
        BlendOp::ReverseSubtract => vk::BlendOp::REVERSE_SUBTRACT,
        BlendOp::Min => vk::BlendOp::MIN,
        BlendOp::Max => vk::BlendOp::MAX,
        BlendOp::Advanced(number) => {
            vk::BlendOp::from_raw(vk::BlendOp::ZERO_EXT.as_raw() + i32::from(number))
        }
    };
    let Blend { colour, alpha } = blend.unwrap_or_default();
    vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::from_raw(target.write_mask))
        .blend_enable(blend.is_some())
        .src_color_blend_factor(factor(colour.source))
        .dst_color_blend_factor(factor(colour.destination))
        .color_blend_op(op(colour.op))
        .src_alpha_blend_factor(factor(alpha.source))
        .dst_alpha_blend_factor(factor(alpha.destination))
        .alpha_blend_op(op(alpha.op))
}
