//! Puts a new block before a loop's header, through which every edge from outside the loop passes.

use crate::transform::prelude::*;

pub struct Plan {
    /// The branches and merge instructions outside the loop that name its header.
    entries: Vec<Site>,
    /// [`Id::NONE`] if it is unreachable. spirv-fuzz then takes the back edge for one from outside,
    /// and recordings hold the invalid result.
    back_edge_block: Id,
}

/// Whether an `OpPhi` of the header needs another in the preheader, to join the outside's values.
fn needs_join(phi: &Instruction) -> bool {
    phi.phi_inputs().count() != 2
}

impl Transform for proto::TransformationAddLoopPreheader {
    type Plan = Plan;

    fn fresh_ids(&self) -> Vec<u32> {
        [&self.phi_id[..], &[self.fresh_id]].concat()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let (header, phis) = cx
            .block(self.loop_header_block)
            .map(|it| (it.id(), it.phis()))?;
        require!(
            cx.block(header)?.is_loop_header(),
            header,
            "does not head a loop"
        );
        let mut fresh = FreshIds::new(cx);
        fresh.claim(self.fresh_id)?;
        let cfg = cx.cfg(header)?;
        let edge_count = cfg.predecessors(header).len();
        require!(
            edge_count >= 2,
            header,
            "is not entered from outside its loop"
        );

        let joins = phis.iter().filter(|phi| needs_join(phi)).count();
        let wanted = if edge_count > 2 { phis.len() } else { joins };
        let phi_ids = self
            .phi_id
            .get(..wanted)
            .or_blame(header, "has an OpPhi that is given no id")?;
        let (used, spare) = phi_ids.split_at(joins);
        fresh.claim_all(ids(used))?;
        ids(spare).try_for_each(|id| fresh.claim_spare(id))?;

        let is_inside = |block: &Id| *block == header || cfg.dominates(header, *block);
        let back_edge_block = cfg
            .predecessors(header)
            .filter(is_inside)
            .last()
            .unwrap_or_default();
        require!(
            joins == 0 || back_edge_block.is_some(),
            header,
            "has no reachable back edge"
        );
        let outside = |block| cx.module.block(block).filter(|_| !is_inside(&block));
        let branches = cfg
            .predecessors(header)
            .filter_map(outside)
            .map(Block::terminator_site);
        let headers = cfg
            .headers_merging_at(header)
            .chain(cfg.headers_continuing_at(header));
        let entries = branches
            .chain(headers.filter_map(outside).map(Block::ending))
            .collect();
        Ok(Plan {
            entries,
            back_edge_block,
        })
    }

    fn apply(
        &self,
        Plan {
            entries,
            back_edge_block,
        }: Plan,
        cx: &mut Context,
    ) {
        let (header, preheader) = (Id(self.loop_header_block), Id(self.fresh_id));
        for site in entries {
            cx.module
                .edit(site, |inst| inst.replace_uses(header, preheader));
        }
        let (mut body, mut join_ids) = (vec![], ids(&self.phi_id));
        cx.module.edit_phis(header, |phi| {
            if !needs_join(phi) {
                phi.set_id(
                    if phi.id_at(1) == back_edge_block {
                        3
                    } else {
                        1
                    },
                    preheader,
                );
            } else if let Some(join) = join_ids.next() {
                let (inside, outside): (Vec<_>, _) =
                    phi.phi_inputs().partition(|it| it.1 == back_edge_block);
                body.push(Instruction::phi(phi.ty, join, outside));
                let inputs = [(join, preheader)].into_iter().chain(inside);
                phi.operands = Instruction::phi(phi.ty, phi.id, inputs).operands;
            }
        });
        body.push(Instruction::branch(header));
        cx.module
            .insert_blocks_before(header, [Block::new(preheader, body)]);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.loop_header_block])
    }

    fn describe(&self) -> String {
        format!(
            "add the preheader {} to the loop at {}",
            Id(self.fresh_id),
            Id(self.loop_header_block)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddLoopPreheader as Add;
    use crate::transform::testing::*;

    fn add(header: &str, phis: &str) -> Add {
        Add {
            loop_header_block: id(header),
            fresh_id: id("before"),
            phi_id: numbers(phis),
        }
    }

    #[test]
    fn one_way_in_needs_no_new_phi() {
        let case = Case::new(
            "
              %entry = OpLabel
            - OpBranch %loop
            + OpBranch %before
            + %before = OpLabel
            + OpBranch %loop
              %loop = OpLabel
            - %i = OpPhi %int %i %loop %int_0 %entry
            + %i = OpPhi %int %i %loop %int_0 %before
              OpLoopMerge %end %loop None
              OpBranchConditional %true %end %loop
              %end = OpLabel
              OpReturn
            ",
        );
        case.applies(add("loop", ""));
        case.refuses(add("end", ""), "%end does not head a loop");
    }

    #[test]
    fn joins_several_ways_in_and_becomes_their_merge_block() {
        let case = Case::new(
            "
              %entry = OpLabel
            - OpSelectionMerge %loop None
            - OpBranchConditional %true %then %loop
            + OpSelectionMerge %before None
            + OpBranchConditional %true %then %before
              %then = OpLabel
            + OpBranch %before
            + %before = OpLabel
            + %start = OpPhi %int %int_0 %entry %int_1 %then
              OpBranch %loop
              %loop = OpLabel
            - %i = OpPhi %int %int_0 %entry %i %loop %int_1 %then
            + %i = OpPhi %int %start %before %i %loop
              OpLoopMerge %end %loop None
              OpBranchConditional %true %end %loop
              %end = OpLabel
              OpReturn
            ",
        );
        case.applies(add("loop", "start"));
        case.refuses(add("loop", ""), "is given no id");
        case.refuses(add("loop", "before"), "%before is named for two");
    }
}
