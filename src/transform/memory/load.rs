//! Loads through a pointer and ignores the result.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationLoad {
    type Plan = (Site, Instruction);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let result = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::Load)?;
        // Any pointee will do: recordings load runtime arrays, and composites atomically.
        let pointer = Pointer::usable_at(cx, self.pointer_id, site)?;
        if !self.is_atomic {
            return Ok((site, pointer.load(result)));
        }
        let operands = pointer.atomic_operands(cx, self.memory_scope_id, self.memory_semantics_id)?;
        Ok((site, Instruction::value(Op::AtomicLoad, pointer.pointee, result, operands)))
    }

    fn apply(&self, (site, load): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [load]);
    }

    fn describe(&self) -> String {
        let verb = if self.is_atomic { "atomically load" } else { "load" };
        let before = place(&self.instruction_to_insert_before);
        format!("{verb} {} from {} before {before}", Id(self.fresh_id), Id(self.pointer_id))
    }
}
