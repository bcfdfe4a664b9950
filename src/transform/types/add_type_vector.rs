//! Declares a vector type. Like spirv-fuzz, it does not look for an earlier declaration.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeVector {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let (component, count) = (Id(self.component_type_id), self.component_count);
        require!(
            cx.ty(component)?.is_scalar(),
            component,
            "is not a scalar type"
        );
        require!(
            matches!(count, 2..=4 | 8 | 16),
            "no vector has that many components"
        );
        Ok(Instruction::declaration(Op::TypeVector, id, [component]).with_literals([count]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.component_type_id])
    }

    fn describe(&self) -> String {
        let (id, component) = (Id(self.fresh_id), Id(self.component_type_id));
        format!(
            "declare {id}, a vector type of {} components of type {component}",
            self.component_count
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeVector as Add;
    use crate::transform::testing::*;

    #[test]
    fn declares_a_vector_of_scalars() {
        let case = Case::new("+ %new = OpTypeVector %bool 3 ; beside %vec2");
        let add = |ty, component_count| Add {
            fresh_id: id("new"),
            component_type_id: id(ty),
            component_count,
        };
        case.applies(add("bool", 3));
        case.refuses(add("vec2", 3), "%vec2 is not a scalar type");
        case.refuses(add("main", 3), "%main is not a type");
        case.refuses(add("bool", 5), "that many components");
    }
}
