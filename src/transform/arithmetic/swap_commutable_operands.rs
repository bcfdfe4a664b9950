//! Exchanges the operands of a commutative operation.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSwapCommutableOperands {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
