//! Declares an array type.

use super::parts::part_type;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeArray {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let element = part_type(cx, self.element_type_id)?;
        let (length, ty) = cx.value(self.size_id)?;
        let is_one_word = length.op == Op::Constant && ty.is_int() && length.operands.len() == 1;
        require!(
            is_one_word,
            length.id,
            "is not an integer constant of at most 32 bits"
        );
        // An unsigned length is read as signed too.
        require!(
            length.word(0).cast_signed() > 0,
            length.id,
            "is not positive"
        );
        Ok(Instruction::declaration(
            Op::TypeArray,
            id,
            [element, length.id],
        ))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.element_type_id, self.size_id])
    }

    fn describe(&self) -> String {
        let [id, element, length] = [self.fresh_id, self.element_type_id, self.size_id].map(Id);
        format!("declare {id}, an array type of length {length} with elements of type {element}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeArray as Add;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
              OpDecorate %block Block
              %block = OpTypeStruct %int
              %tunable = OpSpecConstant %int 3 ; and %int_0 %float_3 %uint_3000000000
            + %new = OpTypeArray %vec2 %int_3
            ",
        )
    }

    fn add(element: &str, length: &str) -> Add {
        Add {
            fresh_id: id("new"),
            element_type_id: id(element),
            size_id: id(length),
        }
    }

    #[test]
    fn elements_are_values_outside_any_interface() {
        let case = case();
        case.applies(add("vec2", "int_3"));
        case.refuses(add("block", "int_3"), "%block is an interface block");
        case.refuses(add("void_fn", "int_3"), "%void_fn is not a type of values");
    }

    #[test]
    fn the_length_is_a_positive_integer_constant() {
        let case = case();
        case.refuses(
            add("vec2", "tunable"),
            "%tunable is not an integer constant",
        );
        case.refuses(
            add("vec2", "float_3"),
            "%float_3 is not an integer constant",
        );
        case.refuses(add("vec2", "int_0"), "is not positive");
        case.refuses(add("vec2", "uint_3000000000"), "is not positive");
    }
}
