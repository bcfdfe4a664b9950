//! Passes one argument through a Private variable.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceParameterWithGlobal {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
