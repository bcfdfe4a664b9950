//! Fixes a branch that only ever went one way. The blocks that never ran go with its other arms.

use crate::reduce::module::prelude::*;

pub fn fix(analysis: &Analysis) -> Vec<Cut> {
    let fixed = |block: &Block| {
        let &[arm] = analysis.trace?.taken(block.id()) else {
            return None;
        };
        let is_still_loop = block.is_loop_header() && block.merge_block() != Some(arm);
        let (id, merge) = (block.id(), block.merge().filter(|_| is_still_loop).cloned());
        let take = move |editor: &mut Editor| {
            editor.set_ending(
                id,
                merge.clone().into_iter().chain([Instruction::branch(arm)]),
            )
        };
        Some(
            Cut::new(id, take)
                .about(block.terminator())
                .detail(arm)
                .affecting(block.successors().take(2)),
        )
    };
    let choices = analysis
        .blocks()
        .filter(|block| block.terminator().op != Op::Branch);
    choices.filter_map(fixed).collect()
}
