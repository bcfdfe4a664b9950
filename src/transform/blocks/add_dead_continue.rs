//! Adds an edge that is never taken to the continue target of the innermost loop.

use super::edges::with_dead_edge;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddDeadContinue {
    /// The result, since checking dominance takes a module with the edge in it.
    type Plan = Module;

    fn check(&self, cx: &Context) -> Checked<Module> {
        let from = cx.block(self.from_block)?;
        from.sole_successor()?;
        let cfg = cx.cfg(from.id())?;
        let target = from.continue_target().or_else(|| cfg.enclosing_continue_target(from.id()));
        let target = target.or_blame(from.id(), "is not in a loop")?;
        require!(cfg.is_reachable(target), target, "is unreachable");
        require!(!cfg.dominates(target, from.id()), from.id(), "is in the continue construct already");
        require!(!cfg.is_merge_block(target), target, "is a merge block as well as the continue target");
        with_dead_edge(cx, from, cx.block(target)?, self.continue_condition_value, &self.phi_id)
    }

    fn apply(&self, result: Module, cx: &mut Context) {
        cx.module = result;
    }

    fn describe(&self) -> String {
        format!("add a continue from {} that is never taken", Id(self.from_block))
    }
}
