//! Numbers the ids from one, in the order of their definitions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::reduce::module::prelude::*;

/// `None` if the ids have no gaps and the bound is right, or if we cannot tell which words of some instruction are ids.
pub fn compact_ids(module: &Module) -> Option<Module> {
    let (mut numbers, mut is_decoded) = (FxHashMap::default(), true);
    module.for_each_written(|inst| {
        is_decoded &= module.is_decoded(inst);
        let next = Id(numbers.len() as u32 + 1);
        if inst.id.is_some() {
            numbers.entry(inst.id).or_insert(next);
        }
    });
    // An id that nothing defines must not take the number of another.
    module.for_each_written(|inst| is_decoded &= inst.ids().all(|id| numbers.contains_key(&id)));
    if numbers.len() + 1 == module.written_bound() as usize || !is_decoded {
        return None;
    }
    let renumber = |id: Id| numbers.get(&id).copied().unwrap_or(id);
    let renumber_in = |inst: &mut Instruction| {
        (inst.id, inst.ty) = (renumber(inst.id), renumber(inst.ty));
        inst.map_ids(renumber);
    };
    let renumbered = module.rewrite(|inst| {
        renumber_in(inst);
        inst.lines
            .iter_mut()
            .flat_map(Rc::make_mut)
            .for_each(renumber_in);
        true
    });
    Some(renumbered.with_true_bound())
}
