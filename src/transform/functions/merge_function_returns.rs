//! Gives a function one return, reached by breaks from an enclosing loop.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMergeFunctionReturns {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
