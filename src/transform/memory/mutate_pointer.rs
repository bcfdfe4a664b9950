//! Saves a pointee, overwrites it, and puts it back.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMutatePointer {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
