//! Ends a dead block with a return, OpKill or OpUnreachable.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceBranchFromDeadBlockWithExit {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
