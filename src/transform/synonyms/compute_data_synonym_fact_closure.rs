//! Concludes that composites with equal parts are equal. The module does not change.

use crate::transform::prelude::*;

impl Transform for proto::TransformationComputeDataSynonymFactClosure {
    type Plan = ();

    fn check(&self, _: &Context) -> Checked<()> {
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.facts.close_synonyms(&cx.module, self.maximum_equivalence_class_size as usize);
    }

    fn describe(&self) -> String {
        "conclude that composites with equal parts are synonyms".into()
    }
}
