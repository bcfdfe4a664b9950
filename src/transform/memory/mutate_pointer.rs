//! Saves a pointee, overwrites it, and puts it back.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationMutatePointer {
    type Plan = (Site, [Instruction; 3]);

    const RISK: Risk = Risk::High;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        use StorageClass::{Function, Private, Workgroup};
        let saved = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.insert_before, Op::Load)?;
        let pointer @ Pointer { id, class, pointee } =
            Pointer::usable_at(cx, self.pointer_id, site)?;
        require!(
            matches!(class, Function | Private | Workgroup),
            id,
            "is not Function, Private or Workgroup"
        );
        require!(
            cx.module.can_be_constant(pointee),
            pointee,
            "cannot be the type of a constant"
        );
        let zero = cx
            .irrelevant_zero_constant(pointee)
            .or_blame(pointee, "has no irrelevant zero")?;
        Ok((
            site,
            [
                pointer.load(saved),
                pointer.store(zero),
                pointer.store(saved),
            ],
        ))
    }

    fn apply(&self, (site, code): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, code);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.pointer_id]).at(&self.insert_before)
    }

    fn describe(&self) -> String {
        let (pointer, saved, before) = (
            Id(self.pointer_id),
            Id(self.fresh_id),
            place(&self.insert_before),
        );
        format!(
            "save the value at {pointer} as {saved}, overwrite it and restore it before {before}"
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationMutatePointer as Mutate;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn overwrites_with_an_irrelevant_zero_and_restores() {
        let listing = "
              %spare_zero = OpConstant %int 0 ; %int_0
              %variable = OpVariable %Private_int Private
              %output = OpVariable %Output_int Output
              %entry = OpLabel
            + %saved = OpLoad %int %variable
            + OpStore %variable %spare_zero
            + OpStore %variable %saved
              OpReturn
        ";
        let mutate = |pointer| Mutate {
            pointer_id: id(pointer),
            fresh_id: id("saved"),
            insert_before: at("entry", Op::Return),
        };
        Case::new(listing).refuses(mutate("variable"), "%int has no irrelevant zero");
        let case = Case::new(listing).irrelevant("spare_zero");
        case.applies(mutate("variable"));
        case.refuses(
            mutate("output"),
            "%output is not Function, Private or Workgroup",
        );
    }
}
