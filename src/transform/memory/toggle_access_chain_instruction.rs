//! Switches between OpAccessChain and OpInBoundsAccessChain.

use crate::transform::prelude::*;

impl Transform for proto::TransformationToggleAccessChainInstruction {
    /// The access chain and its new opcode.
    type Plan = (Site, Op);

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, chain) = cx.locate(&self.instruction_descriptor)?;
        match chain.op {
            Op::AccessChain => Ok((site, Op::InBoundsAccessChain)),
            Op::InBoundsAccessChain => Ok((site, Op::AccessChain)),
            _ => Err(Refusal::new(
                "the instruction is neither OpAccessChain nor OpInBoundsAccessChain",
            )),
        }
    }

    fn apply(&self, (site, op): Self::Plan, cx: &mut Context) {
        cx.module.edit(site, |chain| chain.op = op);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        format!("toggle InBounds on {}", place(&self.instruction_descriptor))
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationToggleAccessChainInstruction as Toggle;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn toggles_both_ways() {
        let toggle = |op| Toggle {
            instruction_descriptor: at("entry", op),
        };
        let (plain, in_bounds) = (Op::AccessChain, Op::InBoundsAccessChain);
        for (old, new) in [(plain, in_bounds), (in_bounds, plain)] {
            let case = Case::new(&format!(
                "
                  %entry = OpLabel
                  %vector = OpVariable %Function_vec2 Function
                - %lane = {old} %Function_float %vector %int_1
                + %lane = {new} %Function_float %vector %int_1
                  OpReturn
                "
            ));
            case.applies(toggle(old));
            case.refuses(toggle(Op::Variable), "neither OpAccessChain nor");
        }
    }
}
