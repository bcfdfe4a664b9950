//! Gathers the edges that enter a loop in a new block.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddLoopPreheader {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
