//! Replaces one use of an irrelevant id by any value of its type.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceIrrelevantId {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
