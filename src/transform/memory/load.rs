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
        let operands =
            pointer.atomic_operands(cx, self.memory_scope_id, self.memory_semantics_id)?;
        Ok((
            site,
            Instruction::value(Op::AtomicLoad, pointer.pointee, result, operands),
        ))
    }

    fn apply(&self, (site, load): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [load]);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.pointer_id]).at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let verb = if self.is_atomic {
            "atomically load"
        } else {
            "load"
        };
        let before = place(&self.instruction_to_insert_before);
        format!(
            "{verb} {} from {} before {before}",
            Id(self.fresh_id),
            Id(self.pointer_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationLoad as Load;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn load(pointer: &str, before: Op) -> Load {
        Load {
            fresh_id: id("loaded"),
            pointer_id: id(pointer),
            instruction_to_insert_before: at("entry", before),
            ..Load::default()
        }
    }

    #[test]
    fn loads_through_an_available_pointer() {
        let case = Case::new(
            "
              %null = OpConstantNull %Function_int ; %int_1
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            + %loaded = OpLoad %int %variable
              %late = OpCopyObject %Function_int %variable
              OpReturn
            ",
        );
        case.applies(load("variable", Op::CopyObject));
        case.refuses(load("variable", Op::Variable), "nothing can be inserted");
        case.refuses(load("late", Op::CopyObject), "%late is not available");
        case.refuses(load("null", Op::CopyObject), "null or undefined");
        case.refuses(load("int_1", Op::CopyObject), "%int_1 is not a pointer");
    }

    #[test]
    fn an_atomic_load_has_invocation_scope_and_the_semantics_of_its_class() {
        let case = Case::new(
            "
              %shared = OpVariable %Workgroup_int Workgroup ; %int_0 %float_4
              %entry = OpLabel
            + %loaded = OpAtomicLoad %int %shared %int_4 %uint_256
              OpReturn
            ",
        );
        let atomic = |scope, semantics| Load {
            is_atomic: true,
            memory_scope_id: id(scope),
            memory_semantics_id: id(semantics),
            ..load("shared", Op::Return)
        };
        case.applies(atomic("int_4", "uint_256"));
        case.refuses(
            atomic("int_0", "uint_256"),
            "%int_0 is not the Invocation scope",
        );
        case.refuses(atomic("int_4", "int_0"), "%int_0 is the wrong semantics");
        case.refuses(
            atomic("float_4", "uint_256"),
            "not a 32-bit integer constant",
        );
    }
}
