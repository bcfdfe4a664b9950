//! Changes what an OpPhi takes from a dead block.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceOpPhiIdFromDeadPredecessor {
    type Plan = Site;

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, phi) = cx.local(self.opphi_id)?;
        require!(phi.op == Op::Phi, phi.id, "is not an OpPhi");
        let predecessor = cx.block(self.pred_label_id)?;
        require!(
            cx.facts.is_dead(predecessor.id()),
            predecessor.id(),
            "is not known to be dead"
        );
        require!(
            predecessor.branches_to(site.block),
            predecessor.id(),
            "does not lead to the OpPhi"
        );
        let (new, _) = cx.available(self.replacement_id, predecessor.terminator_site())?;
        require!(new.ty == phi.ty, new.id, "has the wrong type");
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        cx.module.edit(site, |phi| {
            for [value, from] in phi.operands.as_chunks_mut().0 {
                if from.word() == self.pred_label_id {
                    *value = Operand::Id(Id(self.replacement_id));
                }
            }
        });
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.opphi_id, self.replacement_id, self.pred_label_id])
    }

    fn describe(&self) -> String {
        let [phi, new, predecessor] =
            [self.opphi_id, self.replacement_id, self.pred_label_id].map(Id);
        format!("make the OpPhi {phi} take {new} from the dead block {predecessor}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceOpPhiIdFromDeadPredecessor as Replace;
    use crate::transform::testing::*;

    fn case() -> Case {
        let listing = "
              %entry = OpLabel
              OpSelectionMerge %merge None
              OpBranchConditional %true %merge %dead
              %dead = OpLabel
              %anything = OpCopyObject %int %int_2
              OpBranch %merge
              %merge = OpLabel
            - %phi = OpPhi %int %int_1 %entry %int_1 %dead
            + %phi = OpPhi %int %int_1 %entry %anything %dead
              OpReturn
        ";
        Case::new(listing).dead("dead")
    }

    fn replace(predecessor: &str, new: &str) -> Replace {
        Replace {
            opphi_id: id("phi"),
            pred_label_id: id(predecessor),
            replacement_id: id(new),
        }
    }

    #[test]
    fn changes_only_the_input_from_the_dead_block() {
        case().applies(replace("dead", "anything"));
    }

    #[test]
    fn needs_a_dead_predecessor_and_a_value_that_fits_there() {
        case().refuses(replace("entry", "int_2"), "%entry is not known to be dead");
        case()
            .dead("merge")
            .refuses(replace("merge", "int_2"), "does not lead to the OpPhi");
        case().refuses(replace("dead", "phi"), "%phi is not available");
        case().refuses(replace("dead", "true"), "%true has the wrong type");
        case().refuses(
            Replace {
                opphi_id: id("anything"),
                ..replace("dead", "int_2")
            },
            "is not an OpPhi",
        );
    }
}
