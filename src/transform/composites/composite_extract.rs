//! Extracts part of a composite.

use super::parts::part_at;
use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeExtract {
    /// Where it goes, and the type of the part.
    type Plan = (Site, Id);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::CompositeExtract)?;
        let (composite, _) = cx.available(self.composite_id, site)?;
        Ok((site, part_at(cx, composite, &self.index)?))
    }

    fn apply(&self, (site, ty): Self::Plan, cx: &mut Context) {
        let (composite, result) = (Id(self.composite_id), Id(self.fresh_id));
        let extract = Instruction::value(Op::CompositeExtract, ty, result, [composite]);
        cx.module.insert(site, [extract.with_literals(self.index.iter().copied())]);
        if cx.can_have_synonym(composite) {
            cx.add_synonym(Datum::part(composite, &self.index), result);
        }
    }

    fn describe(&self) -> String {
        let (result, composite) = (Id(self.fresh_id), Id(self.composite_id));
        let before = place(&self.instruction_to_insert_before);
        format!("extract {composite}{:?} as {result} before {before}", self.index)
    }
}
