//! Sets the weights of a conditional branch.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAdjustBranchWeights {
    type Plan = (Site, [u32; 2]);

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, branch) = cx.locate(&self.instruction_descriptor)?;
        require!(
            branch.op == Op::BranchConditional,
            "only an OpBranchConditional has weights"
        );
        // spirv-fuzz replays any two numbers, even those that the specification advises against.
        let weights = self.branch_weights.or_refuse("it gives no weights")?;
        Ok((site, [weights.first, weights.second]))
    }

    fn apply(&self, (site, weights): Self::Plan, cx: &mut Context) {
        cx.module.edit(site, |branch| {
            branch.operands.truncate(3);
            branch.operands.extend(weights.map(Operand::Literal));
        });
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        let weights = self.branch_weights.unwrap_or_default();
        format!(
            "weight {} as {} to {}",
            place(&self.instruction_descriptor),
            weights.first,
            weights.second
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::{TransformationAdjustBranchWeights as Adjust, UInt32Pair};
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn weighted(before: &str) -> Case {
        Case::new(&format!(
            "
              %header = OpLabel
              OpSelectionMerge %merge None
            - OpBranchConditional %true %merge %merge {before}
            + OpBranchConditional %true %merge %merge 3 4
              %merge = OpLabel
              OpReturn
            "
        ))
    }

    fn adjust(block: &str, op: Op) -> Adjust {
        Adjust {
            instruction_descriptor: at(block, op),
            branch_weights: Some(UInt32Pair {
                first: 3,
                second: 4,
            }),
        }
    }

    #[test]
    fn adds_or_replaces_weights() {
        weighted("").applies(adjust("header", Op::BranchConditional));
        weighted("1 2").applies(adjust("header", Op::BranchConditional));
    }

    #[test]
    fn needs_a_conditional_branch_and_weights() {
        let case = weighted("");
        case.refuses(adjust("merge", Op::Return), "only an OpBranchConditional");
        case.refuses(
            adjust("merge", Op::BranchConditional),
            "%merge is not followed by",
        );
        case.refuses(
            Adjust {
                branch_weights: None,
                ..adjust("header", Op::BranchConditional)
            },
            "no weights",
        );
    }
}
