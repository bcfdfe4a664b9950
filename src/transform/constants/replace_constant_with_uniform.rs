//! Replaces one use of a constant by a load of a uniform known to hold it.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceConstantWithUniform {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
