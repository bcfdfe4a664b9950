//! Replaces such a terminator by a call of its wrapper.

use crate::transform::prelude::*;

impl Transform for proto::TransformationWrapEarlyTerminatorInFunction {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
