//! Copies a pointee into a new variable.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddCopyMemory {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
