//! Calls a livesafe function, or any function from a dead block.

use crate::transform::prelude::*;

impl Transform for proto::TransformationFunctionCall {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
