//! Whether the parts of a workload fit together.
//!
//! Vulkan leaves it undefined what a driver does with a missing descriptor or a target that is too small. A crash
//! from that is nobody's bug, and a reduction must not drift to it, so such a workload never reaches a driver.

use super::reflect::{Variable, evaluate, literal, used_ids, variables};
use super::{
    Binding, Command, Descriptor, DescriptorKind, Draw, Graphics, Image, ImageKind, Pipeline,
    PipelineError, PipelineId, PipelineKind, Resource, ResourceId, Shader, Stage, Topology,
    Workload,
};
use crate::spirv::{Decoration, Op, StorageClass, Type};

/// Returns an error with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Workload {
    /// After this, every id that a command leads to is in range, every image and buffer range lies within its
    /// resource, and every shader that runs has its entry point and the descriptors that it uses. Vertex data
    /// and indices may still be too short for a draw. Pipelines that no command names are not looked at.
    pub fn validate(&self) -> Result<(), PipelineError> {
        let validate = || {
            self.resources.iter().try_for_each(check_image)?;
            let mut is_checked = vec![false; self.pipelines.len()];
            self.check_commands(&self.commands, &mut is_checked)
        };
        validate().map_err(PipelineError::Inconsistent)
    }

    fn resource(&self, id: ResourceId) -> Result<&Resource, String> {
        let resource = self.resources.get(id.0);
        resource.ok_or_else(|| format!("there is no resource {}", id.0))
    }

    fn image(&self, id: ResourceId) -> Result<(&str, &Image), String> {
        let Resource { name, image, .. } = self.resource(id)?;
        let no_image = || format!("{name} is used as an image, but has no format and size");
        Ok((name, image.as_ref().ok_or_else(no_image)?))
    }

    fn pipeline(&self, id: PipelineId) -> Result<&Pipeline, String> {
        let pipeline = self.pipelines.get(id.0);
        pipeline.ok_or_else(|| format!("there is no pipeline {}", id.0))
    }

    fn check_commands(&self, commands: &[Command], is_checked: &mut [bool]) -> Result<(), String> {
        for command in commands {
            let (id, checked) = match command {
                Command::Dispatch { pipeline: id, .. } => {
                    let pipeline = self.pipeline(*id)?;
                    let is_compute = pipeline.kind == PipelineKind::Compute
                        && matches!(&pipeline.shaders[..], [only] if only.stage == Stage::Compute);
                    require!(
                        is_compute,
                        "{} is not a pipeline of one compute shader",
                        pipeline.name
                    );
                    (*id, Ok(()))
                }
                Command::Draw(draw) => (draw.pipeline, self.check_draw(draw)),
                Command::Clear(clear) => {
                    self.check_targets(self.pipeline(clear.pipeline)?)?;
                    continue;
                }
                Command::Copy { from, to } => {
                    let (from, to) = (self.resource(*from)?, self.resource(*to)?);
                    let (source, destination) = (&from.name, &to.name);
                    require!(
                        from.bytes.len() == to.bytes.len(),
                        "{source} is copied to {destination}, which has another size"
                    );
                    continue;
                }
                Command::Repeat { commands, .. } => {
                    self.check_commands(commands, is_checked)?;
                    continue;
                }
                Command::Expect(expectation) => {
                    self.resource(expectation.resource)?;
                    expectation
                        .check
                        .other()
                        .map(|id| self.resource(id))
                        .transpose()?;
                    continue;
                }
            };
            let pipeline = self.pipeline(id)?;
            let in_pipeline = |reason| format!("in {}, {reason}", pipeline.name);
            checked.map_err(in_pipeline)?;
            if !std::mem::replace(&mut is_checked[id.0], true) {
                self.check_bindings(pipeline).map_err(in_pipeline)?;
            }
        }
        Ok(())
    }

    fn check_draw(&self, draw: &Draw) -> Result<(), String> {
        let pipeline = self.pipeline(draw.pipeline)?;
        self.check_targets(pipeline)?;
        let has = |stage| pipeline.shader(stage).is_some();
        let count = |stage| {
            pipeline
                .shaders
                .iter()
                .filter(|it| it.stage == stage)
                .count()
        };
        for &Shader { stage, .. } in &pipeline.shaders {
            require!(stage.is_graphics(), "a {stage} shader cannot draw");
            require!(count(stage) == 1, "there are several {stage} shaders");
        }
        require!(
            has(Stage::Vertex) != has(Stage::Mesh),
            "there is no vertex shader"
        );
        let is_patches = draw.topology == Topology::PatchList;
        require!(
            [Stage::TessellationControl, Stage::TessellationEvaluation].map(has) == [is_patches; 2],
            "both tessellation shaders and a draw of PATCH_LIST must go together"
        );
        let patch = pipeline.graphics().map(|it| it.patch_control_points);
        require!(
            !is_patches || patch > Some(0),
            "a patch has no control points"
        );
        let attributes = draw.attributes.iter().map(|it| it.resource);
        for id in attributes.chain(draw.indices.map(|it| it.resource)) {
            let Resource { name, bytes, .. } = self.resource(id)?;
            require!(!bytes.is_empty(), "{name} is drawn from, but is empty");
        }
        Ok(())
    }

    fn check_targets(&self, pipeline: &Pipeline) -> Result<(), String> {
        let Some(graphics) = pipeline.graphics() else {
            return Err(format!("{} is not a graphics pipeline", pipeline.name));
        };
        let size = graphics.size;
        require!(
            size.width > 0 && size.height > 0,
            "the framebuffer is empty"
        );
        let mut samples = None;
        let colours = graphics.targets.iter().map(|it| (it.resource, it.level));
        for (id, level) in colours.chain(graphics.depth_stencil.map(|id| (id, 0))) {
            let (name, image) = self.attachment(id, level, graphics)?;
            let is_depth = Some(id) == graphics.depth_stencil;
            let format = image.format;
            require!(
                format.is_colour() != is_depth,
                "{name} cannot be such a target with the format {format}"
            );
            require!(
                *samples.get_or_insert(image.samples) == image.samples,
                "{name} has another number of samples than the other targets"
            );
        }
        for target in &graphics.targets {
            if let Some(resolve) = target.resolve {
                let (_, source) = self.image(target.resource)?;
                let (name, image) = self.attachment(resolve, 0, graphics)?;
                require!(
                    source.samples > 1 && image.samples == 1 && image.format == source.format,
                    "{name} must have one sample, and the format of a multisampled target"
                );
            }
        }
        Ok(())
    }

    fn attachment(
        &self,
        id: ResourceId,
        level: u32,
        graphics: &Graphics,
    ) -> Result<(&str, &Image), String> {
        let ((name, image), size) = (self.image(id)?, graphics.size);
        let [width, height, _] = image.level_extent(level);
        require!(level < image.levels(), "{name} has no mip level {level}");
        require!(
            image.kind == ImageKind::D2 && width >= size.width && height >= size.height,
            "{name} is drawn on, but is not a 2D image of at least {size}"
        );
        Ok((name, image))
    }

    fn check_bindings(&self, pipeline: &Pipeline) -> Result<(), String> {
        let length = pipeline.push_constants.len();
        require!(
            length.is_multiple_of(4),
            "the push constants' {length} bytes are not whole words"
        );
        for binding in &pipeline.bindings {
            let Binding { set, number, .. } = *binding;
            let same = pipeline
                .bindings
                .iter()
                .filter(|it| (it.set, it.number) == (set, number));
            require!(
                same.count() == 1,
                "set {set} binding {number} is bound twice"
            );
            require!(
                !binding.descriptors.is_empty(),
                "set {set} binding {number} is empty"
            );
            for descriptor in &binding.descriptors {
                self.check_descriptor(descriptor, binding.kind)?;
            }
        }
        for shader in &pipeline.shaders {
            let Shader {
                name, stage, entry, ..
            } = shader;
            require!(
                shader.entry_point().is_some(),
                "{name} has no {stage} entry point named `{entry}`"
            );
            let used = used_ids(shader);
            for variable in variables(&shader.module).filter(|it| used.contains(&it.id)) {
                if variable.is_descriptor() {
                    check_variable(shader, variable, &pipeline.bindings)?;
                }
                require!(
                    variable.class != StorageClass::PushConstant || length > 0,
                    "{name} uses push constants, but none are given"
                );
            }
        }
        Ok(())
    }

    fn check_descriptor(
        &self,
        descriptor: &Descriptor,
        kind: DescriptorKind,
    ) -> Result<(), String> {
        use DescriptorKind::*;
        let fits = match *descriptor {
            Descriptor::Buffer {
                resource,
                offset,
                dynamic_offset,
                range,
            } => {
                let Resource { name, bytes, .. } = self.resource(resource)?;
                let start = offset.saturating_add(dynamic_offset.into());
                let end = start.saturating_add(range.unwrap_or(1));
                require!(
                    start < end && end <= bytes.len() as u64,
                    "{name} has {} bytes, but is bound from byte {start} to {end}",
                    bytes.len()
                );
                kind.is_dynamic()
                    || matches!(kind, UniformBuffer | StorageBuffer) && dynamic_offset == 0
            }
            Descriptor::TexelBuffer { resource, format } => {
                let Resource { name, bytes, .. } = self.resource(resource)?;
                require!(bytes.len() >= format.texel_bytes(), "{name} holds no texel");
                matches!(kind, UniformTexelBuffer | StorageTexelBuffer)
            }
            Descriptor::Image {
                resource,
                base_level,
                sampler,
            } => {
                let (name, image) = self.image(resource)?;
                require!(
                    base_level < image.levels(),
                    "{name} has no mip level {base_level}"
                );
                matches!(
                    (kind, sampler),
                    (SampledImage | StorageImage, _) | (CombinedImageSampler, Some(_))
                )
            }
            Descriptor::Sampler(_) => kind == Sampler,
            Descriptor::Unbound => true,
        };
        require!(fits, "a binding of the kind {kind:?} holds {descriptor:?}");
        Ok(())
    }
}

fn check_image(resource: &Resource) -> Result<(), String> {
    let (name, Some(image)) = (&resource.name, &resource.image) else {
        return Ok(());
    };
    let longest = image.extent.into_iter().max().unwrap_or(0);
    require!(
        !image.extent.contains(&0) && image.layers > 0,
        "{name} has no texels"
    );
    require!(
        (1..=longest.ilog2() + 1).contains(&image.levels()),
        "{name} cannot have {} mip levels",
        image.levels()
    );
    let is_plain = image.levels() == 1 && matches!(image.kind, ImageKind::D2 | ImageKind::D2Array);
    require!(
        image.samples == 1 || is_plain && image.samples.is_power_of_two() && image.samples <= 64,
        "{name} cannot have {} samples",
        image.samples
    );
    let (needed, length) = (image.length(), resource.bytes.len());
    require!(
        needed <= length,
        "{name} has {length} bytes, but its image takes {needed}"
    );
    Ok(())
}

/// Requires that something of the right kind is bound to a descriptor that the shader uses.
fn check_variable(shader: &Shader, variable: Variable, bindings: &[Binding]) -> Result<(), String> {
    use DescriptorKind::*;
    let (module, name) = (&shader.module, &shader.name);
    let slot = [Decoration::DescriptorSet, Decoration::Binding];
    let [Some(set), Some(number)] = slot.map(|it| literal(module, variable.id, it)) else {
        return Ok(());
    };
    let Some(binding) = bindings
        .iter()
        .find(|it| (it.set, it.number) == (set, number))
    else {
        return Err(format!(
            "{name} uses set {set} binding {number}, to which nothing is bound"
        ));
    };
    let ty = match module.ty(variable.ty) {
        Some(Type::Array { element, length }) => {
            let length = evaluate(module, length, &shader.specialisation).unwrap_or(1);
            let bound = binding.descriptors.len();
            require!(
                length as usize <= bound,
                "{name} has {length} descriptors at set {set} binding {number}, but {bound} are bound"
            );
            element
        }
        Some(Type::RuntimeArray { element }) => element,
        _ => variable.ty,
    };
    let kinds: &[DescriptorKind] = match (variable.class, module.def(ty)) {
        (StorageClass::UniformConstant, Some(def)) => match def.op {
            Op::TypeSampler => &[Sampler, CombinedImageSampler],
            Op::TypeSampledImage => &[CombinedImageSampler, UniformTexelBuffer],
            Op::TypeImage if def.word(5) == 2 => {
                &[StorageImage, StorageTexelBuffer, InputAttachment]
            }
            Op::TypeImage => &[SampledImage, CombinedImageSampler, UniformTexelBuffer],
            _ => &[AccelerationStructure],
        },
        (StorageClass::Uniform, _) if !module.has_decoration(ty, Decoration::BufferBlock) => {
            &[UniformBuffer, UniformBufferDynamic]
        }
        _ => &[StorageBuffer, StorageBufferDynamic],
    };
    require!(
        kinds.contains(&binding.kind),
        "{name} needs a {:?} at set {set} binding {number}, but a {:?} is bound",
        kinds[0],
        binding.kind
    );
    Ok(())
}
