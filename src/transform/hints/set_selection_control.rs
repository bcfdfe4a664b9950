//! Sets a selection's flattening hint.

use crate::transform::prelude::*;

const CONTROLS: [&str; 3] = ["None", "Flatten", "DontFlatten"];

impl Transform for proto::TransformationSetSelectionControl {
    /// The `OpSelectionMerge`.
    type Plan = Site;

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Site> {
        require!(
            (self.selection_control as usize) < CONTROLS.len(),
            "that is not a selection control"
        );
        // Any result in the block may stand for it.
        let id = cx.def(self.block_id)?.id;
        let header = cx
            .module
            .block_of(id)
            .filter(|block| block.is_selection_header());
        Ok(header.or_blame(id, "does not head a selection")?.ending())
    }

    fn apply(&self, merge: Site, cx: &mut Context) {
        cx.module.edit(merge, |merge| {
            merge.set(1, Operand::Literal(self.selection_control))
        });
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id])
    }

    fn describe(&self) -> String {
        let control = CONTROLS
            .get(self.selection_control as usize)
            .unwrap_or(&"invalid");
        format!(
            "set the control of the selection at {} to {control}",
            Id(self.block_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSetSelectionControl as Set;
    use crate::transform::testing::*;

    #[test]
    fn sets_the_control_of_a_selection_only() {
        let case = Case::new(
            "
              %header = OpLabel
            - OpSelectionMerge %merge None
            + OpSelectionMerge %merge DontFlatten
              OpBranchConditional %true %merge %merge
              %merge = OpLabel
              OpReturn
            ",
        );
        let set = |block, selection_control| Set {
            block_id: id(block),
            selection_control,
        };
        case.applies(set("header", 2));
        case.refuses(set("merge", 2), "%merge does not head a selection");
        case.refuses(set("absent", 2), "%absent does not exist");
        case.refuses(set("header", 3), "not a selection control");
    }
}
