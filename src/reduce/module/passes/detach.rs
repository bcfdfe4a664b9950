//! Cuts a value loose from what uses it, for a bug that needs some code merely to be there. Later
//! cuts can then remove the users.

use super::{branches, constructs, values};
use crate::reduce::module::prelude::*;

/// Removes a construct or an arm of a branch, but not the condition.
pub fn conditions(analysis: &Analysis) -> Vec<Cut> {
    let collapses = constructs::collapse(analysis)
        .into_iter()
        .map(|cut| cut.detail("collapse").rank(0));
    let arms = branches::take_one_arm(analysis).into_iter().map(|cut| Cut {
        rank: cut.rank + 1,
        ..cut
    });
    keep_operands(analysis, collapses.chain(arms), |block| {
        analysis.module.block(block).map(Block::terminator)
    })
}

/// Replaces a value, but leaves its operands.
pub fn operands(analysis: &Analysis) -> Vec<Cut> {
    let replacements = if analysis.scope.allows_undef() {
        values::to_undef
    } else {
        values::to_constant
    };
    keep_operands(analysis, replacements(analysis).into_iter(), |value| {
        analysis.module.def(value)
    })
}

fn keep_operands<'m>(
    analysis: &Analysis,
    cuts: impl Iterator<Item = Cut>,
    user: impl Fn(Id) -> Option<&'m Instruction>,
) -> Vec<Cut> {
    let gentler = |cut: Cut| {
        let dependants = analysis.dependants(user(cut.subject)?);
        (!dependants.is_empty()).then(|| cut.keeping(dependants))
    };
    cuts.filter_map(gentler).collect()
}
