//! Builds a composite from available values.

use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeConstruct {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
