//! Removes whole selections and loops, and merge instructions that nothing needs.

use rustc_hash::FxHashMap;

use crate::reduce::module::prelude::*;

/// Makes a header go straight to its merge block, outermost first.
pub fn collapse(analysis: &Analysis) -> Vec<Cut> {
    let mut cuts = vec![];
    for function in analysis.functions() {
        let cfg = function.cfg();
        let around = |block: Id| {
            std::iter::successors(cfg.enclosing_header(block), |&inner| {
                cfg.enclosing_header(inner)
            })
        };
        let mut contents: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
        for block in function.blocks().map(Block::id) {
            around(block).for_each(|header| contents.entry(header).or_default().push(block));
        }
        for (header, declaration) in function
            .blocks()
            .filter_map(|block| Some((block.id(), block.merge()?)))
        {
            let merge = declaration.id_at(0);
            let cut = Cut::new(header, move |editor| {
                editor.set_ending(header, [Instruction::branch(merge)])
            });
            cuts.push(
                cut.about(declaration)
                    .rank(around(header).count())
                    .affecting(contents.remove(&header).unwrap_or_default()),
            );
        }
    }
    cuts
}

/// Removes a selection's arms, but still branches on its condition, which an optimiser must then
/// compute. SPIR-V 1.6 forbids such a branch.
pub fn to_idle_branches(analysis: &Analysis) -> Vec<Cut> {
    let idle = |block: &Block| {
        let (header, merge) = (block.id(), block.merge_block()?);
        let condition = block.terminator().id_at(0);
        let branch = Instruction::effect(Op::BranchConditional, [condition, merge, merge]);
        let cut = Cut::new(header, move |editor| {
            editor.set_ending(header, [branch.clone()])
        });
        (!analysis.dependants(block.terminator()).is_empty()).then(|| cut.about(block.terminator()))
    };
    let blocks = analysis
        .blocks()
        .filter(|_| analysis.module.version() < (1, 6));
    blocks
        .filter(|block| block.is_selection_header() && block.terminator().op != Op::Switch)
        .filter_map(idle)
        .collect()
}

/// An `OpSelectionMerge` can go if all arms but one break or continue.
pub fn drop_selection_merges(analysis: &Analysis) -> Vec<Cut> {
    let headers = analysis
        .blocks()
        .filter(|block| block.is_selection_header() && block.terminator().op != Op::Switch);
    let removal = |block: &Block| {
        let (header, branch) = (block.id(), block.terminator().clone());
        Cut::new(header, move |editor| {
            editor.set_ending(header, [branch.clone()])
        })
        .about(block.terminator())
    };
    headers.map(removal).collect()
}
