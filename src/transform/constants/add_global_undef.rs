//! Declares an undefined value at module scope.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddGlobalUndef {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let ty = cx.ty(self.type_id)?;
        require!(
            ty != Type::Function && !ty.is_pointer(),
            self.type_id,
            "is a function or pointer type"
        );
        Ok(Instruction::value(Op::Undef, Id(self.type_id), id, []))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.type_id])
    }

    fn describe(&self) -> String {
        format!(
            "declare the undefined value {} of type {}",
            Id(self.fresh_id),
            Id(self.type_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddGlobalUndef as Add;
    use crate::transform::testing::*;

    #[test]
    fn declares_an_undefined_value_that_is_no_pointer() {
        let case = Case::new("+ %new = OpUndef %vec2 ; beside %Private_vec2");
        let add = |ty| Add {
            fresh_id: id("new"),
            type_id: id(ty),
        };
        case.applies(add("vec2"));
        case.refuses(add("Private_vec2"), "is a function or pointer type");
        case.refuses(add("void_fn"), "is a function or pointer type");
        case.refuses(add("main"), "%main is not a type");
    }
}
