//! Decorates a result in a dead block with RelaxedPrecision.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddRelaxedDecoration {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
