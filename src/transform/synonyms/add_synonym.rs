//! Recomputes a value by an identity such as x + 0.

use crate::proto::transformation_add_synonym::SynonymType as Identity;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddSynonym {
    type Plan = (Site, Instruction);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.synonym_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let identity = Identity::try_from(self.synonym_type)
            .ok()
            .or_refuse("it names an unknown identity")?;
        let fresh = cx.fresh(self.synonym_fresh_id)?;
        let site = cx.insertion_point(&self.insert_before, Op::CopyObject)?;
        require!(!cx.facts.is_dead(site.block), site.block, "is dead");
        let (value, _) = cx.available(self.result_id, site)?;
        let is_suitable =
            !matches!(value.op, Op::Undef | Op::ConstantNull) && cx.can_have_synonym(value.id);
        require!(is_suitable, value.id, "cannot have a synonym");

        let op = cx
            .module
            .lanes(value.ty)
            .and_then(|(lane, _)| opcode(identity, lane));
        let op = op.or_blame(value.id, "has the wrong type for that identity")?;
        let neutral = match identity {
            Identity::CopyObject => None,
            Identity::MulOne | Identity::LogicalAnd => {
                Some(one(cx, value.ty).or_blame(value.ty, "has no constant one")?)
            }
            _ => Some(
                cx.zero_constant(value.ty)
                    .or_blame(value.ty, "has no constant zero")?,
            ),
        };
        Ok((
            site,
            Instruction::value(op, value.ty, fresh, [value.id]).with_ids(neutral),
        ))
    }

    fn apply(&self, (site, synonym): Self::Plan, cx: &mut Context) {
        let (value, fresh) = (Id(self.result_id), synonym.id);
        cx.module.insert(site, [synonym]);
        if cx.facts.is_pointee_irrelevant(value) {
            cx.add_irrelevant_pointee(fresh);
        }
        cx.add_synonym(value, fresh);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.synonym_fresh_id, self.result_id]).at(&self.insert_before)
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
        format!(
            "add the synonym {fresh} = {value}{rest} before {}",
            place(&self.insert_before)
        )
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
    let Some(component) = cx.module.ty(ty)?.element() else {
        return cx.scalar_constant(ty, &[word]);
    };
    let one = cx.scalar_constant(component, &[word])?;
    cx.composite_constant(
        ty,
        std::iter::repeat_n(one, u8::try_from(count).ok()?.into()),
    )
}

#[cfg(test)]
mod tests {
    use super::Identity::{self, *};
    use crate::proto::TransformationAddSynonym as AddSynonym;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn adding(synonym: &str) -> Case {
        Case::new(&format!(
            "
              ; %int_0 %int_1 %int_7 %float_0 %float_2 %true %false
              OpDecorate %relaxed RelaxedPrecision
              %ones = OpConstantComposite %vec2 %float_1 %float_1
              %nothing = OpConstantNull %int
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
              %relaxed = OpLoad %int %variable
            + %new = {synonym}
              %late = OpLoad %int %variable
              OpReturn
        "
        ))
    }

    fn add(identity: Identity, value: &str) -> AddSynonym {
        AddSynonym {
            result_id: id(value),
            synonym_type: identity.into(),
            synonym_fresh_id: id("new"),
            insert_before: at("late", Op::Load),
        }
    }

    #[test]
    fn each_identity_gives_a_synonym() {
        for (identity, value, synonym) in [
            (AddZero, "int_7", "OpIAdd %int %int_7 %int_0"),
            (AddZero, "float_2", "OpFAdd %float %float_2 %float_0"),
            (SubZero, "int_7", "OpISub %int %int_7 %int_0"),
            (SubZero, "float_2", "OpFSub %float %float_2 %float_0"),
            (MulOne, "int_7", "OpIMul %int %int_7 %int_1"),
            (MulOne, "ones", "OpFMul %vec2 %ones %ones"),
            (BitwiseOr, "int_7", "OpBitwiseOr %int %int_7 %int_0"),
            (BitwiseXor, "int_7", "OpBitwiseXor %int %int_7 %int_0"),
            (LogicalOr, "true", "OpLogicalOr %bool %true %false"),
            (LogicalAnd, "false", "OpLogicalAnd %bool %false %true"),
            (CopyObject, "ones", "OpCopyObject %vec2 %ones"),
        ] {
            let cx = adding(synonym).applies(add(identity, value));
            assert!(
                cx.facts.are_synonyms(named("new"), named(value)),
                "{synonym}"
            );
        }
    }

    #[test]
    fn a_copied_pointer_keeps_an_irrelevant_pointee() {
        let case = adding("OpCopyObject %Function_int %variable").irrelevant_pointee("variable");
        assert!(
            case.applies(add(CopyObject, "variable"))
                .facts
                .is_pointee_irrelevant(named("new"))
        );
    }

    #[test]
    fn needs_a_plain_value_a_reliable_constant_and_a_live_block() {
        let case = || adding("OpUndef %int");
        case().refuses(add(BitwiseOr, "float_2"), "wrong type for that identity");
        case().refuses(add(CopyObject, "late"), "%late is not available");
        case().refuses(add(CopyObject, "nothing"), "cannot have a synonym");
        case().refuses(add(CopyObject, "relaxed"), "cannot have a synonym");
        case().refuses(add(AddZero, "ones"), "%vec2 has no constant zero");
        case()
            .irrelevant("int_1")
            .refuses(add(MulOne, "int_7"), "%int has no constant one");
        case()
            .dead("entry")
            .refuses(add(CopyObject, "int_7"), "%entry is dead");
        case().refuses(
            AddSynonym {
                synonym_type: 8,
                ..add(AddZero, "int_7")
            },
            "unknown identity",
        );
    }
}
