//! Adds a donated function. A livesafe one has its loops limited, its indices clamped and its aborts turned into returns, so live code may call it; any other is dead.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddFunction {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
