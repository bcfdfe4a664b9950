//! Concludes that composites with equal parts are equal. The module does not change.

use crate::transform::prelude::*;

impl Transform for proto::TransformationComputeDataSynonymFactClosure {
    type Plan = ();

    const ROLE: Role = Role::Declaration;

    fn check(&self, _: &Context) -> Checked<()> {
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.facts
            .close_synonyms(&cx.module, self.maximum_equivalence_class_size as usize);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default()
    }

    fn describe(&self) -> String {
        "conclude that composites with equal parts are synonyms".into()
    }
}

#[cfg(test)]
mod tests {
    use crate::facts::Datum;
    use crate::proto::TransformationComputeDataSynonymFactClosure as Close;
    use crate::transform::testing::*;

    #[test]
    fn equal_parts_make_equal_wholes_within_the_size_limit() {
        let mut case = Case::new("%a = OpUndef %vec2 \n %b = OpUndef %vec2");
        let (a, b) = (named("a"), named("b"));
        for path in [[0], [1]] {
            case = case.knowing(|facts, module| {
                facts.add_synonym(module, Datum::part(a, &path), Datum::part(b, &path))
            });
        }
        assert!(
            case.applies(Close {
                maximum_equivalence_class_size: 2
            })
            .facts
            .are_synonyms(a, b)
        );
        assert!(
            !case
                .applies(Close {
                    maximum_equivalence_class_size: 1
                })
                .facts
                .are_synonyms(a, b)
        );
    }
}
