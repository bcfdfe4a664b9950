//! Sets the first or second memory-access mask of a load, store or copy.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSetMemoryOperandsMask {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
