//! Loads through a pointer and ignores the result.

use crate::transform::prelude::*;

impl Transform for proto::TransformationLoad {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
