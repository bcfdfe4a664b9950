//! Reorders the inputs of an `OpPhi`.

use crate::transform::prelude::*;

impl Transform for proto::TransformationPermutePhiOperands {
    /// The `OpPhi` and its new operands.
    type Plan = (Site, Vec<Id>);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, phi) = cx.local(self.result_id)?;
        require!(phi.op == Op::Phi, phi.id, "is not an OpPhi");
        let mut unplaced: Vec<_> = phi.phi_inputs().map(Some).collect();
        let is_complete = self.permutation.len() == unplaced.len();
        let inputs =
            self.permutation.iter().map(|&old| unplaced.get_mut(old as usize)?.take().map(<[Id; 2]>::from));
        let inputs = inputs.collect::<Option<Vec<_>>>().filter(|_| is_complete);
        Ok((site, inputs.or_refuse("that is not a permutation of the inputs")?.into_flattened()))
    }

    fn apply(&self, (site, operands): Self::Plan, cx: &mut Context) {
        cx.module.recast(site, Op::Phi, operands);
    }

    fn describe(&self) -> String {
        format!("put the inputs of the OpPhi {} in the order {}", Id(self.result_id), list(&self.permutation))
    }
}
