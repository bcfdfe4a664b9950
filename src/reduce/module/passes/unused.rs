//! Removes what nothing uses, with all that only it uses.

use crate::reduce::module::prelude::*;

fn removals(analysis: &Analysis, ids: impl Iterator<Item = Id>) -> Vec<Cut> {
    let removal = |id: Id| {
        Cut::new(id, move |editor| {
            editor.kept.remove(&id);
            if editor.module.block(id).is_some() {
                editor.rewire(id);
            }
        })
    };
    ids.filter(|id| analysis.unused.contains(id))
        .map(removal)
        .collect()
}

/// Types, constants, variables, strings and imports. An interface list is no use of a variable.
pub fn globals(analysis: &Analysis) -> Vec<Cut> {
    removals(
        analysis,
        Section::ALL
            .into_iter()
            .flat_map(|it| analysis.module.section(it))
            .map(|inst| inst.id),
    )
}

pub fn functions(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, analysis.functions().map(Function::id))
}

pub fn blocks(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, analysis.blocks().map(Block::id))
}

pub fn values(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, analysis.sites().map(|(_, inst)| inst.id))
}
