//! Copies a composite with one part replaced.

use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeInsert {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
