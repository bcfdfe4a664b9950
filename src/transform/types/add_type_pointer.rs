//! Declares a pointer type, which SPIR-V allows to repeat an earlier one.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypePointer {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        cx.ty(self.base_type_id)?;
        require!(
            StorageClass::from_u32(self.storage_class).is_some(),
            "that is not a storage class"
        );
        let declaration = Instruction::declaration(Op::TypePointer, id, []);
        Ok(declaration
            .with_literals([self.storage_class])
            .with_ids([Id(self.base_type_id)]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.base_type_id])
    }

    fn describe(&self) -> String {
        let (id, class) = (Id(self.fresh_id), storage_class(self.storage_class));
        format!(
            "declare {id}, a {class} pointer type to {}",
            Id(self.base_type_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypePointer as Add;
    use crate::spirv::StorageClass::Private;
    use crate::transform::testing::*;

    #[test]
    fn points_to_any_type() {
        let case = Case::new("+ %new = OpTypePointer Private %int ; beside %Private_int");
        let add = |storage_class, base| Add {
            fresh_id: id("new"),
            storage_class,
            base_type_id: id(base),
        };
        case.applies(add(Private as u32, "int"));
        case.refuses(add(Private as u32, "main"), "%main is not a type");
        case.refuses(add(99, "int"), "not a storage class");
    }
}
