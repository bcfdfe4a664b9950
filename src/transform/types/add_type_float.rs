//! Declares a floating-point type.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeFloat {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let width = self.width;
        let allowed = match width {
            16 => cx.module.has_capability(Capability::Float16),
            64 => cx.module.has_capability(Capability::Float64),
            _ => width == 32,
        };
        require!(
            allowed,
            "the module's capabilities do not allow floats of that width"
        );
        require!(
            cx.module.find_type(Type::Float { width }).is_none(),
            "that type is already declared"
        );
        Ok(Instruction::declaration(Op::TypeFloat, id, []).with_literals([width]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id])
    }

    fn describe(&self) -> String {
        format!(
            "declare the {}-bit float type {}",
            self.width,
            Id(self.fresh_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeFloat as Add;
    use crate::transform::testing::*;

    #[test]
    fn declares_a_new_width_that_the_capabilities_allow() {
        let case = Case::new(
            "
              OpCapability Float64
            + %new = OpTypeFloat 64 ; beside %float
            ",
        );
        let add = |width| Add {
            fresh_id: id("new"),
            width,
        };
        case.applies(add(64));
        case.refuses(add(32), "already declared");
        case.refuses(add(16), "do not allow floats of that width");
        case.refuses(add(8), "do not allow floats of that width");
    }
}
