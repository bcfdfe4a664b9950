//! Joins blocks, and skips empty ones.

use crate::reduce::prelude::*;
use crate::transform::BlockMerge;

pub fn merge(survey: &Survey) -> Vec<Cut> {
    let joinable = survey
        .blocks()
        .map(Block::id)
        .filter(|&block| BlockMerge::plan(survey.module, block).is_ok());
    joinable
        .map(|block| Cut::new(block, move |draft| join(draft, block)))
        .collect()
}

/// Joins a block to its predecessor, if it can be.
pub fn join(draft: &mut Draft, block: Id) {
    if let Ok(merge) = BlockMerge::plan(&draft.module, block) {
        // Otherwise these would pass to the values that take their place.
        let phis = draft
            .module
            .block(block)
            .into_iter()
            .flat_map(Block::phis)
            .map(|phi| phi.id);
        phis.collect::<Vec<_>>()
            .into_iter()
            .for_each(|phi| draft.module.strip(phi));
        merge.apply(&mut draft.module);
    }
}

/// Sends the predecessors of a block that only branches on to its target.
pub fn bypass(survey: &Survey) -> Vec<Cut> {
    let is_detour = |block: &&Block| {
        let has_role = survey
            .module
            .cfg(block.id())
            .is_none_or(|cfg| cfg.is_merge_or_continue(block.id()));
        block.starts_with(Op::Branch) && !has_role
    };
    survey
        .blocks()
        .filter(is_detour)
        .map(Block::id)
        .map(|block| Cut::new(block, move |draft| _ = skip(draft, block)))
        .collect()
}

fn skip(draft: &mut Draft, block: Id) -> Option<()> {
    let target = draft.module.block(block)?.successors().next()?;
    let predecessors = draft.module.cfg(block)?.distinct_predecessors(block);
    for &from in &predecessors {
        let source = draft.module.block(from)?;
        let (site, is_new_edge) = (source.terminator_site(), !source.branches_to(target));
        draft
            .module
            .edit(site, |branch| branch.replace_uses(block, target));
        if is_new_edge {
            draft.module.redirect_phis(target, block, from);
        }
    }
    draft.rewire(block);
    Some(())
}
