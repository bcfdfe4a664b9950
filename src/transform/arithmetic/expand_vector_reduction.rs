//! Recomputes an OpAny or OpAll one component at a time.

use crate::transform::prelude::*;

impl Transform for proto::TransformationExpandVectorReduction {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
