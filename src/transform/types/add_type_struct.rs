//! Declares a struct type.

use super::parts::part_type;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeStruct {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require!(
            self.member_type_id.len() <= LONGEST_LIST,
            "the struct has too many members"
        );
        for &member in &self.member_type_id {
            let member = part_type(cx, member)?;
            let is_built_in = cx.module.has_decoration(member, Decoration::BuiltIn);
            require!(
                !is_built_in,
                member,
                "has built-in members, so it cannot be nested"
            );
        }
        Ok(Instruction::declaration(
            Op::TypeStruct,
            id,
            ids(&self.member_type_id),
        ))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id]).and(ids(&self.member_type_id))
    }

    fn describe(&self) -> String {
        format!(
            "declare the struct type {} {{{}}}",
            Id(self.fresh_id),
            list(ids(&self.member_type_id))
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeStruct as Add;
    use crate::transform::testing::*;

    fn add(members: &str) -> Add {
        Add {
            fresh_id: id("new"),
            member_type_id: numbers(members),
        }
    }

    #[test]
    fn may_be_empty_or_repeat_an_earlier_struct() {
        Case::new("+ %new = OpTypeStruct").applies(add(""));
        let case = Case::new(
            "
              %old = OpTypeStruct %int %vec2
            + %new = OpTypeStruct %int %vec2
            ",
        );
        case.applies(add("int vec2"));
    }

    #[test]
    fn refuses_members_that_cannot_be_nested() {
        let case = Case::new(
            "
            OpDecorate %buffer BufferBlock
            OpMemberDecorate %vertex 0 BuiltIn Position
            %buffer = OpTypeStruct %int
            %vertex = OpTypeStruct %vec4
            ",
        );
        case.refuses(add("int buffer"), "%buffer is an interface block");
        case.refuses(add("int vertex"), "%vertex has built-in members");
        case.refuses(add("int void"), "%void is not a type of values");
        case.refuses(add(&"int ".repeat(65_534)), "too many members");
    }
}
