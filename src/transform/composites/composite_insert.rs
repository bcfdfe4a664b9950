//! Copies a composite with one part replaced.

use super::parts::{LONGEST_LIST, part_at};
use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeInsert {
    /// Where it goes, and the type of the composite.
    type Plan = (Site, Id);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::CompositeInsert)?;
        let (composite, _) = cx.available(self.composite_id, site)?;
        let (object, object_type) = cx.available(self.object_id, site)?;
        require!(!object_type.is_pointer(), object.id, "is a pointer");
        let part = part_at(cx, composite, &self.index)?;
        require!(object.ty == part, object.id, "has the wrong type for that part");
        Ok((site, composite.ty))
    }

    fn apply(&self, (site, ty): Self::Plan, cx: &mut Context) {
        let [result, object, composite] = [self.fresh_id, self.object_id, self.composite_id].map(Id);
        let insert = Instruction::value(Op::CompositeInsert, ty, result, [object, composite]);
        cx.module.insert(site, [insert.with_literals(self.index.iter().copied())]);
        if cx.can_have_synonym(composite) {
            for kept in parts_beside(&cx.module, ty, result, &self.index) {
                let original = Datum::part(composite, &kept.path);
                cx.add_synonym(kept, original);
            }
        }
        if cx.can_have_synonym(object) {
            cx.add_synonym(object, Datum::part(result, &self.index));
        }
    }

    fn describe(&self) -> String {
        let [result, object, composite] = [self.fresh_id, self.object_id, self.composite_id].map(Id);
        let before = place(&self.instruction_to_insert_before);
        format!("copy {composite} to {result} with {object} inserted at {:?} before {before}", self.index)
    }
}

/// The parts of `value` that branch off `path`, outermost first. A huge array is cut short.
fn parts_beside(module: &Module, ty: Id, value: Id, path: &[u32]) -> Vec<Datum> {
    let levels = path.iter().enumerate().flat_map(|(depth, &taken)| {
        let parent = Datum::part(value, &path[..depth]);
        let count = module.type_at(ty, &parent.path).and_then(|ty| module.part_count(ty)).unwrap_or(0);
        (0..count).filter(move |&index| index != taken).map(move |index| parent.child(index))
    });
    levels.take(LONGEST_LIST).collect()
}
