//! Adds an edge that is never taken to the continue target of the innermost loop.

use super::edges::with_dead_edge;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddDeadContinue {
    /// The result, since checking dominance takes a module with the edge in it.
    type Plan = Module;

    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<Module> {
        let from = cx.block(self.from_block)?;
        from.sole_successor()?;
        let cfg = cx.cfg(from.id())?;
        let target = from
            .continue_target()
            .or_else(|| cfg.enclosing_continue_target(from.id()));
        let target = target.or_blame(from.id(), "is not in a loop")?;
        require!(cfg.is_reachable(target), target, "is unreachable");
        require!(
            !cfg.dominates(target, from.id()),
            from.id(),
            "is in the continue construct already"
        );
        require!(
            !cfg.is_merge_block(target),
            target,
            "is a merge block as well as the continue target"
        );
        with_dead_edge(
            cx,
            from,
            cx.block(target)?,
            self.continue_condition_value,
            &self.phi_id,
        )
    }

    fn apply(&self, result: Module, cx: &mut Context) {
        cx.module = result;
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.from_block])
    }

    fn describe(&self) -> String {
        format!(
            "add a continue from {} that is never taken",
            Id(self.from_block)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddDeadContinue as Continue;
    use crate::transform::testing::*;

    fn dead_continue(from: &str) -> Continue {
        Continue {
            from_block: id(from),
            continue_condition_value: false,
            phi_id: numbers("int_1"),
        }
    }

    #[test]
    fn continues_from_the_body_of_a_loop() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpBranch %loop
              %loop = OpLabel
              OpLoopMerge %end %continue None
              OpBranch %first
              %first = OpLabel
              %x = OpCopyObject %int %int_1
            - OpBranch %second
            + OpBranchConditional %false %continue %second
              %second = OpLabel
              OpBranchConditional %false %end %continue
              %continue = OpLabel
            - %y = OpPhi %int %x %second
            + %y = OpPhi %int %x %second %int_1 %first
              %sum = OpIAdd %int %x %y
              OpBranch %loop
              %end = OpLabel
              OpReturn
            ",
        );
        case.applies(dead_continue("first"));
        case.refuses(dead_continue("loop"), "%x would not dominate all its uses");
        case.refuses(dead_continue("entry"), "%entry is not in a loop");
        case.refuses(dead_continue("second"), "does not end in an OpBranch");
        case.refuses(
            dead_continue("continue"),
            "in the continue construct already",
        );
    }

    #[test]
    fn leaves_an_unreachable_continue_target_alone() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpBranch %loop
              %loop = OpLabel
              OpLoopMerge %end %continue None
              OpBranch %end
              %continue = OpLabel
              OpBranch %loop
              %end = OpLabel
              OpReturn
            ",
        );
        case.refuses(dead_continue("loop"), "%continue is unreachable");
    }
}
