//! The instructions of a run, numbered so that a value can say cheaply where it came from.

use super::error::Place;
use super::value::Origin;
use crate::pipeline::{Shader, Workload};
use crate::spirv::{Id, Instruction, Module, Op, Section};

/// `Origin::default()` is no instruction, and stands for a fixed-function stage.
pub struct Origins<'w> {
    instructions: Vec<(&'w Shader, Id, &'w Instruction)>,
    names_shaders: bool,
}

impl<'w> Origins<'w> {
    pub fn new(workload: &Workload) -> Self {
        let shaders = workload.pipelines.iter().flat_map(|it| &it.shaders);
        Origins {
            instructions: vec![],
            names_shaders: shaders.filter(|it| it.name != Shader::COMPANION).count() > 1,
        }
    }

    pub fn add(&mut self, shader: &'w Shader, block: Id, inst: &'w Instruction) -> Origin {
        self.instructions.push((shader, block, inst));
        Origin(self.instructions.len() as u32)
    }

    pub fn place(&self, origin: Origin) -> Option<Place> {
        let &(shader, block, inst) = self.instructions.get((origin.0 as usize).checked_sub(1)?)?;
        let module = &shader.module;
        Some(Place {
            shader: (self.names_shaders || shader.name == Shader::COMPANION)
                .then(|| shader.name.clone()),
            block,
            result: inst.id,
            text: module.print(inst).trim().to_owned(),
            label: name(module, inst.id).or_else(|| source_line(module, inst)),
        })
    }
}

fn name(module: &Module, id: Id) -> Option<String> {
    let mut names = module.section(Section::Names).iter();
    let name = names
        .find(|it| it.op == Op::Name && it.id_at(0) == id)?
        .string(1);
    (!name.is_empty()).then(|| name.escape_debug().to_string())
}

fn source_line(module: &Module, inst: &Instruction) -> Option<String> {
    let line = inst.lines.as_ref()?.last().filter(|it| it.op == Op::Line)?;
    let file = module.def(line.id_at(0))?.string(0);
    Some(format!("{}:{}", file.escape_debug(), line.word(1)))
}
