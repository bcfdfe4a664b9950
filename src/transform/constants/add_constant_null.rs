//! Declares the null value of a type.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddConstantNull {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let has_null = match cx.ty(self.type_id)? {
            Type::Pointer {
                class: StorageClass::StorageBuffer,
                ..
            } => cx
                .module
                .has_capability(Capability::VariablePointersStorageBuffer),
            Type::Pointer { .. } => cx.module.has_capability(Capability::VariablePointers),
            Type::Other(op) => matches!(
                op,
                Op::TypeFloat
                    | Op::TypeEvent
                    | Op::TypeDeviceEvent
                    | Op::TypeReserveId
                    | Op::TypeQueue
            ),
            ty => ty.is_scalar() || ty.is_composite(),
        };
        require!(has_null, self.type_id, "has no null value");
        Ok(Instruction::value(
            Op::ConstantNull,
            Id(self.type_id),
            id,
            [],
        ))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.type_id])
    }

    fn describe(&self) -> String {
        format!(
            "declare the null constant {} of type {}",
            Id(self.fresh_id),
            Id(self.type_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddConstantNull as Add;
    use crate::transform::testing::*;

    fn add(ty: &str) -> Add {
        Add {
            fresh_id: id("new"),
            type_id: id(ty),
        }
    }

    #[test]
    fn scalars_and_composites_have_a_null() {
        let case = Case::new(
            "
              %unsized = OpTypeRuntimeArray %int
              %sampler = OpTypeSampler
            + %new = OpConstantNull %mat2 ; beside %StorageBuffer_int
            ",
        );
        case.applies(add("mat2"));
        for ty in ["void", "void_fn", "unsized", "sampler", "StorageBuffer_int"] {
            case.refuses(add(ty), "has no null value");
        }
    }

    #[test]
    fn pointers_have_one_where_they_may_vary() {
        let case = |capability, ty| {
            Case::new(&format!(
                "OpCapability {capability}\n+ %new = OpConstantNull %{ty} ; %Workgroup_int"
            ))
        };
        let in_buffers = case("VariablePointersStorageBuffer", "StorageBuffer_int");
        in_buffers.applies(add("StorageBuffer_int"));
        in_buffers.refuses(add("Workgroup_int"), "has no null value");
        for ty in ["StorageBuffer_int", "Workgroup_int"] {
            case("VariablePointers", ty).applies(add(ty));
        }
    }
}
