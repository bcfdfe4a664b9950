//! Saves a pointee, overwrites it, and puts it back.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationMutatePointer {
    type Plan = (Site, [Instruction; 3]);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        use StorageClass::{Function, Private, Workgroup};
        let saved = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.insert_before, Op::Load)?;
        let pointer @ Pointer { id, class, pointee } = Pointer::usable_at(cx, self.pointer_id, site)?;
        require!(
            matches!(class, Function | Private | Workgroup),
            id,
            "is not Function, Private or Workgroup"
        );
        require!(cx.module.can_be_constant(pointee), pointee, "cannot be the type of a constant");
        let zero = cx.irrelevant_zero_constant(pointee).or_blame(pointee, "has no irrelevant zero")?;
        Ok((site, [pointer.load(saved), pointer.store(zero), pointer.store(saved)]))
    }

    fn apply(&self, (site, code): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, code);
    }

    fn describe(&self) -> String {
        let (pointer, saved, before) = (Id(self.pointer_id), Id(self.fresh_id), place(&self.insert_before));
        format!("save the value at {pointer} as {saved}, overwrite it and restore it before {before}")
    }
}
