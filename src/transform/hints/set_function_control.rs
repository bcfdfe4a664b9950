//! Sets a function's inlining and purity hints.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSetFunctionControl {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
