//! Forwards a store to a load that must read what it stored.

use rustc_hash::FxHashMap;

use super::variables::{is_local, root};
use crate::reduce::module::interface::storage_class;
use crate::reduce::module::liveness::has_effect;
use crate::reduce::module::prelude::*;

pub fn stores(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let is_unshared = |pointer: Id| {
        let variable = root(module, pointer);
        is_local(module, variable)
            || module.def(variable).and_then(storage_class) == Some(StorageClass::Output)
    };
    let mut cuts = vec![];
    for block in analysis.blocks() {
        // What each pointer holds at this place in the block.
        let mut held: FxHashMap<Id, Id> = FxHashMap::default();
        for (site, inst) in block.sites() {
            let pointer = inst.id_at(0);
            match inst.op {
                Op::Store if is_unshared(pointer) => {
                    held.retain(|&other, _| root(module, other) != root(module, pointer));
                    held.insert(pointer, inst.id_at(1));
                }
                Op::Load if is_unshared(pointer) => {
                    match held
                        .get(&pointer)
                        .copied()
                        .or_else(|| only_value(analysis, pointer, site))
                    {
                        Some(value) => {
                            let load = inst.id;
                            cuts.push(
                                Cut::new(load, move |editor| editor.replace(load, value))
                                    .detail(value),
                            );
                        }
                        None => _ = held.insert(pointer, inst.id),
                    }
                }
                _ if has_effect(module, inst) => held.clear(),
                _ => {}
            }
        }
    }
    cuts
}

/// What a load at `site` reads from a variable that gets a value only once, before that load.
fn only_value(analysis: &Analysis, variable: Id, site: Site) -> Option<Id> {
    let module = analysis.module;
    let definition = module.def(variable).filter(|it| it.op == Op::Variable)?;
    let mut writers = analysis
        .users(variable)
        .iter()
        .filter(|user| user.op != Op::Load);
    match (writers.next(), writers.next()) {
        (None, _) => definition.ids().next(),
        (Some(&store), None) if store.op == Op::Store => {
            let mut code = module.function_of(site.block)?.sites();
            let (place, _) = code.find(|&(_, inst)| std::ptr::eq(inst, store))?;
            module.site_dominates(place, site).then(|| store.id_at(1))
        }
        _ => None,
    }
}
