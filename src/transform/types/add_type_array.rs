//! Declares an array type whose length is the constant `size_id`.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeArray {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
