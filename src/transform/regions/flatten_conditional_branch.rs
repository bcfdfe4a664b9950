//! Runs both arms of a selection, guarding their side effects and selecting the results.

use crate::transform::prelude::*;

impl Transform for proto::TransformationFlattenConditionalBranch {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
