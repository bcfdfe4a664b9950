//! Stores a value in a new variable and loads it back as a synonym.

use crate::transform::prelude::*;

impl Transform for proto::TransformationPushIdThroughVariable {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
