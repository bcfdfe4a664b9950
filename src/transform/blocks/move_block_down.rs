//! Exchanges a block with the next one in the layout.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMoveBlockDown {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
