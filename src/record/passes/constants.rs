//! New constants, and hiding those that there are.

use super::prelude::*;
use crate::facts::{Uniform, uniform_variables};

passes![
    add_global_undef: 1,
    add_spec_constant_op: 1,
    record_synonymous_constants: 3,
    replace_boolean_constant_with_constant_binary: 8,
    replace_constant_with_uniform: 10,
];

fn add_global_undef(r: &mut Recorder) -> Option<()> {
    r.propose(TransformationAddGlobalUndef {
        fresh_id: r.fresh(),
        type_id: r.any_plain_type()?.0,
    })
}

fn add_spec_constant_op(r: &mut Recorder) -> Option<()> {
    let int = r.rng.pick([INT, UINT])?;
    let operands = [
        r.number(int, r.rng.below(8))?,
        r.number(int, r.rng.below(8))?,
    ];
    let type_id = r.ty(int)?.0;
    r.propose(TransformationAddSpecConstantOp {
        fresh_id: r.fresh(),
        type_id,
        opcode: r
            .rng
            .pick([Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseXor])?
            .0,
        operand: operands
            .map(|id| InstructionOperand {
                operand_type: 1,
                operand_data: vec![id.0],
            })
            .to_vec(),
    })
}

/// Pairs a zero with a null constant, or an integer with its twin of the other signedness.
fn record_synonymous_constants(r: &mut Recorder) -> Option<()> {
    let used = r.use_of(|id| {
        matches!(
            r.module().op(id),
            Some(Op::Constant | Op::ConstantFalse | Op::ConstantComposite)
        )
    })?;
    let constant = r.module().def(used.id)?.clone();
    only_if(is_plain(r.module(), constant.ty))?;
    let twin = match r.module().ty(constant.ty)? {
        Type::Int {
            width: width @ 32..,
            signed,
        } if r.rng.coin() => {
            let ty = r.ty(Type::Int {
                width,
                signed: !signed,
            })?;
            r.scalar(ty, &constant.words().collect::<Vec<_>>())?
        }
        _ => {
            let null = r
                .module()
                .constants(Op::ConstantNull, constant.ty, &[])
                .next();
            null.or_else(|| {
                r.define(|fresh_id| TransformationAddConstantNull {
                    fresh_id,
                    type_id: constant.ty.0,
                })
            })?
        }
    };
    only_if(!r.cx.facts.are_synonyms(constant.id, twin))?;
    r.propose(TransformationRecordSynonymousConstants {
        constant1_id: constant.id.0,
        constant2_id: twin.0,
    })
}

/// Compares the values of uniforms where it can, so that they can then be hidden in turn.
fn replace_boolean_constant_with_constant_binary(r: &mut Recorder) -> Option<()> {
    let used = r.use_of(|id| {
        matches!(
            r.module().op(id),
            Some(Op::ConstantTrue | Op::ConstantFalse)
        )
    })?;
    only_if(hazards::may_vary(r.module(), used))?;
    let (left, right) = match r.rng.pick(&r.uniforms).cloned() {
        Some(first) => {
            let second = r
                .rng
                .pick(r.uniforms.iter().filter(|it| it.ty == first.ty))?
                .clone();
            (
                r.scalar(first.ty, &first.words)?,
                r.scalar(second.ty, &second.words)?,
            )
        }
        None => (
            r.number(INT, r.rng.below(8))?,
            r.number(INT, r.rng.below(8))?,
        ),
    };
    let comparisons = Op::UGreaterThan.0..=Op::FUnordGreaterThanEqual.0;
    let (order, fresh) = (r.rng.permutation(comparisons.clone().count()), r.fresh());
    order.into_iter().find_map(|offset| {
        r.propose(TransformationReplaceBooleanConstantWithConstantBinary {
            id_use_descriptor: r.at_use(used),
            lhs_id: left.0,
            rhs_id: right.0,
            opcode: comparisons.start() + offset,
            fresh_id_for_binary_operation: fresh,
        })
    })
}

fn replace_constant_with_uniform(r: &mut Recorder) -> Option<()> {
    let module = r.module();
    let holds = |uniform: &Uniform, id| {
        let constant = module
            .def(id)
            .filter(|def| def.op == Op::Constant && def.ty == uniform.ty);
        constant.is_some_and(|def| def.words().eq(uniform.words.iter().copied()))
    };
    let used = r.use_of(|id| {
        module.op(id) == Some(Op::Constant) && r.uniforms.iter().any(|it| holds(it, id))
    })?;
    let uniform = r
        .rng
        .pick(r.uniforms.iter().filter(|it| holds(it, used.id)))?
        .clone();
    let is_listed =
        uniform_variables(module, &uniform.element).all(|it| hazards::is_listed(module, it));
    only_if(is_listed && hazards::may_vary(module, used))?;
    r.pointer_type(StorageClass::Uniform, uniform.ty)?;
    for &index in &uniform.element.index {
        r.number(INT, index)?;
    }
    r.propose(TransformationReplaceConstantWithUniform {
        id_use_descriptor: r.at_use(used),
        uniform_descriptor: Some(uniform.element),
        fresh_id_for_access_chain: r.fresh(),
        fresh_id_for_load: r.fresh(),
    })
}
