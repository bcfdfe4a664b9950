//! Removes mentions of ids that nothing defines, which only an invalid module has.

use crate::reduce::module::liveness::describes_target;
use crate::reduce::module::prelude::*;

pub fn remove(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    // An instruction that we cannot decode may define any id.
    if module.instructions().any(|inst| inst.op.known().is_none()) {
        return vec![];
    }
    let is_missing = |id: Id| module.def(id).is_none();
    let annotations = module.section(Section::Annotations).iter();
    let mut cuts: Vec<Cut> = annotations
        .filter(|inst| describes_target(inst) && is_missing(inst.id_at(0)))
        .map(Cut::dropping)
        .collect();
    for entry in module.section(Section::EntryPoints) {
        for missing in entry.ids().skip(1).filter(|&id| is_missing(id)) {
            let mut shorter = entry.clone();
            shorter
                .operands
                .retain(|operand| operand.id() != Some(missing));
            cuts.push(Cut::replacing(entry, shorter));
        }
    }
    cuts
}
