//! Turns a branch into a selection on a constant, whose other arm is a new, empty, dead block.

use super::edges::foregone_choice;
use crate::transform::prelude::*;

pub struct Plan {
    branch: Site,
    successor: Id,
    choice: [Id; 3],
}

impl Transform for proto::TransformationAddDeadBlock {
    type Plan = Plan;

    const ROLE: Role = Role::Preparation;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let dead = cx.fresh(self.fresh_id)?;
        let block = cx.block(self.existing_block)?;
        require!(!block.is_loop_header(), block.id(), "heads a loop");
        let successor = block.sole_successor()?;
        require!(
            !cx.block(successor)?.is_loop_header(),
            successor,
            "heads a loop"
        );
        let choice = foregone_choice(cx, self.condition_value, successor, dead)?;
        let cfg = cx.cfg(block.id())?;
        require!(
            !cfg.is_merge_or_continue(successor),
            successor,
            "is a merge block or a continue target"
        );
        require!(
            cfg.dominates(block.id(), successor),
            block.id(),
            "does not dominate its successor"
        );
        Ok(Plan {
            branch: block.terminator_site(),
            successor,
            choice,
        })
    }

    fn apply(
        &self,
        Plan {
            branch,
            successor,
            choice,
        }: Plan,
        cx: &mut Context,
    ) {
        let dead = Id(self.fresh_id);
        cx.module.open_selection(branch, successor, choice);
        cx.module.insert_blocks_after(
            branch.block,
            [Block::new(dead, [Instruction::branch(successor)])],
        );
        cx.module
            .edit_phis(successor, |phi| phi.push_ids([phi.id_at(0), dead]));
        cx.add_dead_block(dead);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.existing_block])
    }

    fn describe(&self) -> String {
        format!(
            "add the dead block {} after {}",
            Id(self.fresh_id),
            Id(self.existing_block)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddDeadBlock as Add;
    use crate::transform::testing::*;

    fn add(after: &str, condition_value: bool) -> Add {
        Add {
            fresh_id: id("dead"),
            existing_block: id(after),
            condition_value,
        }
    }

    #[test]
    fn the_dead_block_repeats_each_phi_input() {
        let case = Case::new(
            "
              %entry = OpLabel
            - OpBranch %next
            + OpSelectionMerge %next None
            + OpBranchConditional %false %dead %next
            + %dead = OpLabel
            + OpBranch %next
              %next = OpLabel
            - %x = OpPhi %int %int_1 %entry
            + %x = OpPhi %int %int_1 %entry %int_1 %dead
              OpReturn
            ",
        );
        assert!(
            case.applies(add("entry", false))
                .facts
                .is_dead(named("dead"))
        );
        case.refuses(add("entry", true), "constant is not declared");
        case.refuses(add("next", false), "%next does not end in an OpBranch");
    }

    #[test]
    fn needs_a_successor_that_can_become_a_merge_block() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpBranch %loop
              %loop = OpLabel
              OpLoopMerge %end %continue None
              OpBranch %body
              %body = OpLabel
              OpBranch %continue
              %continue = OpLabel
              OpBranchConditional %true %loop %end
              %end = OpLabel
              OpBranch %last
              %unreachable = OpLabel
              OpBranch %last
              %last = OpLabel
              OpReturn
            ",
        );
        case.refuses(add("entry", true), "%loop heads a loop");
        case.refuses(add("loop", true), "%loop heads a loop");
        case.refuses(
            add("body", true),
            "%continue is a merge block or a continue target",
        );
        case.refuses(add("unreachable", true), "does not dominate its successor");
    }
}
