//! Turns a comparison into the negation of its opposite.

use crate::transform::prelude::*;

impl Transform for proto::TransformationInvertComparisonOperator {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
