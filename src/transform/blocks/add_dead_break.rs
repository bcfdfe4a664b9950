//! Adds an edge that is never taken to the merge block of the innermost construct or loop.

use super::edges::with_dead_edge;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddDeadBreak {
    /// The result, since checking dominance takes a module with the edge in it.
    type Plan = Module;

    fn check(&self, cx: &Context) -> Checked<Module> {
        let (from, to) = (cx.block(self.from_block)?, cx.block(self.to_block)?);
        from.sole_successor()?;
        let cfg = cx.cfg(from.id())?;
        let around = match from.is_loop_header() {
            true => [Some(from.id()), None],
            false => [cfg.enclosing_header(from.id()), cfg.enclosing_loop(from.id())],
        };
        let mut headers = around.into_iter().filter_map(|header| cx.module.block(header?));
        let header = headers.find(|header| header.merge_block() == Some(to.id()));
        let header = header.or_blame(to.id(), "does not end the innermost construct or loop")?;
        require!(cfg.is_reachable(to.id()), to.id(), "is unreachable");

        let is_continuing = header.continue_target().is_some_and(|target| cfg.dominates(target, from.id()));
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

    fn describe(&self) -> String {
        format!("add a break from {} to {} that is never taken", Id(self.from_block), Id(self.to_block))
    }
}
