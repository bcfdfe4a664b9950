//! Adds a block behind a branch that is never taken.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddDeadBlock {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
