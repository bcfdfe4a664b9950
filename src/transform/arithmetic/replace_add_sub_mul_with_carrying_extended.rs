//! Takes a sum, difference or product from its carrying or extended form.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceAddSubMulWithCarryingExtended {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
