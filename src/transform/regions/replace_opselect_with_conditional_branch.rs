//! Turns an `OpSelect` that starts a block into an `OpPhi` after a selection with empty arms. One
//! arm, whose id is zero, may be just an edge.

use crate::transform::prelude::*;

type Replace = proto::TransformationReplaceOpSelectWithConditionalBranch;

impl Transform for Replace {
    /// The `OpSelect`, and its block's predecessor.
    type Plan = (Site, Id);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.true_block_id, self.false_block_id]
    }

    fn check(&self, cx: &Context) -> Checked<(Site, Id)> {
        require!(arms(self) != [None, None], "neither arm is given a block");
        FreshIds::new(cx).claim_all(arms(self).into_iter().flatten())?;
        let (site, select) = cx.local(self.select_id)?;
        require!(select.op == Op::Select, select.id, "is not an OpSelect");
        require!(
            cx.value(select.id_at(0))?.1 == Type::Bool,
            select.id,
            "selects by a vector"
        );
        require!(site.index == 0, select.id, "does not start its block");
        let cfg = cx.cfg(site.block)?;
        require!(
            !cfg.is_merge_block(site.block),
            site.block,
            "is a merge block already"
        );
        let [header] = cfg.distinct_predecessors(site.block)[..] else {
            return Err(Refusal::about(
                site.block,
                "does not have exactly one predecessor",
            ));
        };
        require!(
            cx.block(header)?.merge().is_none(),
            header,
            "heads a construct already"
        );
        cx.block(header)?.sole_successor()?;
        Ok((site, header))
    }

    fn apply(&self, (site, header): (Site, Id), cx: &mut Context) {
        let (module, merge) = (&mut cx.module, site.block);
        let [condition, if_true, if_false] = [0, 1, 2].map(|operand| module[site].id_at(operand));
        let [to_true, to_false] = arms(self).map(|arm| arm.unwrap_or(merge));
        let [from_true, from_false] = arms(self).map(|arm| arm.unwrap_or(header));
        module.recast(site, Op::Phi, [if_true, from_true, if_false, from_false]);
        module.edit_block(header, |body| {
            body.pop();
            body.push(Instruction::selection_merge(merge));
            body.push(Instruction::effect(
                Op::BranchConditional,
                [condition, to_true, to_false],
            ));
        });
        let blocks = arms(self)
            .into_iter()
            .flatten()
            .map(|arm| Block::new(arm, [Instruction::branch(merge)]));
        module.insert_blocks_before(merge, blocks);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.select_id])
    }

    fn describe(&self) -> String {
        format!(
            "replace the OpSelect {} by a conditional branch and an OpPhi",
            Id(self.select_id)
        )
    }
}

fn arms(message: &Replace) -> [Option<Id>; 2] {
    [message.true_block_id, message.false_block_id]
        .map(|arm| Some(Id(arm)).filter(|arm| arm.is_some()))
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceOpSelectWithConditionalBranch as Replace;
    use crate::transform::testing::*;

    fn replace(select: &str, true_block_id: u32, false_block_id: u32) -> Replace {
        Replace {
            select_id: id(select),
            true_block_id,
            false_block_id,
        }
    }

    #[test]
    fn an_arm_without_a_block_comes_from_the_header() {
        let case = Case::new(
            "
              %entry = OpLabel
              %first = OpSelect %int %true %int_1 %int_2
            + OpSelectionMerge %next None
            + OpBranchConditional %true %next %else
            + %else = OpLabel
              OpBranch %next
              %next = OpLabel
            - %x = OpSelect %int %true %int_1 %int_2
            + %x = OpPhi %int %int_1 %entry %int_2 %else
              %later = OpSelect %int %true %int_1 %int_2
              OpReturn
            ",
        );
        let arm = id("else");
        case.applies(replace("x", 0, arm));
        case.refuses(replace("x", 0, 0), "neither arm");
        case.refuses(replace("x", arm, arm), "%else is named for two");
        case.refuses(replace("later", 0, arm), "%later does not start its block");
        case.refuses(
            replace("first", 0, arm),
            "does not have exactly one predecessor",
        );
    }
}
