//! Stores where it cannot matter: in a dead block, or to an irrelevant pointee.

use crate::transform::prelude::*;

impl Transform for proto::TransformationStore {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
