//! Swaps a block with the next one in its function's layout.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMoveBlockDown {
    /// The next block.
    type Plan = Id;

    fn check(&self, cx: &Context) -> Checked<Id> {
        let block = cx.def(self.block_id)?.id;
        let (function, position) = cx.module.block_position(block).or_blame(block, "is not a block")?;
        require!(position > 0, block, "is its function's entry");
        let next = function.blocks().nth(position + 1).or_blame(block, "is its function's last block")?.id();
        require!(function.cfg().is_reachable(block), block, "is unreachable");
        require!(!function.cfg().dominates(block, next), block, "dominates the next block");
        Ok(next)
    }

    fn apply(&self, next: Id, cx: &mut Context) {
        let block = cx.module.take_block(Id(self.block_id));
        cx.module.insert_blocks_after(next, block);
    }

    fn describe(&self) -> String {
        format!("move the block {} down by one", Id(self.block_id))
    }
}
