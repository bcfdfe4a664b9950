//! Types in arithmetic, comparisons, conversions and image reads.

use super::typing::{Lanes, Typing};
use crate::spirv::Op;

pub fn types_agree(it: &Typing) -> Option<bool> {
    let (op, result) = (it.inst.op, it.inst.ty);
    let among = |first, last| (first..=last).contains(&op);
    let operand = |index: usize| it.operands.get(index).copied().unwrap_or_default();
    let (first, second) = (operand(0), operand(1));
    let ints_like = |lanes: Lanes| it.operands.iter().all(|&ty| it.int(ty) == Some(lanes));
    let resized = |to: Lanes, from: Lanes| to.count == from.count && to.width != from.width;
    Some(match op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            it.float(result).is_some() && it.operands_are(result)
        }
        Op::UDiv | Op::UMod => it.unsigned(result).is_some() && it.operands_are(result),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => {
            ints_like(it.int(result)?)
        }
        _ if among(Op::VectorTimesScalar, Op::Dot) => product_agrees(it)?,
        _ if among(Op::IAddCarry, Op::SMulExtended) => {
            let (low, high) = it.pair(result)?;
            let lanes = if op == Op::SMulExtended {
                it.int(low)
            } else {
                it.unsigned(low)
            };
            lanes.is_some() && low == high && it.operands_are(low)
        }
        _ if among(Op::DPdx, Op::FwidthCoarse) => it.float(result)?.width <= 32 && first == result,

        _ if among(Op::ShiftRightLogical, Op::ShiftLeftLogical) => {
            it.int(result)? == it.int(first)? && it.int(result)?.count == it.int(second)?.count
        }
        _ if among(Op::BitwiseOr, Op::Not) => ints_like(it.int(result)?),
        _ if among(Op::BitFieldInsert, Op::BitReverse) => {
            let (bases, field) = it
                .operands
                .split_at_checked(1 + usize::from(op == Op::BitFieldInsert))?;
            it.int(result).is_some()
                && bases.iter().all(|&ty| ty == result)
                && field.iter().all(|&ty| it.is_int_scalar(ty))
        }
        Op::BitCount => it.int(result)?.count == it.int(first)?.count,

        Op::Any | Op::All => it.boolean(result).is_some() && it.vector(first)?.0 == result,
        _ if among(Op::IsNan, Op::Unordered)
            || among(Op::FOrdEqual, Op::FUnordGreaterThanEqual) =>
        {
            it.boolean(result)?.count == it.float(first)?.count && it.operands_are(first)
        }
        _ if among(Op::LogicalEqual, Op::LogicalNot) => {
            it.boolean(result).is_some() && it.operands_are(result)
        }
        _ if among(Op::IEqual, Op::SLessThanEqual) => {
            it.boolean(result)?.count == it.int(first)?.count && ints_like(it.int(first)?)
        }

        Op::ConvertFToU => it.unsigned(result)?.count == it.float(first)?.count,
        Op::ConvertFToS => it.int(result)?.count == it.float(first)?.count,
        Op::ConvertSToF | Op::ConvertUToF => it.float(result)?.count == it.int(first)?.count,
        Op::UConvert => resized(it.unsigned(result)?, it.int(first)?),
        Op::SConvert => resized(it.int(result)?, it.int(first)?),
        Op::FConvert => resized(it.float(result)?, it.float(first)?),
        Op::QuantizeToF16 => it.float(result)?.width == 32 && first == result,
        Op::Bitcast => {
            let bits = |ty| {
                it.number(ty)
                    .map(|lanes| u64::from(lanes.width) * u64::from(lanes.count))
            };
            [result, first]
                .iter()
                .any(|&ty| it.module.pointee(ty).is_some())
                || bits(result)? == bits(first)?
        }

        _ if among(
            Op::ImageSampleImplicitLod,
            Op::ImageSampleProjDrefExplicitLod,
        ) =>
        {
            it.module.op(first)? == Op::TypeSampledImage
                && it.number(result).and(it.number(second)).is_some()
        }
        Op::SampledImage => {
            let sorts = [result, first, second].map(|ty| it.module.op(ty));
            sorts == [Op::TypeSampledImage, Op::TypeImage, Op::TypeSampler].map(Some)
        }
        Op::ImageFetch | Op::ImageRead => {
            it.module.op(first)? == Op::TypeImage
                && it.number(result).and(it.number(second)).is_some()
        }
        _ => true,
    })
}

fn product_agrees(it: &Typing) -> Option<bool> {
    let (result, &[left, right]) = (it.inst.ty, &it.operands[..]) else {
        return None;
    };
    Some(match it.inst.op {
        Op::VectorTimesScalar => {
            it.float(right).is_some() && left == result && it.vector(left)?.0 == right
        }
        Op::MatrixTimesScalar => left == result && it.matrix(left)?.component == right,
        Op::VectorTimesMatrix => {
            let matrix = it.matrix(right)?;
            left == matrix.column && it.vector(result)? == (matrix.component, matrix.columns)
        }
        Op::MatrixTimesVector => {
            let matrix = it.matrix(left)?;
            result == matrix.column && it.vector(right)? == (matrix.component, matrix.columns)
        }
        Op::MatrixTimesMatrix => {
            let (result, left, right) = (it.matrix(result)?, it.matrix(left)?, it.matrix(right)?);
            (result.column, result.component) == (left.column, right.component)
                && (result.columns, left.columns) == (right.columns, right.rows)
        }
        Op::OuterProduct => {
            let matrix = it.matrix(result)?;
            left == matrix.column && it.vector(right)? == (matrix.component, matrix.columns)
        }
        _ => it.float(result).is_some() && left == right && it.vector(left)?.0 == result,
    })
}
