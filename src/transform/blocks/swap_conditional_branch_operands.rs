//! Negates the condition of a branch and exchanges its targets.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSwapConditionalBranchOperands {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
