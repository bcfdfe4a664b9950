//! Turns an OpSelect into a branch and an OpPhi.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceOpSelectWithConditionalBranch {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
