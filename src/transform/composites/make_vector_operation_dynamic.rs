//! Gives a vector's insert or extract its index as an id, not a literal.

use crate::transform::prelude::*;

impl Transform for proto::TransformationMakeVectorOperationDynamic {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
