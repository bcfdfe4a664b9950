//! Declares an integer or floating-point constant.

use super::irrelevance::{declare, relevance, the_constant};
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddConstantScalar {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let ty = cx.def(self.type_id)?;
        require!(
            matches!(ty.op, Op::TypeInt | Op::TypeFloat),
            ty.id,
            "is not an integer or float type"
        );
        let words = ty.word(0).div_ceil(32) as usize;
        require!(
            self.word.len() == words,
            ty.id,
            "takes a different number of words"
        );
        Ok(
            Instruction::value(Op::Constant, ty.id, id, [])
                .with_literals(self.word.iter().copied()),
        )
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        declare(cx, declaration, relevance(self.is_irrelevant));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.type_id])
    }

    fn describe(&self) -> String {
        let constant = the_constant(self.fresh_id, relevance(self.is_irrelevant));
        let digits: String = self
            .word
            .iter()
            .rev()
            .map(|word| format!("{word:08x}"))
            .collect();
        format!(
            "declare {constant} of type {} with the bits 0x{digits}",
            Id(self.type_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddConstantScalar as Add;
    use crate::transform::testing::*;

    fn add(ty: &str, words: &[u32], is_irrelevant: bool) -> Add {
        Add {
            fresh_id: id("new"),
            type_id: id(ty),
            word: words.to_vec(),
            is_irrelevant,
        }
    }

    #[test]
    fn declares_a_number_relevant_or_not() {
        let case = Case::new("+ %new = OpConstant %float 1.5 ; beside %bool");
        for is_irrelevant in [false, true] {
            let cx = case.applies(add("float", &[1.5f32.to_bits()], is_irrelevant));
            assert_eq!(cx.is_irrelevant(named("new")), is_irrelevant);
        }
        case.refuses(
            add("bool", &[1], false),
            "%bool is not an integer or float type",
        );
    }

    #[test]
    fn the_words_fill_the_type() {
        let case = Case::new(
            "
              OpCapability Int64
              %long = OpTypeInt 64 1
            + %new = OpConstant %long !0x200000001
            ",
        );
        case.applies(add("long", &[1, 2], false));
        case.refuses(
            add("long", &[1], false),
            "%long takes a different number of words",
        );
    }
}
