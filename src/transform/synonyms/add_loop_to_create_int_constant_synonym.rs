//! Computes an integer constant in a loop, as initial - step * iterations.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddLoopToCreateIntConstantSynonym {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
