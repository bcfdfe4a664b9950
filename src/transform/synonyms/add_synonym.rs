//! Recomputes a value by an identity such as x + 0.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddSynonym {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
