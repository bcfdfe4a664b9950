//! Turns the store of a loaded value into an OpCopyMemory.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceLoadStoreWithCopyMemory {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
