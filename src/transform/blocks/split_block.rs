//! Cuts a block in two.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSplitBlock {
    /// The first instruction of the second half.
    type Plan = Site;

    const ROLE: Role = Role::Preparation;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Site> {
        cx.fresh(self.fresh_id)?;
        let (site, inst) = cx.locate(&self.instruction_to_split_before)?;
        let block = cx.block(site.block)?;
        require!(!block.is_loop_header(), site.block, "heads a loop");
        require!(
            site.index <= block.ending().index,
            "a merge instruction must stay with its branch"
        );
        require!(
            inst.op != Op::Variable,
            inst.id,
            "is a variable, and must stay in the entry block"
        );
        let is_join = inst.op == Op::Phi && inst.phi_inputs().count() != 1;
        require!(!is_join, inst.id, "joins several predecessors");
        require!(
            !block.cut_strands_sampled_image(site.index),
            "an OpSampledImage must stay with its uses"
        );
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

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id]).at(&self.instruction_to_split_before)
    }

    fn describe(&self) -> String {
        format!(
            "start a new block {} at {}",
            Id(self.fresh_id),
            place(&self.instruction_to_split_before)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSplitBlock as Split;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn split(base: &str, op: Op) -> Split {
        Split {
            instruction_to_split_before: at(base, op),
            fresh_id: id("half"),
        }
    }

    #[test]
    fn phis_follow_and_both_halves_are_dead() {
        let case = Case::new(
            "
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
              OpSelectionMerge %end None
              OpBranchConditional %false %dead %end
              %dead = OpLabel
            - %x = OpPhi %int %int_1 %entry
            + OpBranch %half
            + %half = OpLabel
            + %x = OpPhi %int %int_1 %dead
              OpBranch %end
              %end = OpLabel
            - %y = OpPhi %int %int_0 %entry %x %dead
            + %y = OpPhi %int %int_0 %entry %x %half
              OpReturn
            ",
        );
        assert!(
            !case
                .applies(split("x", Op::Phi))
                .facts
                .is_dead(named("half"))
        );
        case.refuses(split("y", Op::Phi), "%y joins several predecessors");
        case.refuses(split("entry", Op::Variable), "must stay in the entry block");
        case.refuses(
            split("entry", Op::BranchConditional),
            "must stay with its branch",
        );
        assert!(
            case.dead("dead")
                .applies(split("x", Op::Phi))
                .facts
                .is_dead(named("half"))
        );
    }

    #[test]
    fn keeps_loop_headers_and_sampled_images_whole() {
        let case = Case::new(
            "
              %image = OpTypeImage %float 2D 0 0 0 1 Unknown
              %sampler = OpTypeSampler
              %sampled = OpTypeSampledImage %image
              %some_image = OpUndef %image
              %some_sampler = OpUndef %sampler
              %entry = OpLabel
              %both = OpSampledImage %sampled %some_image %some_sampler
              %use = OpImage %image %both
              OpBranch %loop
              %loop = OpLabel
              OpLoopMerge %end %loop None
              OpBranchConditional %true %end %loop
              %end = OpLabel
              OpReturn
            ",
        );
        case.refuses(split("use", Op::Image), "must stay with its uses");
        case.refuses(split("loop", Op::LoopMerge), "%loop heads a loop");
    }
}
