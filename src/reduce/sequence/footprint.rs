//! Where in a variant each step has worked, and which steps have worked close together.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::recording::Step;
use crate::replay::Variant;
use crate::spirv::{Block, Function, Id, Instruction, Module, Op};

/// What is left of one step's work at the end of the variant.
pub struct Footprint<'v> {
    pub step: &'v Step,
    pub named: SmallVec<[Id; 8]>,
    /// Its fresh ids that the module has.
    pub defined: Vec<Id>,
    /// The blocks that it works in.
    pub blocks: SmallVec<[Id; 8]>,
}

impl<'v> Footprint<'v> {
    /// `positions` are those of steps that the variant has.
    pub fn of_each(variant: &'v Variant, positions: &[usize]) -> Vec<Self> {
        let steps = positions.iter().filter_map(|&at| variant.step_at(at));
        let of = |step| Footprint::of(variant.module(), step);
        steps.map(of).collect()
    }

    fn of(module: &Module, step: &'v Step) -> Self {
        let named = SmallVec::from_iter(step.named_ids());
        let fresh = step.fresh_ids();
        let blocks = named.iter().filter_map(|&id| module.block_of(id));
        Footprint {
            step,
            defined: fresh.filter(|&id| module.def(id).is_some()).collect(),
            blocks: blocks.map(Block::id).collect(),
            named,
        }
    }
}

/// What lies around some steps. Each method compares another step with them.
pub struct Surroundings<'m> {
    module: &'m Module,
    kinds: FxHashSet<&'static str>,
    /// The ids that they name, types apart.
    named: FxHashSet<Id>,
    /// The blocks that they work in, and those one edge away.
    near: FxHashSet<Id>,
    loops: FxHashSet<Id>,
    functions: FxHashSet<Id>,
}

impl<'m> Surroundings<'m> {
    pub fn of(module: &'m Module, steps: &[Footprint]) -> Self {
        let named = || steps.iter().flat_map(|it| it.named.iter().copied());
        let blocks = || steps.iter().flat_map(|it| it.blocks.iter().copied());
        let neighbours = |block: Id| {
            let cfg = module.cfg(block).into_iter();
            let before = cfg.flat_map(move |cfg| cfg.predecessors(block));
            before.chain(module.block(block).into_iter().flat_map(Block::successors))
        };
        let function = |id: Id| module.function(id).or(module.function_of(id));
        Surroundings {
            module,
            kinds: steps.iter().map(|it| it.step.name()).collect(),
            named: named().filter(|&id| module.ty(id).is_none()).collect(),
            near: blocks().chain(blocks().flat_map(neighbours)).collect(),
            loops: blocks().filter_map(|it| loop_of(module, it)).collect(),
            functions: named().filter_map(function).map(Function::id).collect(),
        }
    }

    pub fn shares_kind(&self, other: &Footprint) -> bool {
        self.kinds.contains(other.step.name())
    }

    pub fn shares_id(&self, other: &Footprint) -> bool {
        other.named.iter().any(|id| self.named.contains(id))
    }

    pub fn is_near(&self, other: &Footprint) -> bool {
        other.blocks.iter().any(|block| self.near.contains(block))
    }

    pub fn shares_loop(&self, other: &Footprint) -> bool {
        let mut loops = (other.blocks.iter()).filter_map(|&it| loop_of(self.module, it));
        loops.any(|header| self.loops.contains(&header))
    }

    /// Whether its code uses a result or a block that they name.
    pub fn shares_value(&self, other: &Footprint) -> bool {
        let code = other.defined.iter().filter_map(|&id| self.module.def(id));
        code.flat_map(Instruction::ids)
            .any(|id| self.named.contains(&id) && self.module.block_of(id).is_some())
    }

    /// Whether it names a function that they work in, as a call or a function control does.
    pub fn shares_function_id(&self, other: &Footprint) -> bool {
        other.named.iter().any(|id| self.functions.contains(id))
    }
}

/// The header of the innermost loop that the block is part of.
fn loop_of(module: &Module, block: Id) -> Option<Id> {
    match module.block(block)?.is_loop_header() {
        true => Some(block),
        false => module.cfg(block)?.enclosing_loop(block),
    }
}

/// The entry points, and all that they call.
pub fn called_functions(module: &Module) -> FxHashSet<Id> {
    let functions = module.functions().map(Function::id);
    let mut pending = Vec::from_iter(functions.filter(|&id| module.is_entry_point(id)));
    let mut called = FxHashSet::from_iter(pending.iter().copied());
    while let Some(caller) = pending.pop() {
        let code = module
            .function(caller)
            .into_iter()
            .flat_map(Function::sites);
        let calls = code.filter(|(_, inst)| inst.op == Op::FunctionCall);
        let callees = calls.map(|(_, inst)| inst.id_at(0));
        pending.extend(callees.filter(|&callee| called.insert(callee)));
    }
    called
}
