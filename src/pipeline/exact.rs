//! The same work, with its floating-point arithmetic held to the order in which it is written.
//!
//! Vulkan lets a compiler rearrange such arithmetic unless it is decorated `NoContraction`, and sets no
//! limit to the error that follows. So a result is shown to be wrong only if it stays so with that
//! decoration.

use rustc_hash::FxHashSet;

use super::{Shader, Workload};
use crate::spirv::{Decoration, Function, Instruction, Module, Op, Section};

/// `None` if a compiler may rearrange nothing in it anyway.
pub fn exact_module(module: &Module) -> Option<Module> {
    let is_float_arithmetic = |op: Op| {
        matches!(op, Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
            || (Op::FRem..=Op::Dot).contains(&op)
    };
    let code = module.functions().flat_map(Function::instructions);
    let arithmetic = code.filter(|inst| is_float_arithmetic(inst.op));
    let annotations = module.section(Section::Annotations).iter();
    let is_exact = |inst: &&Instruction| {
        inst.op == Op::Decorate && inst.word(1) == Decoration::NoContraction as u32
    };
    let exact = FxHashSet::from_iter(annotations.filter(is_exact).map(|inst| inst.id_at(0)));
    let free = Vec::from_iter(
        arithmetic
            .map(|inst| inst.id)
            .filter(|id| !exact.contains(id)),
    );
    let mut changed = (!free.is_empty()).then(|| module.clone())?;
    for id in free {
        changed.decorate(id, Decoration::NoContraction);
    }
    Some(changed)
}

impl Workload {
    /// `None` if a compiler may rearrange nothing in it anyway.
    pub fn exact(&self) -> Option<Workload> {
        let (mut changed, mut has_changed) = (self.clone(), false);
        let shaders = changed.pipelines.iter_mut().flat_map(|it| &mut it.shaders);
        for shader in shaders.filter(|it| it.name != Shader::COMPANION) {
            if let Some(module) = exact_module(&shader.module) {
                (shader.module, has_changed) = (module, true);
            }
        }
        has_changed.then_some(changed)
    }
}
