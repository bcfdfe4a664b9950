//! The same result by other operations.

use super::prelude::*;

passes![
    add_bit_instruction_synonym: 1,
    expand_vector_reduction: 2,
    invert_comparison_operator: 3,
    replace_add_sub_mul_with_carrying_extended: 3,
    replace_linear_algebra_instruction: 2,
    swap_commutable_operands: 3,
];

fn add_bit_instruction_synonym(r: &mut Recorder) -> Option<()> {
    let (_, inst) = r.instruction_of(&[Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor, Op::Not])?;
    // Vulkan has bit fields only in 32-bit integers.
    only_if(r.module().ty(inst.ty)?.width() == Some(32) && r.cx.can_have_synonym(inst.id))?;
    only_if(inst.ids().all(|operand| !r.cx.is_irrelevant(operand)))?;
    for offset in 0..32 {
        r.number(UINT, offset)?;
    }
    r.propose_with_ids(|fresh_ids| TransformationAddBitInstructionSynonym {
        instruction_result_id: inst.id.0,
        fresh_ids,
    })
}

fn expand_vector_reduction(r: &mut Recorder) -> Option<()> {
    let (_, inst) = r.instruction_of(&[Op::Any, Op::All])?;
    r.propose_with_ids(|fresh_ids| TransformationExpandVectorReduction {
        instruction_result_id: inst.id.0,
        fresh_ids,
    })
}

fn invert_comparison_operator(r: &mut Recorder) -> Option<()> {
    let (_, inst) =
        r.instruction(|inst| (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&inst.op))?;
    r.propose(TransformationInvertComparisonOperator {
        operator_id: inst.id.0,
        fresh_id: r.fresh(),
    })
}

fn replace_add_sub_mul_with_carrying_extended(r: &mut Recorder) -> Option<()> {
    let (_, inst) = r.instruction_of(&[Op::IAdd, Op::ISub, Op::IMul])?;
    // Drivers need not have the double-width forms of other sizes.
    only_if(r.module().lanes(inst.ty)?.0.width() == Some(32))?;
    r.first_struct_type(&[inst.ty; 2])?;
    r.propose(TransformationReplaceAddSubMulWithCarryingExtended {
        struct_fresh_id: r.fresh(),
        result_id: inst.id.0,
    })
}

fn replace_linear_algebra_instruction(r: &mut Recorder) -> Option<()> {
    let (site, inst) = r.instruction(|inst| {
        inst.op == Op::Transpose || (Op::VectorTimesScalar..=Op::Dot).contains(&inst.op)
    })?;
    only_if(r.survives_copying(&[&inst]))?;
    let instruction_descriptor = r.at(site);
    r.propose_with_ids(|fresh_ids| TransformationReplaceLinearAlgebraInstruction {
        fresh_ids,
        instruction_descriptor,
    })
}

fn swap_commutable_operands(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction(|inst| (Op::IAdd..=Op::BitwiseAnd).contains(&inst.op))?;
    r.propose(TransformationSwapCommutableOperands {
        instruction_descriptor: r.at(site),
    })
}
