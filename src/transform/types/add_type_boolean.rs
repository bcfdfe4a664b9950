//! Declares the boolean type.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeBoolean {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require!(
            cx.module.find_type(Type::Bool).is_none(),
            "that type is already declared"
        );
        Ok(Instruction::declaration(Op::TypeBool, id, []))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id])
    }

    fn describe(&self) -> String {
        format!("declare the boolean type {}", Id(self.fresh_id))
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeBoolean as Add;
    use crate::transform::testing::*;

    #[test]
    fn declares_it_once() {
        let case = Case::new("+ %new = OpTypeBool");
        case.applies(Add {
            fresh_id: id("new"),
        });
        case.refuses(
            Add {
                fresh_id: id("main"),
            },
            "%main is already in use",
        );
        Case::new("; %bool").refuses(
            Add {
                fresh_id: id("new"),
            },
            "already declared",
        );
    }
}
