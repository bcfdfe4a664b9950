//! Stores where it cannot matter: in a dead block, or to an irrelevant pointee.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationStore {
    type Plan = (Site, Instruction);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::Store)?;
        let pointer = Pointer::usable_at(cx, self.pointer_id, site)?;
        let is_harmless = cx.facts.is_dead(site.block) || cx.facts.is_pointee_irrelevant(pointer.id);
        require!(is_harmless, pointer.id, "points to a value that matters, and the block is not dead");
        let (value, _) = cx.available(self.value_id, site)?;
        require!(value.ty == pointer.pointee, value.id, "has the wrong type for the pointer");
        require!(!pointer.is_read_only(&cx.module), pointer.id, "is read-only");
        if !self.is_atomic {
            return Ok((site, pointer.store(value.id)));
        }
        let operands = pointer.atomic_operands(cx, self.memory_scope_id, self.memory_semantics_id)?;
        Ok((site, Instruction::effect(Op::AtomicStore, operands).with_ids([value.id])))
    }

    fn apply(&self, (site, store): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [store]);
    }

    fn describe(&self) -> String {
        let verb = if self.is_atomic { "atomically store" } else { "store" };
        let before = place(&self.instruction_to_insert_before);
        format!("{verb} {} to {} before {before}", Id(self.value_id), Id(self.pointer_id))
    }
}
