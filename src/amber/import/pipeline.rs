//! `PIPELINE` and `DERIVE_PIPELINE`, but for what they bind and their fixed-function state.

use std::collections::BTreeMap;

use super::state::State;
use super::{Importer, declare, find};
use crate::amber::error::{Position, Result};
use crate::amber::names::{POLYGON_MODES, STAGES};
use crate::amber::syntax::Node;
use crate::amber::words::{Words, value_of};
use crate::pipeline::{
    Attribute, Binding, DescriptorKind, Graphics, PipelineId, ResourceId, Size, Stage,
    SubgroupSize, Subgroups,
};

const DEFAULT_SIZE: Size = Size {
    width: 250,
    height: 250,
};

/// A pipeline whose shaders are not yet compiled.
#[derive(Clone)]
pub struct Plan<'s> {
    pub name: &'s str,
    pub position: Position,
    pub is_graphics: bool,
    pub shaders: Vec<Attached<'s>>,
    pub bindings: Vec<Binding>,
    pub push_constants: Option<ResourceId>,
    pub attributes: Vec<Attribute>,
    pub indices: Option<ResourceId>,
    /// Amber gives even a compute pipeline a framebuffer.
    pub graphics: Graphics,
    pub resolves: Vec<ResourceId>,
    pub state: State,
}

#[derive(Clone)]
pub struct Attached<'s> {
    pub shader: &'s str,
    pub stage: Stage,
    pub entry: &'s str,
    pub specialisation: BTreeMap<u32, u32>,
    pub subgroups: Subgroups,
    /// Flags for spirv-opt.
    pub passes: Vec<&'s str>,
}

impl<'s> Plan<'s> {
    /// Reads the name of one of its shaders.
    fn attached(&mut self, words: &mut Words) -> Result<&mut Attached<'s>> {
        let shaders = &mut self.shaders;
        words.read("the name of an attached shader", |name| {
            shaders.iter_mut().find(|it| it.shader == name)
        })
    }

    fn read_subgroup(&mut self, words: &mut Words) -> Result<()> {
        let subgroups = &mut self.attached(words)?.subgroups;
        words.settings(|setting, words| {
            match setting {
                "FULLY_POPULATED" => subgroups.must_be_full = words.on_or_off()?,
                "VARYING_SIZE" => subgroups.may_vary = words.on_or_off()?,
                "REQUIRED_SIZE" => {
                    let read = |word: &str| match word {
                        "MIN" => Some(SubgroupSize::Smallest),
                        "MAX" => Some(SubgroupSize::Largest),
                        _ => (word.parse().ok())
                            .filter(|size: &u32| size.is_power_of_two() && *size <= 128)
                            .map(SubgroupSize::Exactly),
                    };
                    subgroups.size = Some(words.read("MIN, MAX or a power of 2 up to 128", read)?);
                }
                _ => return Ok(false),
            }
            Ok(true)
        })
    }

    fn read_optimization(&mut self, words: &mut Words<'s>) -> Result<()> {
        let passes = &mut self.attached(words)?.passes;
        passes.clear();
        while !words.take("END") {
            passes.push(words.word("a flag of spirv-opt")?);
        }
        Ok(())
    }
}

impl<'s> Importer<'s> {
    pub(super) fn read_pipeline(&mut self, node: &'s Node) -> Result<()> {
        let mut words = Words::of_head(node);
        if matches!(words.peek(), Some("raytracing" | "ray_tracing")) {
            return Err(words.position().unsupported("ray tracing in a script"));
        }
        let is_graphics = words.choice(&[("graphics", true), ("compute", false)])?;
        let plan = Plan {
            name: words.word("a name for the pipeline")?,
            position: words.start,
            is_graphics,
            shaders: vec![],
            bindings: vec![],
            push_constants: None,
            attributes: vec![],
            indices: None,
            graphics: Graphics::new(DEFAULT_SIZE),
            resolves: vec![],
            state: State::default(),
        };
        words.finish()?;
        self.read_pipeline_body(plan, node)
    }

    /// As in Amber, it does not inherit push constants, resolve targets or lone samplers.
    pub(super) fn read_derived_pipeline(&mut self, node: &'s Node) -> Result<()> {
        let mut words = Words::of_head(node);
        let name = words.word("a name for the pipeline")?;
        words.keyword("FROM")?;
        let parent = find(&self.pipeline_ids, "pipeline", &mut words)?;
        words.finish()?;
        let mut plan = Plan {
            name,
            position: words.start,
            push_constants: None,
            resolves: vec![],
            ..self.plans[parent.0].clone()
        };
        (plan.bindings).retain(|binding| binding.kind != DescriptorKind::Sampler);
        self.read_pipeline_body(plan, node)
    }

    fn read_pipeline_body(&mut self, mut plan: Plan<'s>, node: &'s Node) -> Result<()> {
        for line in &node.body {
            let outcome = self.read_pipeline_line(&mut plan, line);
            self.tolerate(outcome)?;
        }
        Words::finish_block(node)?;
        let id = PipelineId(self.plans.len());
        declare(&mut self.pipeline_ids, plan.name, id, plan.position)?;
        self.plans.push(plan);
        Ok(())
    }

    fn read_pipeline_line(&mut self, plan: &mut Plan<'s>, line: &'s Node) -> Result<()> {
        let words = &mut Words::of(line);
        match line.keyword() {
            "" => {}
            "ATTACH" => self.read_attach(plan, words)?,
            "SHADER_OPTIMIZATION" => plan.read_optimization(words)?,
            "SUBGROUP" => plan.read_subgroup(words)?,
            "BIND" => self.read_bind(plan, words)?,
            "VERTEX_DATA" => self.read_vertex_data(plan, words)?,
            "INDEX_DATA" => self.read_index_data(plan, words)?,
            "FRAMEBUFFER_SIZE" => {
                let (width, height) = (words.positive()?, words.positive()?);
                plan.graphics.size = Size { width, height };
                self.size_targets(&plan.graphics);
            }
            "POLYGON_MODE" => plan.graphics.polygon_mode = words.choice(POLYGON_MODES)?,
            "PATCH_CONTROL_POINTS" => plan.graphics.patch_control_points = words.u32()?,
            "VIEWPORT" => plan.state.read_viewport(words)?,
            "DEPTH" => plan.state.read_depth(words)?,
            "STENCIL" => plan.state.read_stencil(words)?,
            "BLEND" => plan.state.read_blend(words)?,
            other => return Err(words.start.unsupported(format!("`{other}` in a pipeline"))),
        }
        words.finish()
    }

    fn size_targets(&mut self, graphics: &Graphics) {
        let targets = graphics.targets.iter().map(|it| (it.resource, it.level));
        for (resource, level) in targets.chain(graphics.depth_stencil.map(|it| (it, 0))) {
            self.buffers[resource.0].draw_on(graphics.size, level);
        }
    }

    /// A shader takes the place of an earlier one of its stage, and keeps that one's settings.
    fn read_attach(&self, plan: &mut Plan<'s>, words: &mut Words<'s>) -> Result<()> {
        let shader = find(&self.shaders, "shader", words)?;
        let stage = match value_of(STAGES, shader.stage) {
            Some(stage) if words.peek() != Some("TYPE") => stage,
            _ => words.keyword("TYPE").and_then(|()| words.choice(STAGES))?,
        };
        if stage.is_graphics() != plan.is_graphics {
            let message = format!("a {stage} shader has no place in this kind of pipeline");
            return Err(words.start.invalid(message));
        }
        let earlier = plan.shaders.iter().position(|it| it.stage == stage);
        let mut attached = match earlier {
            Some(earlier) => plan.shaders.remove(earlier),
            None => Attached {
                shader: shader.name,
                stage,
                entry: "main",
                specialisation: BTreeMap::new(),
                subgroups: Subgroups::default(),
                passes: vec![],
            },
        };
        attached.shader = shader.name;
        if words.take("ENTRY_POINT") {
            attached.entry = words.word("the name of an entry point")?;
        }
        while words.take("SPECIALIZE") {
            let id = words.u32()?;
            words.keyword("AS")?;
            let bits =
                match words.choice(&[("uint32", false), ("int32", false), ("float", true)])? {
                    true => words.float()?.to_bits(),
                    false => words.integer::<i64>("a whole number")? as u32,
                };
            attached.specialisation.insert(id, bits);
        }
        plan.shaders.push(attached);
        Ok(())
    }
}
