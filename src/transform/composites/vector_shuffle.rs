//! Builds a vector from the components of two others.

use crate::transform::prelude::*;

impl Transform for proto::TransformationVectorShuffle {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
