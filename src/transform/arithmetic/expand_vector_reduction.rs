//! Recomputes an OpAny or OpAll from the components of its vector, as a synonym.

use super::expansion::{Expansion, MOST_LANES, Recomputation};
use crate::transform::prelude::*;

impl Transform for proto::TransformationExpandVectorReduction {
    type Plan = Recomputation;

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn check(&self, cx: &Context) -> Checked<Recomputation> {
        let (site, inst) = cx.local(self.instruction_result_id)?;
        let op = match inst.op {
            Op::Any => Op::LogicalOr,
            Op::All => Op::LogicalAnd,
            _ => return Err(Refusal::about(inst.id, "is neither an OpAny nor an OpAll")),
        };
        let vector = inst.id_at(0);
        let (_, Type::Vector { count: count @ 2..=MOST_LANES, .. }) = cx.value(vector)? else {
            return Err(Refusal::about(vector, "is not a vector"));
        };
        let code = Expansion::new(cx, &self.fresh_ids)?;
        let result = code.fold(op, inst.ty, (0..count).map(|index| code.extract(inst.ty, vector, index)));
        Ok(Recomputation { site, result, instructions: code.finish()? })
    }

    fn apply(&self, Recomputation { site, result, instructions }: Recomputation, cx: &mut Context) {
        let original = Id(self.instruction_result_id);
        cx.module.insert(site, instructions);
        if cx.can_have_synonym(original) {
            cx.add_synonym(result, original);
        }
    }

    fn describe(&self) -> String {
        format!("recompute {} component by component, as a synonym", Id(self.instruction_result_id))
    }
}
