//! Removes what nothing uses, with all that only it uses.

use crate::reduce::prelude::*;

fn removals(survey: &Survey, ids: impl Iterator<Item = Id>) -> Vec<Cut> {
    let removal = |id: Id| {
        Cut::new(id, move |draft| {
            draft.spared.remove(&id);
            if draft.module.block(id).is_some() {
                draft.rewire(id);
            }
        })
    };
    ids.filter(|id| survey.unused.contains(id))
        .map(removal)
        .collect()
}

/// Types, constants, variables, strings and imports. An interface list is no use of a variable.
pub fn globals(survey: &Survey) -> Vec<Cut> {
    removals(
        survey,
        Section::ALL
            .into_iter()
            .flat_map(|it| survey.module.section(it))
            .map(|inst| inst.id),
    )
}

pub fn functions(survey: &Survey) -> Vec<Cut> {
    removals(survey, survey.functions().map(Function::id))
}

pub fn blocks(survey: &Survey) -> Vec<Cut> {
    removals(survey, survey.blocks().map(Block::id))
}

pub fn values(survey: &Survey) -> Vec<Cut> {
    removals(survey, survey.sites().map(|(_, inst)| inst.id))
}
