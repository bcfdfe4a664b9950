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

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, inst) = cx.locate(&self.instruction_descriptor)?;
        require!(COMMUTATIVE.contains(&inst.op), "the operation is not commutative");
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        cx.module.edit(site, |inst| inst.operands.reverse());
    }

    fn describe(&self) -> String {
        format!("swap the operands of {}", place(&self.instruction_descriptor))
    }
}
