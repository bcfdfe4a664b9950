//! Repeats a scalar operation in one lane of a vector operation.

use crate::transform::prelude::*;

impl Transform for proto::TransformationWrapVectorSynonym {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
