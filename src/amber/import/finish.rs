//! What can be settled only when the whole script has been read.

use std::collections::{HashMap, HashSet};

use super::Importer;
use super::buffer::Buffer;
use super::pipeline::{Attached, Plan};
use crate::amber::compile;
use crate::amber::error::Result;
use crate::amber::shader::ShaderCommand;
use crate::pipeline::{
    Command, Format, Pipeline, PipelineId, PipelineKind, ResourceId, Shader, Stage, Target,
    Workload,
};
use crate::spirv::Module;

/// The colour target of each pipeline that binds none. A script may declare it.
pub const DEFAULT_TARGET: &str = "framebuffer";

impl Importer<'_> {
    pub(super) fn finish(
        mut self,
        mut module_of: impl FnMut(&ShaderCommand) -> Result<Module>,
    ) -> Result<Workload> {
        self.bind_default_targets()?;
        for index in 0..self.plans.len() {
            self.check(&self.plans[index])?;
            self.settle(index);
        }
        Uploads::default().follow(&self, &self.workload.commands)?;

        let mut modules = HashMap::new();
        let mut pipelines = vec![];
        for plan in &self.plans {
            let mut shaders = vec![];
            for attached in &plan.shaders {
                let command = &self.shaders[attached.shader];
                if !modules.contains_key(attached.shader) {
                    modules.insert(attached.shader, module_of(command)?);
                }
                shaders.push(shader(attached, command, &modules[attached.shader])?);
            }
            shaders.sort_by_key(|shader| shader.stage);
            pipelines.push(Pipeline {
                name: plan.name.to_owned(),
                shaders,
                bindings: plan.bindings.clone(),
                push_constants: vec![],
                kind: match plan.is_graphics {
                    true => PipelineKind::Graphics(Box::new(plan.graphics.clone())),
                    false => PipelineKind::Compute,
                },
            });
        }

        let resources = self.buffers.into_iter().map(Buffer::into_resource);
        let resources: Vec<_> = resources.collect::<Result<_>>()?;
        for (pipeline, plan) in pipelines.iter_mut().zip(&self.plans) {
            if let Some(id) = plan.push_constants {
                let bytes = &mut pipeline.push_constants;
                bytes.clone_from(&resources[id.0].bytes);
                bytes.resize(bytes.len().next_multiple_of(4), 0);
            }
        }
        Ok(Workload {
            resources,
            pipelines,
            ..self.workload
        })
    }

    fn bind_default_targets(&mut self) -> Result<()> {
        let lacks_target = |plan: &Plan| plan.graphics.targets.is_empty();
        let first = (self.plans.iter()).find(|plan| plan.is_graphics && lacks_target(plan));
        let id = match (self.buffer_ids.get(DEFAULT_TARGET), first) {
            (Some(&id), _) => id,
            (None, Some(plan)) => {
                let target =
                    Buffer::of_format(DEFAULT_TARGET, plan.position, Format::B8G8R8A8_UNORM);
                self.add_buffer(target?)
            }
            (None, None) => return Ok(()),
        };
        for plan in self.plans.iter_mut().filter(|plan| lacks_target(plan)) {
            plan.graphics.targets.push(Target::new(0, id));
            self.buffers[id.0].format(plan.position)?;
            self.buffers[id.0].draw_on(plan.graphics.size, 0);
        }
        Ok(())
    }

    fn check(&self, plan: &Plan) -> Result<()> {
        let fail = |message: String| Err(plan.position.invalid(message));
        let needed = match plan.is_graphics {
            true => Stage::Vertex,
            false => Stage::Compute,
        };
        if plan.shaders.iter().all(|shader| shader.stage != needed) {
            return fail(format!("this pipeline has no {needed} shader"));
        }
        let graphics = &plan.graphics;
        let targets = graphics.targets.iter().map(|it| (it.resource, it.level));
        let others = graphics.depth_stencil.iter().chain(&plan.resolves);
        for (id, level) in targets.chain(others.map(|&id| (id, 0))) {
            let Buffer { name, extent, .. } = &self.buffers[id.0];
            let [width, height, _] = extent.map(|side| side >> level);
            if (width, height) != (graphics.size.width, graphics.size.height) {
                return fail(format!(
                    "this pipeline's FRAMEBUFFER_SIZE is {}, but other commands make `{name}` {width}x{height}",
                    graphics.size
                ));
            }
        }
        let count = graphics.targets.len();
        if graphics
            .targets
            .iter()
            .any(|it| it.location as usize >= count)
        {
            return fail("the locations of its color buffers must run from 0 with no gap".into());
        }
        let is_multisampled = |it: &&Target| self.buffers[it.resource.0].samples > 1;
        if plan.resolves.len() > graphics.targets.iter().filter(is_multisampled).count() {
            return fail("it has more resolve buffers than multisampled color buffers".into());
        }
        Ok(())
    }

    /// Completes a pipeline's state, and marks the buffers that it writes.
    fn settle(&mut self, index: usize) {
        let plan = &mut self.plans[index];
        plan.state.apply_to(&mut plan.graphics);
        let targets = plan.graphics.targets.iter_mut();
        let multisampled = targets.filter(|it| self.buffers[it.resource.0].samples > 1);
        for (target, &resolve) in multisampled.zip(&plan.resolves) {
            target.resolve = Some(resolve);
        }
        for id in plan.outputs() {
            self.buffers[id.0].is_written = true;
        }
    }
}

impl Plan<'_> {
    fn outputs(&self) -> Vec<ResourceId> {
        let storage = self.bindings.iter().filter(|it| it.kind.is_storage());
        let descriptors = storage.flat_map(|binding| &binding.descriptors);
        let mut outputs: Vec<_> = descriptors.filter_map(|it| it.resource()).collect();
        if self.is_graphics {
            outputs.extend(self.graphics.targets.iter().map(|it| it.resource));
            outputs.extend(self.graphics.depth_stencil.iter().chain(&self.resolves));
        }
        outputs
    }
}

fn shader(attached: &Attached, command: &ShaderCommand, module: &Module) -> Result<Shader> {
    let module = match &attached.passes[..] {
        [] => module.clone(),
        passes => {
            let optimized = compile::optimize(&module.to_bytes(), passes, command.target_env()?);
            command.read_module(optimized)?
        }
    };
    Ok(Shader {
        entry: attached.entry.to_owned(),
        specialisation: attached.specialisation.clone(),
        subgroups: attached.subgroups,
        ..Shader::new(attached.shader, attached.stage, module)
    })
}

/// Finds the scripts that depend on when Amber reads a buffer. It takes push constants at each run,
/// indices at the start, and vertices at a pipeline's first draw. A workload has the first as they
/// are at the start, and the others as they are at each draw.
#[derive(Default)]
struct Uploads {
    written: HashSet<ResourceId>,
    /// The vertex buffers that each pipeline has drawn from, and whether they were written since.
    is_stale: HashMap<(PipelineId, ResourceId), bool>,
}

impl Uploads {
    fn follow(&mut self, importer: &Importer, commands: &[Command]) -> Result<()> {
        for command in commands {
            let (pipeline, draw) = match command {
                Command::Dispatch { pipeline, .. } => (*pipeline, None),
                Command::Draw(draw) => (draw.pipeline, Some(draw)),
                Command::Copy { to, .. } => {
                    self.write(*to);
                    continue;
                }
                Command::Repeat { count, commands } => {
                    (0..*count.min(&2)).try_for_each(|_| self.follow(importer, commands))?;
                    continue;
                }
                Command::Clear(_) | Command::Expect(_) => continue,
            };
            let plan = &importer.plans[pipeline.0];
            let indices = draw.and_then(|draw| Some(draw.indices?.resource));
            let mut fixed = plan.push_constants.into_iter().chain(indices);
            let vertices = draw.iter().flat_map(|draw| &draw.attributes);
            let mut vertices = vertices.map(|attribute| attribute.resource);
            let changed = (fixed.find(|id| self.written.contains(id)))
                .or_else(|| vertices.find(|&id| *self.is_stale.entry((pipeline, id)).or_default()));
            if let Some(id) = changed {
                return Err(plan.position.unsupported(format!(
                    "changing `{}`, which this pipeline has as push constants, indices or vertices,",
                    importer.buffers[id.0].name
                )));
            }
            plan.outputs().into_iter().for_each(|id| self.write(id));
        }
        Ok(())
    }

    fn write(&mut self, id: ResourceId) {
        self.written.insert(id);
        for ((_, vertices), is_stale) in &mut self.is_stale {
            *is_stale |= *vertices == id;
        }
    }
}
