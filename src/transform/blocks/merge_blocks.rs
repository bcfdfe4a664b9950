//! Joins a block to its only predecessor.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMergeBlocks {
    type Plan = BlockMerge;

    fn check(&self, cx: &Context) -> Checked<BlockMerge> {
        BlockMerge::plan(&cx.module, cx.block(self.block_id)?.id())
    }

    fn apply(&self, merge: BlockMerge, cx: &mut Context) {
        merge.apply(&mut cx.module);
    }

    fn describe(&self) -> String {
        format!("merge the block {} into its predecessor", Id(self.block_id))
    }
}

/// Two blocks that can become one, under the label of the first.
pub struct BlockMerge {
    first: Id,
    second: Id,
}

impl BlockMerge {
    /// Requires that the block `second` can join its predecessor and leave control flow structured.
    pub fn plan(module: &Module, second: Id) -> Checked<BlockMerge> {
        let (tail, cfg) = module.block(second).zip(module.cfg(second)).or_blame(second, "is not a block")?;
        let mut predecessors = cfg.predecessors(second);
        let only = predecessors.next().filter(|&first| predecessors.len() == 0 && first != second);
        let head = only.and_then(|first| module.block(first));
        let head = head.or_blame(second, "does not have exactly one predecessor")?;
        let first = head.id();
        head.sole_successor()?;
        require!(cfg.is_reachable(first), first, "is unreachable");

        if head.merge_block().is_some_and(|merge| merge != second) {
            require!(tail.merge().is_none(), second, "heads a construct, and so does its predecessor");
            let branches = matches!(tail.terminator().op, Op::Branch | Op::BranchConditional);
            require!(branches, second, "does not end as a loop header must");
        }
        let is_merge = |block| cfg.headers_merging_at(block).next().is_some();
        if cfg.is_merge_or_continue(second) {
            require!(!is_merge(first), first, "is a merge block, and cannot take a second role");
            let reconverges = is_merge(second) && module.has_extension("SPV_KHR_maximal_reconvergence");
            require!(!reconverges, second, "is where invocations must reconverge");
            let switch = cfg.enclosing_switch(first).and_then(|header| module.block(header));
            let is_case = switch.is_some_and(|switch| switch.branches_to(first));
            require!(!is_case, first, "starts a case of a switch, and cannot take a second role");
        }
        Ok(BlockMerge { first, second })
    }

    pub fn apply(self, module: &mut Module) {
        let BlockMerge { first, second } = self;
        let Some(function) = module.function_of(first).map(Function::id) else { return };
        let Some(mut tail) = module.take_block(second) else { return };
        // With one predecessor, an `OpPhi` is just its one value.
        let phis = tail.body.drain(..tail.phis().len());
        let renamed: IdMap = phis.map(|phi| (phi.id, phi.id_at(0))).chain([(second, first)]).collect();

        module.edit_block(first, |body| {
            body.pop();
            let merge = body.pop_if(|inst| inst.op.is_merge());
            let mut terminator = tail.body.pop();
            body.extend(tail.body);
            // A construct that ends at `second` vanishes.
            if let Some(mut merge) = merge.filter(|merge| merge.id_at(0) != second) {
                // No line may stand between the two, so the terminator's moves up.
                merge.lines = terminator.as_mut().and_then(|it| it.lines.take()).or(merge.lines);
                body.push(merge);
            }
            body.extend(terminator);
        });
        module.rename_uses(function, |_, id| renamed.rename(id));
        module.rename_annotated(|id| renamed.rename(id));
    }
}
