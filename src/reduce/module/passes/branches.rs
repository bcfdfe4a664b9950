//! Leaves a branch fewer places to go. `OpPhi`s lose the inputs of the edges that go.

use rustc_hash::FxHashSet;

use crate::reduce::module::prelude::*;

pub fn take_one_arm(analysis: &Analysis) -> Vec<Cut> {
    let mut cuts = vec![];
    for block in analysis
        .blocks()
        .filter(|block| block.terminator().op != Op::Branch)
    {
        let (mut arms, mut seen) = (vec![], FxHashSet::default());
        // Going straight to the merge block is another pass's cut.
        for target in block
            .successors()
            .filter(|&target| Some(target) != block.merge_block())
        {
            arms.extend(seen.insert(target).then_some(target));
        }
        for (rank, arm) in arms.into_iter().enumerate() {
            let (id, kept) = (
                block.id(),
                block.merge().filter(|_| block.is_loop_header()).cloned(),
            );
            let take = move |editor: &mut Editor| {
                editor.set_ending(
                    id,
                    kept.clone().into_iter().chain([Instruction::branch(arm)]),
                )
            };
            cuts.push(
                Cut::new(id, take)
                    .about(block.terminator())
                    .detail(rank)
                    .rank(rank)
                    .affecting(block.successors().take(2)),
            );
        }
    }
    cuts
}

/// Drops a case of a switch, or makes it the default in place of the one there is.
pub fn drop_cases(analysis: &Analysis) -> Vec<Cut> {
    let mut cuts = vec![];
    for block in analysis
        .blocks()
        .filter(|block| block.terminator().op == Op::Switch)
    {
        for (case, becomes_default) in
            cases(block.terminator()).flat_map(|case| [(case, false), (case, true)])
        {
            let (header, dropped) = (block.id(), case.to_vec());
            let drop_case = move |editor: &mut Editor| {
                let Some(mut switch) = editor
                    .module
                    .block(header)
                    .map(|block| block.terminator().clone())
                else {
                    return;
                };
                let kept: Vec<Operand> = cases(&switch)
                    .filter(|&case| case != dropped)
                    .flatten()
                    .copied()
                    .collect();
                switch.operands.truncate(2);
                switch.operands.extend(kept);
                dropped
                    .last()
                    .filter(|_| becomes_default)
                    .inspect(|&&target| switch.set(1, target));
                editor.module.set_terminator(header, switch);
                editor.rewire(header);
            };
            let cut = Cut::new(header, drop_case)
                .about(block.terminator())
                .detail((case, becomes_default))
                .rank(becomes_default.into());
            cuts.push(cut.affecting(case.iter().filter_map(|operand| operand.id())));
        }
    }
    cuts
}

/// Each is a number of one or two words, and a label.
pub fn cases(switch: &Instruction) -> impl Iterator<Item = &[Operand]> {
    switch
        .operands
        .get(2..)
        .unwrap_or_default()
        .split_inclusive(|operand| operand.id().is_some())
}
