//! Negates the condition of a branch, and swaps its targets and their weights.

use crate::transform::prelude::*;

pub struct Plan {
    branch: Site,
    /// Before the merge instruction, if there is one.
    ending: Site,
    negation: Instruction,
}

impl Transform for proto::TransformationSwapConditionalBranchOperands {
    type Plan = Plan;

    const RISK: Risk = Risk::Low;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let negated = cx.fresh(self.fresh_id)?;
        let (branch, inst) = cx.locate(&self.instruction_descriptor)?;
        require!(
            inst.op == Op::BranchConditional,
            "that is not an OpBranchConditional"
        );
        let (condition, _) = cx.value(inst.id_at(0))?;
        let negation = Instruction::value(Op::LogicalNot, condition.ty, negated, [condition.id]);
        Ok(Plan {
            branch,
            ending: cx.block(branch.block)?.ending(),
            negation,
        })
    }

    fn apply(
        &self,
        Plan {
            branch,
            ending,
            negation,
        }: Plan,
        cx: &mut Context,
    ) {
        cx.module.edit(branch, |branch| {
            branch.set_id(0, negation.id);
            let targets_and_weights = branch.operands.get_mut(1..).unwrap_or_default();
            targets_and_weights
                .chunks_mut(2)
                .for_each(<[Operand]>::reverse);
        });
        cx.module.insert(ending, [negation]);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id]).at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        let (branch, negated) = (place(&self.instruction_descriptor), Id(self.fresh_id));
        format!("swap the targets of {branch}, negating its condition as {negated}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSwapConditionalBranchOperands as Swap;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn the_weights_follow_their_targets() {
        let case = Case::new(
            "
              %entry = OpLabel
            + %not = OpLogicalNot %bool %true
              OpSelectionMerge %end None
            - OpBranchConditional %true %then %end 9 1
            + OpBranchConditional %not %end %then 1 9
              %then = OpLabel
              OpBranch %end
              %end = OpLabel
              OpReturn
            ",
        );
        let swap = |block, op, fresh| Swap {
            instruction_descriptor: at(block, op),
            fresh_id: id(fresh),
        };
        case.applies(swap("entry", Op::BranchConditional, "not"));
        case.refuses(
            swap("entry", Op::BranchConditional, "end"),
            "%end is already in use",
        );
        case.refuses(
            swap("then", Op::Branch, "not"),
            "not an OpBranchConditional",
        );
    }
}
