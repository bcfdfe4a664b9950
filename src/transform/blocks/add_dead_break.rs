//! Adds a break that is never taken; `phi_id` extends the OpPhis of its target.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddDeadBreak {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
