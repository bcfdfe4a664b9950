//! Makes two blocks the header and the merge block of a selection whose arms are the same. The
//! condition is an irrelevant constant, which later transformations may replace.

use crate::transform::prelude::*;

impl Transform for proto::TransformationWrapRegionInSelection {
    /// The entry's `OpBranch`, and the operands that it gets.
    type Plan = (Site, [Id; 3]);

    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let header = cx.block(self.region_entry_block_id)?;
        let (entry, exit) = (header.id(), cx.block(self.region_exit_block_id)?.id());
        require!(header.merge().is_none(), entry, "heads a construct already");
        let successor = header.sole_successor()?;
        let op = if self.branch_condition {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        };
        let mut globals = cx.module.globals().iter();
        let condition = globals.find(|inst| inst.op == op && cx.is_irrelevant(inst.id));
        let condition = condition
            .or_refuse("no irrelevant boolean constant has that value")?
            .id;

        let cfg = cx.cfg(entry)?;
        require!(
            entry != exit && cfg.dominates(entry, exit),
            entry,
            "does not strictly dominate the exit"
        );
        require!(
            cfg.post_dominates(exit, entry),
            exit,
            "does not post-dominate the entry"
        );
        require!(!cfg.is_merge_block(exit), exit, "is a merge block already");
        let construct = |block| {
            (
                cfg.enclosing_header(block),
                cfg.is_in_continue_construct(block),
            )
        };
        require!(
            construct(entry) == construct(exit),
            "the entry and the exit are in different constructs"
        );
        Ok((header.terminator_site(), [condition, successor, successor]))
    }

    fn apply(&self, (branch, choice): Self::Plan, cx: &mut Context) {
        cx.module
            .open_selection(branch, Id(self.region_exit_block_id), choice);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.region_entry_block_id, self.region_exit_block_id])
    }

    fn describe(&self) -> String {
        let (entry, exit) = (
            Id(self.region_entry_block_id),
            Id(self.region_exit_block_id),
        );
        format!("wrap the blocks from {entry} to {exit} in a selection whose arms are the same")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationWrapRegionInSelection as Wrap;
    use crate::transform::testing::*;

    fn wrap(entry: &str, exit: &str) -> Wrap {
        Wrap {
            region_entry_block_id: id(entry),
            region_exit_block_id: id(exit),
            branch_condition: true,
        }
    }

    #[test]
    fn wraps_whole_constructs_under_an_irrelevant_constant() {
        let case = Case::new(
            "
              %any = OpConstantTrue %bool
              %entry = OpLabel
            - OpBranch %if
            + OpSelectionMerge %last None
            + OpBranchConditional %any %if %if
              %if = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %then %then
              %then = OpLabel
              OpBranch %end
              %end = OpLabel
              OpBranch %last
              %last = OpLabel
              OpReturn
            ",
        );
        case.refuses(wrap("entry", "last"), "no irrelevant boolean constant");
        let case = case.irrelevant("any");
        case.applies(wrap("entry", "last"));
        case.refuses(wrap("entry", "entry"), "does not strictly dominate");
        case.refuses(wrap("if", "last"), "%if heads a construct already");
        case.refuses(wrap("entry", "end"), "%end is a merge block already");
        case.refuses(wrap("entry", "then"), "in different constructs");
    }
}
