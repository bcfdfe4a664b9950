//! Joins blocks, and skips those that only lead on.

use crate::reduce::module::join::plain_predecessor;
use crate::reduce::module::prelude::*;
use crate::transform::BlockMerge;

pub fn merge(analysis: &Analysis) -> Vec<Cut> {
    let merge = |block: Id| {
        if plain_predecessor(analysis.module, block).is_some() {
            return Some(Cut::new(block, move |editor| {
                _ = editor.joined.insert(block)
            }));
        }
        BlockMerge::plan(analysis.module, block).ok()?;
        Some(Cut::new(block, move |editor| join(editor, block)))
    };
    analysis.blocks().map(Block::id).filter_map(merge).collect()
}

/// Joins a block to its predecessor, if it can be.
fn join(editor: &mut Editor, block: Id) {
    if let Ok(merge) = BlockMerge::plan(&editor.module, block) {
        // Otherwise these would pass to the values that take their place.
        let phis = editor
            .module
            .block(block)
            .into_iter()
            .flat_map(Block::phis)
            .map(|phi| phi.id);
        phis.collect::<Vec<_>>()
            .into_iter()
            .for_each(|phi| editor.module.strip(phi));
        merge.apply(&mut editor.module);
    }
}

/// Sends the predecessors of a block that only branches on to its target.
pub fn bypass(analysis: &Analysis) -> Vec<Cut> {
    let is_detour = |block: &&Block| {
        let has_role = analysis
            .module
            .cfg(block.id())
            .is_none_or(|cfg| cfg.is_merge_or_continue(block.id()));
        block.starts_with(Op::Branch) && !has_role
    };
    analysis
        .blocks()
        .filter(is_detour)
        .map(Block::id)
        .map(|block| Cut::new(block, move |editor| _ = skip(editor, block)))
        .collect()
}

/// Moves the code of the block before a loop into the loop's header, and skips the block.
pub fn sink_into_loops(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let sinking = |block: &Block| {
        let (id, header) = (block.id(), block.successors().next()?);
        let cfg = module.cfg(id)?;
        let can_sink = block.terminator().op == Op::Branch
            && block.body.len() > 1
            && block.merge().is_none()
            && block.phis().is_empty()
            && cfg.predecessors(id).len() > 0
            && !cfg.is_merge_or_continue(id)
            && module.block(header)?.is_loop_header()
            && module.dominates(id, header);
        can_sink.then(|| Cut::new(id, move |editor| _ = sink(editor, id, header)))
    };
    analysis.blocks().filter_map(sinking).collect()
}

fn sink(editor: &mut Editor, block: Id, header: Id) -> Option<()> {
    let module = &mut editor.module;
    let code = module.edit_block(block, |body| Vec::from_iter(body.drain(..body.len() - 1)))?;
    let header = module.block(header)?;
    module.insert(header.site(header.phis().len()), code);
    skip(editor, block)
}

fn skip(editor: &mut Editor, block: Id) -> Option<()> {
    let target = editor.module.block(block)?.successors().next()?;
    let predecessors = editor.module.cfg(block)?.distinct_predecessors(block);
    for &from in &predecessors {
        let source = editor.module.block(from)?;
        let (site, is_new_edge) = (source.terminator_site(), !source.branches_to(target));
        editor
            .module
            .edit(site, |branch| branch.replace_uses(block, target));
        if is_new_edge {
            editor.module.redirect_phis(target, block, from);
        }
    }
    editor.rewire(block);
    Some(())
}
