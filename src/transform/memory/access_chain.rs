//! Makes a pointer to part of a composite, clamping the indices that are not known.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAccessChain {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
