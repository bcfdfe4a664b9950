//! Swaps a block with the next one in its function's layout.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMoveBlockDown {
    /// The next block.
    type Plan = Id;

    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<Id> {
        let block = cx.def(self.block_id)?.id;
        let (function, position) = cx
            .module
            .block_position(block)
            .or_blame(block, "is not a block")?;
        require!(position > 0, block, "is its function's entry");
        let next = function
            .blocks()
            .nth(position + 1)
            .or_blame(block, "is its function's last block")?
            .id();
        require!(function.cfg().is_reachable(block), block, "is unreachable");
        require!(
            !function.cfg().dominates(block, next),
            block,
            "dominates the next block"
        );
        Ok(next)
    }

    fn apply(&self, next: Id, cx: &mut Context) {
        let block = cx.module.take_block(Id(self.block_id));
        cx.module.insert_blocks_after(next, block);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id])
    }

    fn describe(&self) -> String {
        format!("move the block {} down by one", Id(self.block_id))
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationMoveBlockDown as Move;
    use crate::transform::testing::*;

    #[test]
    fn moves_past_a_block_that_it_does_not_dominate() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpBranch %if
              %if = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %then %else
            - %then = OpLabel
            - OpBranch %end
              %else = OpLabel
              OpBranch %end
            + %then = OpLabel
            + OpBranch %end
              %unreachable = OpLabel
              OpReturn
              %end = OpLabel
              OpReturn
            ",
        );
        let down = |block| Move {
            block_id: id(block),
        };
        case.applies(down("then"));
        case.refuses(down("entry"), "is its function's entry");
        case.refuses(down("if"), "dominates the next block");
        case.refuses(down("unreachable"), "is unreachable");
        case.refuses(down("end"), "last block");
    }
}
