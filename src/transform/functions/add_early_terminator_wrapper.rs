//! Adds a function that only runs OpKill, OpUnreachable or OpTerminateInvocation.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddEarlyTerminatorWrapper {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
