//! Moves an instruction into the successors of its block.

use crate::transform::prelude::*;

impl Transform for proto::TransformationPropagateInstructionDown {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
