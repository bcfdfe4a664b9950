//! Blocks, and the edges between them.

use super::prelude::*;

passes![
    add_dead_block: 6,
    add_dead_break: 6,
    add_dead_continue: 6,
    add_loop_preheader: 2,
    merge_blocks: 4,
    move_block_down: 3,
    permute_phi_operands: 2,
    replace_branch_from_dead_block_with_exit: 3,
    split_block: 4,
    swap_conditional_branch_operands: 3,
];

/// Either truth value, once it has a constant.
fn condition(r: &mut Recorder) -> Option<bool> {
    let value = r.rng.coin();
    r.boolean(value).map(|_| value)
}

/// What a new edge brings to the `OpPhi`s of `to`.
///
/// SPIR-V 1.6 forbids a branch with one label for both arms, which the step would make if the edge
/// were there already, as it may be in a subsequence. Such a step is refused if it brings any value,
/// and spare ones are otherwise ignored. So from 1.6 on there is always at least one.
fn phi_values(r: &mut Recorder, from: Id, to: Id) -> Option<Vec<u32>> {
    let (from, to) = (r.module().block(from)?, r.module().block(to)?);
    if r.module().version() >= (1, 6) && to.phis().is_empty() {
        return Some(vec![to.id().0]);
    }
    let phis = if from.branches_to(to.id()) {
        &[]
    } else {
        to.phis()
    };
    let (site, types): (_, Vec<Id>) = (from.ending(), phis.iter().map(|phi| phi.ty).collect());
    types
        .into_iter()
        .map(|ty| Some(r.filler(site, ty)?.0))
        .collect()
}

fn add_dead_block(r: &mut Recorder) -> Option<()> {
    let (block, condition_value) = (r.branching_block()?, condition(r)?);
    r.propose(TransformationAddDeadBlock {
        fresh_id: r.fresh(),
        existing_block: block.0,
        condition_value,
    })
}

fn add_dead_break(r: &mut Recorder) -> Option<()> {
    let from = r.branching_block()?;
    let cfg = r.module().cfg(from)?;
    let merges = [
        r.module().block(from)?.merge_block(),
        cfg.enclosing_merge(from),
        cfg.enclosing_loop_merge(from),
    ];
    let to = r.rng.pick(merges.into_iter().flatten())?;
    let (break_condition_value, phi_id) = (condition(r)?, phi_values(r, from, to)?);
    r.propose(TransformationAddDeadBreak {
        from_block: from.0,
        to_block: to.0,
        break_condition_value,
        phi_id,
    })
}

fn add_dead_continue(r: &mut Recorder) -> Option<()> {
    let from = r.branching_block()?;
    let to = r
        .module()
        .block(from)?
        .continue_target()
        .or(r.module().cfg(from)?.enclosing_continue_target(from))?;
    let (continue_condition_value, phi_id) = (condition(r)?, phi_values(r, from, to)?);
    r.propose(TransformationAddDeadContinue {
        from_block: from.0,
        continue_condition_value,
        phi_id,
    })
}

fn add_loop_preheader(r: &mut Recorder) -> Option<()> {
    r.add_preheader(r.block(Block::is_loop_header)?.id())
        .map(drop)
}

fn merge_blocks(r: &mut Recorder) -> Option<()> {
    let (_, branch) = r.instruction_of(&[Op::Branch])?;
    // Names and decorations pass to what replaces an `OpPhi`, which may not be allowed them.
    let phis = r.module().block(branch.id_at(0))?.phis();
    only_if(phis.iter().all(|phi| !r.module().is_decorated(phi.id)))?;
    r.propose(TransformationMergeBlocks {
        block_id: branch.id_at(0).0,
    })
}

fn move_block_down(r: &mut Recorder) -> Option<()> {
    r.propose(TransformationMoveBlockDown {
        block_id: r.block(|_| true)?.id().0,
    })
}

fn permute_phi_operands(r: &mut Recorder) -> Option<()> {
    let (_, phi) = r.instruction_of(&[Op::Phi])?;
    let permutation = r.rng.permutation(phi.phi_inputs().count());
    only_if(!permutation.is_sorted())?;
    r.propose(TransformationPermutePhiOperands {
        result_id: phi.id.0,
        permutation,
    })
}

fn replace_branch_from_dead_block_with_exit(r: &mut Recorder) -> Option<()> {
    let site = r
        .block(|block| r.cx.facts.is_dead(block.id()) && block.terminator().op == Op::Branch)?
        .ending();
    let (result, successor) = (
        r.module().function_of(site.block)?.def.ty,
        r.module()[site].id_at(0),
    );
    let (op, value) = match r
        .rng
        .pick([Op::Return, Op::Return, Op::Kill, Op::Unreachable])?
    {
        Op::Return if r.module().ty(result)? != Type::Void => {
            (Op::ReturnValue, r.filler(site, result)?)
        }
        op => (op, Id::NONE),
    };
    r.propose(TransformationReplaceBranchFromDeadBlockWithExit {
        block_id: site.block.0,
        opcode: op.0,
        return_value_id: value.0,
    })?;
    // Its other predecessor may be a back edge, and validators disagree about unreachable loops.
    only_if(r.module().is_reachable(successor))
}

fn split_block(r: &mut Recorder) -> Option<()> {
    r.split(r.site()?).map(drop)
}

fn swap_conditional_branch_operands(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction_of(&[Op::BranchConditional])?;
    r.propose(TransformationSwapConditionalBranchOperands {
        instruction_descriptor: r.at(site),
        fresh_id: r.fresh(),
    })
}
