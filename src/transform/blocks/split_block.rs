//! Cuts a block in two.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSplitBlock {
    /// The first instruction of the second half.
    type Plan = Site;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Site> {
        cx.fresh(self.fresh_id)?;
        let (site, inst) = cx.locate(&self.instruction_to_split_before)?;
        let block = cx.block(site.block)?;
        require!(!block.is_loop_header(), site.block, "heads a loop");
        require!(site.index <= block.ending().index, "a merge instruction must stay with its branch");
        require!(inst.op != Op::Variable, inst.id, "is a variable, and must stay in the entry block");
        let is_join = inst.op == Op::Phi && inst.phi_inputs().count() != 1;
        require!(!is_join, inst.id, "joins several predecessors");
        require!(!block.cut_strands_sampled_image(site.index), "an OpSampledImage must stay with its uses");
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let second = Id(self.fresh_id);
        cx.module.split_block(site, second);
        cx.module.edit_phis(second, |phi| phi.set_id(1, site.block));
        if cx.facts.is_dead(site.block) {
            cx.add_dead_block(second);
        }
    }

    fn describe(&self) -> String {
        format!("start a new block {} at {}", Id(self.fresh_id), place(&self.instruction_to_split_before))
    }
}
