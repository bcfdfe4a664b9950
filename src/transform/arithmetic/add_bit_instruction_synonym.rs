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
        let is_bitwise = matches!(inst.op, Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::Not);
        require!(is_bitwise, inst.id, "is not a bitwise operation");
        let Some(Type::Int { width: width @ 2..=64, .. }) = cx.module.ty(inst.ty) else {
            return Err(Refusal::about(inst.id, "is not a scalar"));
        };
        let is_uniform = inst.ids().all(|operand| cx.module.type_id_of(operand) == Some(inst.ty));
        require!(is_uniform, inst.id, "mixes signed and unsigned types");
        let offsets =
            counting_constants(cx, width).or_refuse("some bit's offset has no unsigned constant")?;

        let (code, ty, one) = (Expansion::new(cx, &self.fresh_ids)?, inst.ty, offsets[1]);
        let bit_at = |&offset| {
            let bit_of = |operand| code.emit(Op::BitFieldUExtract, ty, [operand, offset, one]);
            code.emit(inst.op, ty, inst.ids().map(bit_of))
        };
        let bits: Vec<Id> = offsets.iter().map(bit_at).collect();
        let insert = |low, (&bit, &offset)| code.emit(Op::BitFieldInsert, ty, [low, bit, offset, one]);
        let result = bits.iter().zip(&offsets).skip(1).fold(bits[0], insert);
        Ok(Recomputation { site, result, instructions: code.finish()? })
    }

    fn apply(&self, Recomputation { site, result, instructions }: Recomputation, cx: &mut Context) {
        cx.module.insert(site, instructions);
        cx.add_synonym(result, Id(self.instruction_result_id));
    }

    fn describe(&self) -> String {
        format!("recompute {} bit by bit, as a synonym", Id(self.instruction_result_id))
    }
}

/// The first relevant unsigned constant for each number below `count`, all found in one pass.
fn counting_constants(cx: &Context, count: u32) -> Option<Vec<Id>> {
    let uint = cx.module.find_type(Type::Int { width: 32, signed: false })?;
    let mut found = vec![None; count as usize];
    for constant in cx.module.globals().iter().filter(|inst| inst.op == Op::Constant && inst.ty == uint) {
        if let Some(slot @ None) = found.get_mut(constant.word(0) as usize) {
            *slot = Some(constant.id).filter(|&id| !cx.is_irrelevant(id));
        }
    }
    found.into_iter().collect()
}
