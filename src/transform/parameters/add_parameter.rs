//! Adds an unused parameter; each call is paired with its new argument.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddParameter {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
