//! Reorders the inputs of an `OpPhi`.

use crate::transform::prelude::*;

impl Transform for proto::TransformationPermutePhiOperands {
    /// The `OpPhi` and its new operands.
    type Plan = (Site, Vec<Id>);

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, phi) = cx.local(self.result_id)?;
        require!(phi.op == Op::Phi, phi.id, "is not an OpPhi");
        let mut unplaced: Vec<_> = phi.phi_inputs().map(Some).collect();
        let is_complete = self.permutation.len() == unplaced.len();
        let inputs = self
            .permutation
            .iter()
            .map(|&old| unplaced.get_mut(old as usize)?.take().map(<[Id; 2]>::from));
        let inputs = inputs.collect::<Option<Vec<_>>>().filter(|_| is_complete);
        Ok((
            site,
            inputs
                .or_refuse("that is not a permutation of the inputs")?
                .into_flattened(),
        ))
    }

    fn apply(&self, (site, operands): Self::Plan, cx: &mut Context) {
        cx.module.recast(site, Op::Phi, operands);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.result_id])
    }

    fn describe(&self) -> String {
        format!(
            "put the inputs of the OpPhi {} in the order {}",
            Id(self.result_id),
            list(&self.permutation)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationPermutePhiOperands as Permute;
    use crate::transform::testing::*;

    #[test]
    fn each_index_names_the_input_that_moves_there() {
        let case = Case::new(
            "
              %entry = OpLabel
              OpSelectionMerge %end None
              OpSwitch %int_0 %end 1 %one 2 %two
              %one = OpLabel
              OpBranch %end
              %two = OpLabel
              OpBranch %end
              %end = OpLabel
            - %x = OpPhi %int %int_0 %entry %int_1 %one %int_2 %two
            + %x = OpPhi %int %int_2 %two %int_0 %entry %int_1 %one
              %y = OpCopyObject %int %x
              OpReturn
            ",
        );
        let permute = |phi, order: &[u32]| Permute {
            result_id: id(phi),
            permutation: order.to_vec(),
        };
        case.applies(permute("x", &[2, 0, 1]));
        case.refuses(permute("y", &[]), "%y is not an OpPhi");
        for order in [&[0, 1][..], &[0, 1, 1], &[0, 1, 3]] {
            case.refuses(permute("x", order), "not a permutation");
        }
    }
}
