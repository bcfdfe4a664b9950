//! Makes a region the body of a selection whose arms agree.

use crate::transform::prelude::*;

impl Transform for proto::TransformationWrapRegionInSelection {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Err(Refusal::new("UNWRITTEN"))
    }

    fn apply(&self, (): (), _: &mut Context) {}

    fn describe(&self) -> String {
        String::new()
    }
}
