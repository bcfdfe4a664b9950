//! Declares a function type.

use super::parts::value_type;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeFunction {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let result = Id(self.return_type_id);
        require!(
            cx.ty(result)? != Type::Function,
            result,
            "cannot be returned"
        );
        require!(
            self.argument_type_id.len() <= LONGEST_LIST,
            "the function type has too many parameters"
        );
        let mut types = vec![result];
        for &parameter in &self.argument_type_id {
            types.push(value_type(cx, parameter)?);
        }
        require!(
            cx.module.find_signature(&types).is_none(),
            "that type is already declared"
        );
        Ok(Instruction::declaration(Op::TypeFunction, id, types))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.return_type_id]).and(ids(&self.argument_type_id))
    }

    fn describe(&self) -> String {
        let (id, parameters) = (Id(self.fresh_id), list(ids(&self.argument_type_id)));
        format!(
            "declare the function type {id}, from ({parameters}) to {}",
            Id(self.return_type_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeFunction as Add;
    use crate::transform::testing::*;

    #[test]
    fn declares_each_signature_once() {
        let case = Case::new("+ %new = OpTypeFunction %void %int %Function_vec2");
        let add = |result, parameters| Add {
            fresh_id: id("new"),
            return_type_id: id(result),
            argument_type_id: numbers(parameters),
        };
        case.applies(add("void", "int Function_vec2"));
        case.refuses(add("void", ""), "already declared");
        case.refuses(add("void_fn", "int"), "%void_fn cannot be returned");
        case.refuses(add("int", "int void"), "%void is not a type of values");
    }
}
