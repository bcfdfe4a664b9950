//! Adds an operation and notes its equation, from which synonyms can follow.

use crate::transform::prelude::*;

impl Transform for proto::TransformationEquationInstruction {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
