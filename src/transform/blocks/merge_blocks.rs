//! Joins a block to its only predecessor.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMergeBlocks {
    type Plan = BlockMerge;

    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<BlockMerge> {
        BlockMerge::plan(&cx.module, cx.block(self.block_id)?.id())
    }

    fn apply(&self, merge: BlockMerge, cx: &mut Context) {
        merge.apply(&mut cx.module);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id])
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
        let (tail, cfg) = module
            .block(second)
            .zip(module.cfg(second))
            .or_blame(second, "is not a block")?;
        let mut predecessors = cfg.predecessors(second);
        let only = predecessors
            .next()
            .filter(|&first| predecessors.len() == 0 && first != second);
        let head = only.and_then(|first| module.block(first));
        let head = head.or_blame(second, "does not have exactly one predecessor")?;
        let first = head.id();
        head.sole_successor()?;
        require!(cfg.is_reachable(first), first, "is unreachable");

        if head.merge_block().is_some_and(|merge| merge != second) {
            require!(
                tail.merge().is_none(),
                second,
                "heads a construct, and so does its predecessor"
            );
            let branches = matches!(tail.terminator().op, Op::Branch | Op::BranchConditional);
            require!(branches, second, "does not end as a loop header must");
        }
        let is_merge = |block| cfg.headers_merging_at(block).next().is_some();
        if cfg.is_merge_or_continue(second) {
            require!(
                !is_merge(first),
                first,
                "is a merge block, and cannot take a second role"
            );
            let reconverges =
                is_merge(second) && module.has_extension("SPV_KHR_maximal_reconvergence");
            require!(!reconverges, second, "is where invocations must reconverge");
            let switch = cfg
                .enclosing_switch(first)
                .and_then(|header| module.block(header));
            let is_case = switch.is_some_and(|switch| switch.branches_to(first));
            require!(
                !is_case,
                first,
                "starts a case of a switch, and cannot take a second role"
            );
        }
        Ok(BlockMerge { first, second })
    }

    pub fn apply(self, module: &mut Module) {
        let BlockMerge { first, second } = self;
        let Some(function) = module.function_of(first).map(Function::id) else {
            return;
        };
        let Some(mut tail) = module.take_block(second) else {
            return;
        };
        // With one predecessor, an `OpPhi` is just its one value.
        let phis = tail.body.drain(..tail.phis().len());
        let renamed: IdMap = phis
            .map(|phi| (phi.id, phi.id_at(0)))
            .chain([(second, first)])
            .collect();

        module.edit_block(first, |body| {
            body.pop();
            let merge = body.pop_if(|inst| inst.op.is_merge());
            let mut terminator = tail.body.pop();
            body.extend(tail.body);
            // A construct that ends at `second` vanishes.
            if let Some(mut merge) = merge.filter(|merge| merge.id_at(0) != second) {
                // No line may stand between the two, so the terminator's moves up.
                merge.lines = terminator
                    .as_mut()
                    .and_then(|it| it.lines.take())
                    .or(merge.lines);
                body.push(merge);
            }
            body.extend(terminator);
        });
        module.rename_uses(function, |_, id| renamed.rename(id));
        module.rename_annotated(|id| renamed.rename(id));
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationMergeBlocks as Merge;
    use crate::transform::testing::*;

    fn merge(block: &str) -> Merge {
        Merge {
            block_id: id(block),
        }
    }

    #[test]
    fn phis_give_way_to_their_values_and_names_follow() {
        let case = Case::new(
            "
            - OpName %x \"x\"
            + OpName %int_1 \"x\"
              %entry = OpLabel
            - OpBranch %second
            - %second = OpLabel
            - %x = OpPhi %int %int_1 %entry
              OpBranch %third
              %third = OpLabel
            - %y = OpPhi %int %x %second
            + %y = OpPhi %int %int_1 %entry
              OpReturn
            ",
        );
        case.applies(merge("second"));
        case.refuses(merge("entry"), "does not have exactly one predecessor");
    }

    #[test]
    fn a_loop_merge_moves_to_the_end_and_takes_the_line() {
        let case = Case::new(
            "
              %file = OpString \"a.frag\"
              %entry = OpLabel
              OpBranch %loop
              %loop = OpLabel
            - OpLoopMerge %end %body None
            - OpBranch %body
            - %body = OpLabel
              %again = OpLogicalNot %bool %true
              OpLine %file 3 0
            + OpLoopMerge %end %loop None
              OpBranchConditional %again %loop %end
              %end = OpLabel
              OpReturn
            ",
        );
        case.applies(merge("body"));
        case.refuses(merge("end"), "%body does not end in an OpBranch");
    }

    #[test]
    fn a_block_takes_no_second_role() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpBranch %loop
              %loop = OpLabel
              OpLoopMerge %end %continue None
              OpBranch %switch
              %switch = OpLabel
              OpSelectionMerge %after None
              OpSwitch %int_0 %case
              %case = OpLabel
              OpBranch %after
              %after = OpLabel
              OpBranch %continue
              %continue = OpLabel
              OpBranchConditional %true %end %loop
              %end = OpLabel
              OpReturn
            ",
        );
        case.refuses(merge("switch"), "and so does its predecessor");
        case.refuses(merge("after"), "%case starts a case");
        case.refuses(merge("continue"), "%after is a merge block");
    }
}
