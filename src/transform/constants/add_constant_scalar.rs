//! Declares a number; `word` holds its bits, low word first.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddConstantScalar {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
