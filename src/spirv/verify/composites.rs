//! Types in the instructions that build, take apart, copy and select values.

use super::typing::Typing;
use crate::spirv::{Capability, Id, Op, Type};

/// The index that leaves a component of a shuffle undefined.
const ANY_COMPONENT: u32 = u32::MAX;

pub fn types_agree(it: &Typing) -> Option<bool> {
    let (inst, result) = (it.inst, it.inst.ty);
    Some(match (inst.op, &it.operands[..]) {
        (Op::Undef, _) => it.module.ty(result)? != Type::Void,
        (Op::CopyObject, &[source]) => source == result && it.module.ty(result)? != Type::Void,
        (Op::CopyLogical, &[source]) => {
            let sort = it.module.op(result)?;
            source != result
                && it.module.op(source)? == sort
                && matches!(sort, Op::TypeStruct | Op::TypeArray)
        }
        (Op::Select, &[condition, left, right]) => {
            left == result && right == result && selects(it, condition)?
        }
        (Op::VectorExtractDynamic, &[vector, index]) => {
            it.vector(vector)?.0 == result && it.is_int_scalar(index)
        }
        (Op::VectorInsertDynamic, &[vector, component, index]) => {
            vector == result && it.vector(vector)?.0 == component && it.is_int_scalar(index)
        }
        (Op::VectorShuffle, &[left, right]) => {
            let ((component, count), left, right) =
                (it.vector(result)?, it.vector(left)?, it.vector(right)?);
            let in_bounds =
                |index| index == ANY_COMPONENT || index < left.1.saturating_add(right.1);
            [left.0, right.0] == [component; 2]
                && inst.operands.len() - 2 == count as usize
                && inst.words().skip(2).all(in_bounds)
        }
        (Op::CompositeConstruct, _) => constructs(it)?,
        (Op::CompositeExtract, &[composite]) => leads_to(it, composite, result)?,
        (Op::CompositeInsert, &[part, composite]) => {
            composite == result && leads_to(it, composite, part)?
        }
        (Op::Transpose, &[source]) => {
            let (to, from) = (it.matrix(result)?, it.matrix(source)?);
            (to.component, to.rows, to.columns) == (from.component, from.columns, from.rows)
        }
        _ => false,
    })
}

fn selects(it: &Typing, condition: Id) -> Option<bool> {
    let (conditions, takes_composites) =
        (it.boolean(condition)?.count, it.module.version() >= (1, 4));
    Some(match it.module.ty(it.inst.ty)? {
        Type::Vector { count, .. } => conditions == count || conditions == 1 && takes_composites,
        _ if conditions != 1 => false,
        Type::Matrix { .. } | Type::Array { .. } | Type::Struct => takes_composites,
        Type::Other(_) => it.module.has_capability(Capability::BindlessTextureNV),
        other => other.is_scalar() || other.is_pointer(),
    })
}

fn constructs(it: &Typing) -> Option<bool> {
    let (module, result, parts) = (it.module, it.inst.ty, &it.operands);
    Some(match module.ty(result)? {
        Type::Vector { component, count } => {
            let lanes = parts.iter().map(|&part| {
                let (lane, count) = it.vector(part).unwrap_or((part, 1));
                (lane == component).then_some(u64::from(count))
            });
            lanes.sum::<Option<u64>>()? == u64::from(count)
                && (parts.len() > 1 || module.has_capability(Capability::LongVectorEXT))
        }
        Type::Matrix {
            column: element, ..
        }
        | Type::Array { element, .. } => module
            .part_count(result)
            .is_none_or(|count| parts.len() == count as usize && it.operands_are(element)),
        Type::Struct => module.members(result).eq(parts.iter().copied()),
        _ => false,
    })
}

/// Whether the instruction's literal indices lead from a `composite` to a `part`.
fn leads_to(it: &Typing, composite: Id, part: Id) -> Option<bool> {
    let mut ty = composite;
    for index in it.inst.words().skip(it.operands.len()) {
        if it.is_exotic(ty) {
            return Some(true);
        }
        ty = match it.module.part_count(ty) {
            Some(_) => it.module.part_type(ty, index)?,
            None => it.module.ty(ty)?.element()?,
        };
    }
    Some(ty == part && it.inst.operands.len() > it.operands.len())
}
