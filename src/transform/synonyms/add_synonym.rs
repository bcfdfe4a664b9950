//! Recomputes a value by an identity such as x + 0.

use crate::proto::transformation_add_synonym::SynonymType as Identity;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddSynonym {
    type Plan = (Site, Instruction);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.synonym_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let identity =
            Identity::try_from(self.synonym_type).ok().or_refuse("it names an unknown identity")?;
        let fresh = cx.fresh(self.synonym_fresh_id)?;
        let site = cx.insertion_point(&self.insert_before, Op::CopyObject)?;
        require!(!cx.facts.is_dead(site.block), site.block, "is dead");
        let (value, _) = cx.available(self.result_id, site)?;
        let is_suitable = !matches!(value.op, Op::Undef | Op::ConstantNull) && cx.can_have_synonym(value.id);
        require!(is_suitable, value.id, "cannot have a synonym");

        let op = cx.module.lanes(value.ty).and_then(|(lane, _)| opcode(identity, lane));
        let op = op.or_blame(value.id, "has the wrong type for that identity")?;
        let neutral = match identity {
            Identity::CopyObject => None,
            Identity::MulOne | Identity::LogicalAnd => {
                Some(one(cx, value.ty).or_blame(value.ty, "has no constant one")?)
            }
            _ => Some(cx.zero_constant(value.ty).or_blame(value.ty, "has no constant zero")?),
        };
        Ok((site, Instruction::value(op, value.ty, fresh, [value.id]).with_ids(neutral)))
    }

    fn apply(&self, (site, synonym): Self::Plan, cx: &mut Context) {
        let (value, fresh) = (Id(self.result_id), synonym.id);
        cx.module.insert(site, [synonym]);
        if cx.facts.is_pointee_irrelevant(value) {
            cx.add_irrelevant_pointee(fresh);
        }
        cx.add_synonym(value, fresh);
    }

    fn describe(&self) -> String {
        let rest = match self.synonym_type() {
            Identity::AddZero => " + 0",
            Identity::SubZero => " - 0",
            Identity::MulOne => " * 1",
            Identity::CopyObject => "",
            Identity::LogicalOr => " || false",
            Identity::LogicalAnd => " && true",
            Identity::BitwiseOr => " | 0",
            Identity::BitwiseXor => " ^ 0",
        };
        let (fresh, value) = (Id(self.synonym_fresh_id), Id(self.result_id));
        format!("add the synonym {fresh} = {value}{rest} before {}", place(&self.insert_before))
    }
}

fn opcode(identity: Identity, lane: Type) -> Option<Op> {
    Some(match (identity, lane) {
        (Identity::CopyObject, _) => Op::CopyObject,
        (Identity::AddZero, Type::Int { .. }) => Op::IAdd,
        (Identity::AddZero, Type::Float { .. }) => Op::FAdd,
        (Identity::SubZero, Type::Int { .. }) => Op::ISub,
        (Identity::SubZero, Type::Float { .. }) => Op::FSub,
        (Identity::MulOne, Type::Int { .. }) => Op::IMul,
        (Identity::MulOne, Type::Float { .. }) => Op::FMul,
        (Identity::BitwiseOr, Type::Int { .. }) => Op::BitwiseOr,
        (Identity::BitwiseXor, Type::Int { .. }) => Op::BitwiseXor,
        (Identity::LogicalOr, Type::Bool) => Op::LogicalOr,
        (Identity::LogicalAnd, Type::Bool) => Op::LogicalAnd,
        _ => return None,
    })
}

/// One or true, in every lane. Like spirv-fuzz, this finds no 64-bit one and no half-precision one.
fn one(cx: &Context, ty: Id) -> Option<Id> {
    let (lane, count) = cx.module.lanes(ty)?;
    let word = if lane.is_float() { 1f32.to_bits() } else { 1 };
    let Some(component) = cx.module.ty(ty)?.element() else { return cx.scalar_constant(ty, &[word]) };
    let one = cx.scalar_constant(component, &[word])?;
    cx.composite_constant(ty, std::iter::repeat_n(one, u8::try_from(count).ok()?.into()))
}
