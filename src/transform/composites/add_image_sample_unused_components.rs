//! Samples an image with a longer coordinate whose extra components are ignored.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddImageSampleUnusedComponents {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
