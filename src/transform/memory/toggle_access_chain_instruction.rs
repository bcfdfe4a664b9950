//! Switches between OpAccessChain and OpInBoundsAccessChain.

use crate::transform::prelude::*;

impl Transform for proto::TransformationToggleAccessChainInstruction {
    /// The access chain and its new opcode.
    type Plan = (Site, Op);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, chain) = cx.locate(&self.instruction_descriptor)?;
        match chain.op {
            Op::AccessChain => Ok((site, Op::InBoundsAccessChain)),
            Op::InBoundsAccessChain => Ok((site, Op::AccessChain)),
            _ => Err(Refusal::new("the instruction is neither OpAccessChain nor OpInBoundsAccessChain")),
        }
    }

    fn apply(&self, (site, op): Self::Plan, cx: &mut Context) {
        cx.module.edit(site, |chain| chain.op = op);
    }

    fn describe(&self) -> String {
        format!("toggle InBounds on {}", place(&self.instruction_descriptor))
    }
}
