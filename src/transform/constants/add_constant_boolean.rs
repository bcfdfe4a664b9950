//! Declares `true` or `false`.

use super::irrelevance::{declare, relevance, the_constant};
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddConstantBoolean {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let ty = cx
            .module
            .find_type(Type::Bool)
            .or_refuse("the module has no boolean type")?;
        let op = if self.is_true {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        };
        Ok(Instruction::value(op, ty, id, []))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        declare(cx, declaration, relevance(self.is_irrelevant));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id])
    }

    fn describe(&self) -> String {
        format!(
            "declare {} = {}",
            the_constant(self.fresh_id, relevance(self.is_irrelevant)),
            self.is_true
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddConstantBoolean as Add;
    use crate::transform::testing::*;

    fn add(is_true: bool, is_irrelevant: bool) -> Add {
        Add {
            fresh_id: id("new"),
            is_true,
            is_irrelevant,
        }
    }

    #[test]
    fn declares_either_value_relevant_or_not() {
        let cx =
            Case::new("+ %new = OpConstantTrue %bool ; beside %true").applies(add(true, false));
        assert!(!cx.is_irrelevant(named("new")));
        let cx = Case::new("+ %new = OpConstantFalse %bool").applies(add(false, true));
        assert!(cx.is_irrelevant(named("new")));
    }

    #[test]
    fn needs_the_type() {
        Case::new("").refuses(add(true, false), "no boolean type");
    }
}
