//! Hints and decorations.

use spirv::{FunctionControl, LoopControl, MemoryAccess};

use super::prelude::*;

passes![
    add_no_contraction_decoration: 1,
    add_relaxed_decoration: 1,
    adjust_branch_weights: 2,
    set_function_control: 1,
    set_loop_control: 2,
    set_memory_operands_mask: 2,
    set_selection_control: 2,
];

fn is_arithmetic(inst: &Instruction) -> bool {
    (Op::SNegate..=Op::Dot).contains(&inst.op)
}

fn add_no_contraction_decoration(r: &mut Recorder) -> Option<()> {
    r.propose(TransformationAddNoContractionDecoration {
        result_id: r.instruction(is_arithmetic)?.1.id.0,
    })
}

fn add_relaxed_decoration(r: &mut Recorder) -> Option<()> {
    let (_, inst) = r.instruction(|inst| is_arithmetic(inst) && r.cx.is_irrelevant(inst.id))?;
    only_if(r.module().lanes(inst.ty)?.0.width() == Some(32))?;
    r.propose(TransformationAddRelaxedDecoration {
        result_id: inst.id.0,
    })
}

fn adjust_branch_weights(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction_of(&[Op::BranchConditional])?;
    // Their sum must be positive, and fit in a word.
    let [first, second] = [(); 2].map(|()| r.rng.below(1 << r.rng.below(32)));
    only_if(first + second > 0)?;
    r.propose(TransformationAdjustBranchWeights {
        instruction_descriptor: r.at(site),
        branch_weights: Some(UInt32Pair { first, second }),
    })
}

fn set_function_control(r: &mut Recorder) -> Option<()> {
    let function = r.function(|_| true)?;
    let controls = [
        FunctionControl::NONE,
        FunctionControl::INLINE,
        FunctionControl::DONT_INLINE,
    ];
    let function_control = r.rng.pick(
        controls
            .map(|it| it.bits())
            .into_iter()
            .filter(|&it| it != function.def.word(0)),
    )?;
    r.propose(TransformationSetFunctionControl {
        function_id: function.id().0,
        function_control,
    })
}

fn set_loop_control(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction_of(&[Op::LoopMerge])?;
    let mut control = r.rng.pick([
        LoopControl::NONE,
        LoopControl::UNROLL,
        LoopControl::DONT_UNROLL,
    ])?;
    let [peel_count, partial_count] =
        [LoopControl::PEEL_COUNT, LoopControl::PARTIAL_COUNT].map(|bit| {
            control.set(bit, r.rng.percent(25));
            if control.contains(bit) {
                r.rng.between(1, 8)
            } else {
                0
            }
        });
    r.propose(TransformationSetLoopControl {
        block_id: site.block.0,
        loop_control: control.bits(),
        peel_count,
        partial_count,
    })
}

fn set_memory_operands_mask(r: &mut Recorder) -> Option<()> {
    let (site, access) = r.instruction_of(&[Op::Load, Op::Store, Op::CopyMemory])?;
    let added = r
        .rng
        .pick([MemoryAccess::VOLATILE, MemoryAccess::NONTEMPORAL])?;
    let first_mask = access.word(if access.op == Op::Load { 1 } else { 2 });
    let is_second = access.op == Op::CopyMemory && r.rng.coin();
    r.propose(TransformationSetMemoryOperandsMask {
        memory_access_instruction: r.at(site),
        memory_operands_mask: if is_second { 0 } else { first_mask } ^ added.bits(),
        memory_operands_mask_index: is_second.into(),
    })
}

fn set_selection_control(r: &mut Recorder) -> Option<()> {
    let (site, merge) = r.instruction_of(&[Op::SelectionMerge])?;
    let selection_control = r
        .rng
        .pick((0..3).filter(|&control| control != merge.word(1)))?;
    r.propose(TransformationSetSelectionControl {
        block_id: site.block.0,
        selection_control,
    })
}
