//! Cuts a value loose from what uses it, for a bug that needs some code merely to be there. Later
//! cuts can then remove the users.

use super::{branches, constructs, values};
use crate::reduce::prelude::*;

/// Removes a construct or an arm of a branch, but not the condition.
pub fn conditions(survey: &Survey) -> Vec<Cut> {
    let collapses = constructs::collapse(survey)
        .into_iter()
        .map(|cut| cut.detail("collapse").rank(0));
    let arms = branches::take_one_arm(survey).into_iter().map(|cut| Cut {
        rank: cut.rank + 1,
        ..cut
    });
    spare(survey, collapses.chain(arms), |block| {
        survey.module.block(block).map(Block::terminator)
    })
}

/// Replaces a value, but leaves its operands.
pub fn operands(survey: &Survey) -> Vec<Cut> {
    let replacements = if survey.scope.allows_undef() {
        values::to_undef
    } else {
        values::to_constant
    };
    spare(survey, replacements(survey).into_iter(), |value| {
        survey.module.def(value)
    })
}

fn spare<'m>(
    survey: &Survey,
    cuts: impl Iterator<Item = Cut>,
    user: impl Fn(Id) -> Option<&'m Instruction>,
) -> Vec<Cut> {
    let gentler = |cut: Cut| {
        let dependants = survey.dependants(user(cut.subject)?);
        (!dependants.is_empty()).then(|| cut.sparing(dependants))
    };
    cuts.filter_map(gentler).collect()
}
