//! Concludes that composites with equal parts are equal. The module does not change.

use crate::transform::prelude::*;

impl Transform for proto::TransformationComputeDataSynonymFactClosure {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
