//! Recomputes a bitwise operation one bit at a time, as a synonym.

use super::expansion::{Expansion, Recomputation};
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddBitInstructionSynonym {
    type Plan = Recomputation;

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn check(&self, cx: &Context) -> Checked<Recomputation> {
        let (site, inst) = cx.local(self.instruction_result_id)?;
        let is_bitwise = matches!(
            inst.op,
            Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::Not
        );
        require!(is_bitwise, inst.id, "is not a bitwise operation");
        let Some(Type::Int {
            width: width @ 2..=64,
            ..
        }) = cx.module.ty(inst.ty)
        else {
            return Err(Refusal::about(inst.id, "is not a scalar"));
        };
        let is_uniform = inst
            .ids()
            .all(|operand| cx.module.type_id_of(operand) == Some(inst.ty));
        require!(is_uniform, inst.id, "mixes signed and unsigned types");
        let offsets = counting_constants(cx, width)
            .or_refuse("some bit's offset has no unsigned constant")?;

        let (code, ty, one) = (Expansion::new(cx, &self.fresh_ids)?, inst.ty, offsets[1]);
        let bit_at = |&offset| {
            let bit_of = |operand| code.emit(Op::BitFieldUExtract, ty, [operand, offset, one]);
            code.emit(inst.op, ty, inst.ids().map(bit_of))
        };
        let bits: Vec<Id> = offsets.iter().map(bit_at).collect();
        let insert =
            |low, (&bit, &offset)| code.emit(Op::BitFieldInsert, ty, [low, bit, offset, one]);
        let result = bits.iter().zip(&offsets).skip(1).fold(bits[0], insert);
        Ok(Recomputation {
            site,
            result,
            instructions: code.finish()?,
        })
    }

    fn apply(
        &self,
        Recomputation {
            site,
            result,
            instructions,
        }: Recomputation,
        cx: &mut Context,
    ) {
        cx.module.insert(site, instructions);
        cx.add_synonym(result, Id(self.instruction_result_id));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.instruction_result_id])
    }

    fn describe(&self) -> String {
        format!(
            "recompute {} bit by bit, as a synonym",
            Id(self.instruction_result_id)
        )
    }
}

/// The first relevant unsigned constant for each number below `count`, all found in one pass.
fn counting_constants(cx: &Context, count: u32) -> Option<Vec<Id>> {
    let uint = cx.module.find_type(Type::Int {
        width: 32,
        signed: false,
    })?;
    let mut found = vec![None; count as usize];
    for constant in cx
        .module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::Constant && inst.ty == uint)
    {
        if let Some(slot @ None) = found.get_mut(constant.word(0) as usize) {
            *slot = Some(constant.id).filter(|&id| !cx.is_irrelevant(id));
        }
    }
    found.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddBitInstructionSynonym as Recompute;
    use crate::transform::testing::*;

    /// No shader has integers of three bits, but they keep the listing short.
    fn case() -> Case {
        Case::new(
            "
              %tiny = OpTypeInt 3 0
              %a = OpUndef %tiny
              %b = OpUndef %tiny
              %vector = OpUndef %ivec2
              %entry = OpLabel
            + %a0 = OpBitFieldUExtract %tiny %a %uint_0 %uint_1
            + %b0 = OpBitFieldUExtract %tiny %b %uint_0 %uint_1
            + %bit0 = OpBitwiseXor %tiny %a0 %b0
            + %a1 = OpBitFieldUExtract %tiny %a %uint_1 %uint_1
            + %b1 = OpBitFieldUExtract %tiny %b %uint_1 %uint_1
            + %bit1 = OpBitwiseXor %tiny %a1 %b1
            + %a2 = OpBitFieldUExtract %tiny %a %uint_2 %uint_1
            + %b2 = OpBitFieldUExtract %tiny %b %uint_2 %uint_1
            + %bit2 = OpBitwiseXor %tiny %a2 %b2
            + %low = OpBitFieldInsert %tiny %bit0 %bit1 %uint_1 %uint_1
            + %all = OpBitFieldInsert %tiny %low %bit2 %uint_2 %uint_1
              %xor = OpBitwiseXor %tiny %a %b
              %sum = OpIAdd %tiny %a %b
              %wide = OpNot %ivec2 %vector
              %mixed = OpNot %int %uint_1
              OpReturn
        ",
        )
    }

    fn recompute(result: &str) -> Recompute {
        Recompute {
            instruction_result_id: id(result),
            fresh_ids: numbers("a0 b0 bit0 a1 b1 bit1 a2 b2 bit2 low all"),
        }
    }

    #[test]
    fn the_bits_are_put_together_as_a_synonym_of_a_relevant_result() {
        let is_synonym = |case: Case| {
            case.applies(recompute("xor"))
                .facts
                .are_synonyms(named("all"), named("xor"))
        };
        assert!(is_synonym(case()));
        assert!(!is_synonym(case().irrelevant("xor")));
    }

    #[test]
    fn needs_a_bitwise_scalar_operation_and_every_offset() {
        case().refuses(recompute("sum"), "is not a bitwise operation");
        case().refuses(recompute("wide"), "is not a scalar");
        case().refuses(recompute("mixed"), "mixes signed and unsigned");
        case()
            .irrelevant("uint_2")
            .refuses(recompute("xor"), "offset has no unsigned constant");
        case().refuses(
            Recompute {
                fresh_ids: vec![],
                ..recompute("xor")
            },
            "wrong number of fresh ids",
        );
    }
}
