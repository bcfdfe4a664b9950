//! Joins a block to its only predecessor.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMergeBlocks {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
