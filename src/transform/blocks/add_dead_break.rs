//! Adds an edge that is never taken to the merge block of the innermost construct or loop.

use super::edges::with_dead_edge;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddDeadBreak {
    /// The result, since checking dominance takes a module with the edge in it.
    type Plan = Module;

    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<Module> {
        let (from, to) = (cx.block(self.from_block)?, cx.block(self.to_block)?);
        from.sole_successor()?;
        let cfg = cx.cfg(from.id())?;
        let around = match from.is_loop_header() {
            true => [Some(from.id()), None],
            false => [
                cfg.enclosing_header(from.id()),
                cfg.enclosing_loop(from.id()),
            ],
        };
        let mut headers = around
            .into_iter()
            .filter_map(|header| cx.module.block(header?));
        let header = headers.find(|header| header.merge_block() == Some(to.id()));
        let header = header.or_blame(to.id(), "does not end the innermost construct or loop")?;
        require!(cfg.is_reachable(to.id()), to.id(), "is unreachable");

        let is_continuing = header
            .continue_target()
            .is_some_and(|target| cfg.dominates(target, from.id()));
        let is_back_edge = from.branches_to(header.id()) && cfg.dominates(header.id(), from.id());
        require!(
            from.is_loop_header() || is_back_edge || !is_continuing,
            from.id(),
            "is in a continue construct, which only its back-edge block may leave",
        );
        with_dead_edge(cx, from, to, self.break_condition_value, &self.phi_id)
    }

    fn apply(&self, result: Module, cx: &mut Context) {
        cx.module = result;
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.from_block, self.to_block])
    }

    fn describe(&self) -> String {
        format!(
            "add a break from {} to {} that is never taken",
            Id(self.from_block),
            Id(self.to_block)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddDeadBreak as Break;
    use crate::transform::testing::*;

    fn dead_break(from: &str, to: &str, values: &str) -> Break {
        Break {
            from_block: id(from),
            to_block: id(to),
            break_condition_value: true,
            phi_id: numbers(values),
        }
    }

    #[test]
    fn breaks_from_a_loop_with_a_value_for_each_phi() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpBranch %loop
              %loop = OpLabel
              OpLoopMerge %end %continue None
              OpBranch %body
              %body = OpLabel
              %early = OpCopyObject %int %int_1
            - OpBranch %continue
            + OpBranchConditional %true %continue %end
              %continue = OpLabel
              %late = OpCopyObject %int %int_1
              OpBranch %latch
              %latch = OpLabel
              OpBranchConditional %true %loop %end
              %end = OpLabel
            - %x = OpPhi %int %late %latch
            + %x = OpPhi %int %late %latch %early %body
              OpReturn
            ",
        );
        case.applies(dead_break("body", "end", "early"));
        case.applies(dead_break("body", "end", "early spare"));
        case.refuses(dead_break("body", "end", ""), "is given no value");
        case.refuses(
            dead_break("body", "end", "true"),
            "%true has the wrong type",
        );
        case.refuses(dead_break("body", "end", "late"), "%late is not available");
        case.refuses(
            dead_break("entry", "end", "int_1"),
            "does not end the innermost construct",
        );
        case.refuses(
            dead_break("continue", "end", "late"),
            "only its back-edge block may leave",
        );
    }

    #[test]
    fn must_not_bypass_a_definition() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %first %first
              %first = OpLabel
              OpBranch %second
              %second = OpLabel
              %x = OpCopyObject %int %int_1
            - OpBranch %end
            + OpBranchConditional %true %end %end
              %end = OpLabel
              %y = OpCopyObject %int %x
              OpReturn
            ",
        );
        case.refuses(
            dead_break("first", "end", ""),
            "%x would not dominate all its uses",
        );
        case.applies(dead_break("second", "end", ""));
        case.refuses(dead_break("second", "end", "x"), "takes no new values");
    }
}
