//! Turns an OpCopyMemory into a load and a store.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceCopyMemoryWithLoadStore {
    type Plan = (Site, [Instruction; 2]);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let value = cx.fresh(self.fresh_id)?;
        let (site, copy) = cx.locate(&self.copy_memory_instruction_descriptor)?;
        require!(
            copy.op == Op::CopyMemory,
            "the instruction is not an OpCopyMemory"
        );
        let (target, source) = (
            Pointer::of(cx, copy.id_at(0))?,
            Pointer::of(cx, copy.id_at(1))?,
        );
        // The memory operands are dropped.
        Ok((
            site,
            [
                Instruction {
                    ty: target.pointee,
                    ..source.load(value)
                },
                target.store(value),
            ],
        ))
    }

    fn apply(&self, (site, code): Self::Plan, cx: &mut Context) {
        cx.module.delete(site);
        cx.module.insert(site, code);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id]).at(&self.copy_memory_instruction_descriptor)
    }

    fn describe(&self) -> String {
        let copy = place(&self.copy_memory_instruction_descriptor);
        format!(
            "replace {copy} by a load of {} and a store",
            Id(self.fresh_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceCopyMemoryWithLoadStore as Replace;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn splits_a_copy_and_drops_its_memory_operands() {
        let case = Case::new(
            "
              %source = OpVariable %Private_int Private
              %entry = OpLabel
              %target = OpVariable %Function_int Function
            - OpCopyMemory %target %source Volatile
            + %value = OpLoad %int %source
            + OpStore %target %value
              OpReturn
            ",
        );
        let replace = |fresh, op| Replace {
            fresh_id: id(fresh),
            copy_memory_instruction_descriptor: at("entry", op),
        };
        case.applies(replace("value", Op::CopyMemory));
        case.refuses(
            replace("source", Op::CopyMemory),
            "%source is already in use",
        );
        case.refuses(replace("value", Op::Return), "not an OpCopyMemory");
    }
}
