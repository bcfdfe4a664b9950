//! Extracts part of a composite.

use super::parts::part_at;
use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeExtract {
    /// Where it goes, and the type of the part.
    type Plan = (Site, Id);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::CompositeExtract)?;
        let (composite, _) = cx.available(self.composite_id, site)?;
        Ok((site, part_at(cx, composite, &self.index)?))
    }

    fn apply(&self, (site, ty): Self::Plan, cx: &mut Context) {
        let (composite, result) = (Id(self.composite_id), Id(self.fresh_id));
        let extract = Instruction::value(Op::CompositeExtract, ty, result, [composite]);
        cx.module
            .insert(site, [extract.with_literals(self.index.iter().copied())]);
        if cx.can_have_synonym(composite) {
            cx.add_synonym(Datum::part(composite, &self.index), result);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.composite_id]).at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let (result, composite) = (Id(self.fresh_id), Id(self.composite_id));
        let before = place(&self.instruction_to_insert_before);
        format!(
            "extract {composite}{:?} as {result} before {before}",
            self.index
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::facts::Datum;
    use crate::proto::TransformationCompositeExtract as Extract;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    const LISTING: &str = "
          %record = OpTypeStruct %int %vec2
          %entry = OpLabel
          %whole = OpUndef %record ; %int_1
        + %part = OpCompositeExtract %float %whole 1 0
          OpReturn
    ";

    fn extract(composite: &str, path: &[u32]) -> Extract {
        Extract {
            instruction_to_insert_before: at("entry", Op::Return),
            fresh_id: id("part"),
            composite_id: id(composite),
            index: path.to_vec(),
        }
    }

    #[test]
    fn the_result_is_a_synonym_of_the_part_unless_irrelevant() {
        let is_synonym = |case: Case| {
            let facts = case.applies(extract("whole", &[1, 0])).facts;
            facts.are_synonyms(named("part"), Datum::part(named("whole"), &[1, 0]))
        };
        assert!(is_synonym(Case::new(LISTING)));
        assert!(!is_synonym(Case::new(LISTING).irrelevant("whole")));
        assert!(!is_synonym(Case::new(LISTING).dead("entry")));
    }

    #[test]
    fn needs_a_path_into_an_available_composite() {
        let case = Case::new(LISTING);
        case.refuses(extract("int_1", &[0]), "%int_1 is not a composite");
        case.refuses(extract("whole", &[]), "no indices");
        case.refuses(extract("whole", &[1, 2]), "%whole has no such part");
        case.refuses(extract("whole", &[0, 0]), "%whole has no such part");
        let early = Extract {
            instruction_to_insert_before: at("entry", Op::Undef),
            ..extract("whole", &[0])
        };
        case.refuses(early, "%whole is not available");
    }
}
