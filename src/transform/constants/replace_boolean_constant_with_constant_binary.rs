//! Replaces one use of true or false by a comparison of two constants.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceBooleanConstantWithConstantBinary {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
