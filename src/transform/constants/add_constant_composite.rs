//! Declares a constant vector, matrix, array or struct.

use super::irrelevance::{declare, relevance, the_constant};
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddConstantComposite {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let (module, ty) = (&cx.module, cx.def(self.type_id)?.id);
        let count = module
            .part_count(ty)
            .or_blame(ty, "is not a composite type of known size")?;
        require!(!module.is_interface_block(ty), ty, "is an interface block");
        require!(
            self.constituent_id.len() == count as usize,
            ty,
            "has a different number of parts"
        );
        require!(
            count as usize <= LONGEST_LIST,
            ty,
            "has more parts than an instruction can list"
        );
        for (index, part) in (0..).zip(ids(&self.constituent_id)) {
            let def = cx.def(part)?;
            require!(
                module.part_type(ty, index) == Some(def.ty),
                part,
                "has the wrong type for its place"
            );
            let is_global_undef = def.op == Op::Undef && module.site(part).is_none();
            require!(
                def.op.is_constant() || is_global_undef,
                part,
                "is not a constant"
            );
        }
        Ok(Instruction::value(
            Op::ConstantComposite,
            ty,
            id,
            ids(&self.constituent_id),
        ))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        declare(cx, declaration, relevance(self.is_irrelevant));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.type_id]).and(ids(&self.constituent_id))
    }

    fn describe(&self) -> String {
        let constant = the_constant(self.fresh_id, relevance(self.is_irrelevant));
        format!(
            "declare {constant} of type {} from ({})",
            Id(self.type_id),
            list(ids(&self.constituent_id))
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddConstantComposite as Add;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
              OpDecorate %block Block
              %block = OpTypeStruct %int
              %pair = OpTypeStruct %int %float
              %array = OpTypeArray %int %int_2
              %unknown = OpUndef %float
            + %new = OpConstantComposite %pair %int_2 %unknown
              %entry = OpLabel
              %copy = OpCopyObject %int %int_2
              OpReturn
            ",
        )
    }

    fn add(ty: &str, parts: &str) -> Add {
        Add {
            fresh_id: id("new"),
            type_id: id(ty),
            constituent_id: numbers(parts),
            is_irrelevant: false,
        }
    }

    #[test]
    fn declares_a_composite_relevant_or_not() {
        for is_irrelevant in [false, true] {
            let cx = case().applies(Add {
                is_irrelevant,
                ..add("pair", "int_2 unknown")
            });
            assert_eq!(cx.is_irrelevant(named("new")), is_irrelevant);
        }
    }

    #[test]
    fn the_parts_are_constants_that_fit_the_type() {
        let case = case();
        case.refuses(add("int", "int_2"), "%int is not a composite type");
        case.refuses(add("block", "int_2"), "%block is an interface block");
        case.refuses(
            add("array", "int_2"),
            "%array has a different number of parts",
        );
        case.refuses(add("pair", "unknown int_2"), "%unknown has the wrong type");
        case.refuses(add("array", "int_2 copy"), "%copy is not a constant");
    }
}
