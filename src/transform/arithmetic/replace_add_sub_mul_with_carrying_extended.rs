//! Takes an integer sum, difference or product from the low half of its carrying or extended form.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceAddSubMulWithCarryingExtended {
    type Plan = (Site, [Instruction; 2]);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.struct_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let fresh = cx.fresh(self.struct_fresh_id)?;
        let (site, inst) = cx.local(self.result_id)?;
        let op = match (inst.op, cx.module.lanes(inst.ty)) {
            (Op::IAdd, Some((Type::Int { signed: false, .. }, _))) => Op::IAddCarry,
            (Op::ISub, Some((Type::Int { signed: false, .. }, _))) => Op::ISubBorrow,
            (Op::IMul, Some((Type::Int { signed: false, .. }, _))) => Op::UMulExtended,
            (Op::IMul, Some((Type::Int { signed: true, .. }, _))) => Op::SMulExtended,
            _ => return Err(Refusal::about(inst.id, "is no integer product, or unsigned sum or difference")),
        };
        let is_uniform = inst.ids().all(|operand| cx.module.type_id_of(operand) == Some(inst.ty));
        require!(is_uniform, inst.id, "mixes signed and unsigned types");
        let pair = cx.module.find_struct(&[inst.ty; 2]).or_blame(inst.ty, "has no struct of two")?;
        let both_halves = Instruction::value(op, pair, fresh, inst.ids());
        let low_half = Instruction::value(Op::CompositeExtract, inst.ty, inst.id, [fresh]).with_literals([0]);
        Ok((site, [both_halves, low_half]))
    }

    fn apply(&self, (site, replacement): Self::Plan, cx: &mut Context) {
        cx.module.delete(site);
        cx.module.insert(site, replacement);
    }

    fn describe(&self) -> String {
        let (result, pair) = (Id(self.result_id), Id(self.struct_fresh_id));
        format!("take {result} from the low half of the carrying or extended operation {pair}")
    }
}
