//! Numbers the ids from one, in the order of their definitions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::reduce::module::prelude::*;

/// `None` if the ids have no gaps, or if we cannot tell which words of some instruction are ids.
pub fn compact_ids(module: &Module) -> Option<Module> {
    let is_decoded = |inst: &Instruction| match inst.op {
        Op::ExtInstImport => {
            !inst.string(0).starts_with("OpenCL.") && inst.string(0) != "DebugInfo"
        }
        op => op.known().is_some(),
    };
    let defined = module
        .instructions()
        .map(|inst| inst.id)
        .filter(|id| id.is_some());
    let numbers: FxHashMap<Id, Id> = defined.zip((1..).map(Id)).collect();
    if numbers.len() + 1 == module.bound() as usize || !module.instructions().all(is_decoded) {
        return None;
    }
    let renumber = |id: Id| numbers.get(&id).copied().unwrap_or(id);
    Some(module.rewrite(|inst| {
        (inst.id, inst.ty) = (renumber(inst.id), renumber(inst.ty));
        inst.map_ids(renumber);
        inst.lines
            .iter_mut()
            .flat_map(Rc::make_mut)
            .for_each(|line| line.map_ids(renumber));
        true
    }))
}
