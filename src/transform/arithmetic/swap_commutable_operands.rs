//! Swaps the operands of a commutative operation.

use crate::transform::prelude::*;

const COMMUTATIVE: [Op; 25] = [
    Op::IAdd,
    Op::FAdd,
    Op::IMul,
    Op::FMul,
    Op::Dot,
    Op::IAddCarry,
    Op::UMulExtended,
    Op::SMulExtended,
    Op::BitwiseAnd,
    Op::BitwiseOr,
    Op::BitwiseXor,
    Op::LogicalAnd,
    Op::LogicalOr,
    Op::LogicalEqual,
    Op::LogicalNotEqual,
    Op::IEqual,
    Op::INotEqual,
    Op::FOrdEqual,
    Op::FOrdNotEqual,
    Op::FUnordEqual,
    Op::FUnordNotEqual,
    Op::Ordered,
    Op::Unordered,
    Op::PtrEqual,
    Op::PtrNotEqual,
];

impl Transform for proto::TransformationSwapCommutableOperands {
    type Plan = Site;

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, inst) = cx.locate(&self.instruction_descriptor)?;
        require!(
            COMMUTATIVE.contains(&inst.op),
            "the operation is not commutative"
        );
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        cx.module.edit(site, |inst| inst.operands.reverse());
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        format!(
            "swap the operands of {}",
            place(&self.instruction_descriptor)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSwapCommutableOperands as Swap;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn swaps_only_where_the_order_does_not_matter() {
        let case = Case::new(
            "
              %entry = OpLabel
            - %sum = OpIAdd %int %int_1 %int_2
            + %sum = OpIAdd %int %int_2 %int_1
              %difference = OpISub %int %int_1 %int_2
              OpReturn
        ",
        );
        case.applies(Swap {
            instruction_descriptor: at("entry", Op::IAdd),
        });
        case.refuses(
            Swap {
                instruction_descriptor: at("entry", Op::ISub),
            },
            "not commutative",
        );
    }
}
