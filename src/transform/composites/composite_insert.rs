//! Copies a composite with one part replaced.

use super::parts::part_at;
use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeInsert {
    /// Where it goes, and the type of the composite.
    type Plan = (Site, Id);

    const RISK: Risk = Risk::High;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::CompositeInsert)?;
        let (composite, _) = cx.available(self.composite_id, site)?;
        let (object, object_type) = cx.available(self.object_id, site)?;
        require!(!object_type.is_pointer(), object.id, "is a pointer");
        let part = part_at(cx, composite, &self.index)?;
        require!(
            object.ty == part,
            object.id,
            "has the wrong type for that part"
        );
        Ok((site, composite.ty))
    }

    fn apply(&self, (site, ty): Self::Plan, cx: &mut Context) {
        let [result, object, composite] =
            [self.fresh_id, self.object_id, self.composite_id].map(Id);
        let insert = Instruction::value(Op::CompositeInsert, ty, result, [object, composite]);
        cx.module
            .insert(site, [insert.with_literals(self.index.iter().copied())]);
        if cx.can_have_synonym(composite) {
            for kept in parts_beside(&cx.module, ty, result, &self.index) {
                let original = Datum::part(composite, &kept.path);
                cx.add_synonym(kept, original);
            }
        }
        if cx.can_have_synonym(object) {
            cx.add_synonym(object, Datum::part(result, &self.index));
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.composite_id, self.object_id])
            .at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let [result, object, composite] =
            [self.fresh_id, self.object_id, self.composite_id].map(Id);
        let before = place(&self.instruction_to_insert_before);
        format!(
            "copy {composite} to {result} with {object} inserted at {:?} before {before}",
            self.index
        )
    }
}

/// The parts of `value` that branch off `path`, outermost first. A huge array is cut short.
fn parts_beside(module: &Module, ty: Id, value: Id, path: &[u32]) -> Vec<Datum> {
    let levels = path.iter().enumerate().flat_map(|(depth, &taken)| {
        let parent = Datum::part(value, &path[..depth]);
        let count = module
            .type_at(ty, &parent.path)
            .and_then(|ty| module.part_count(ty))
            .unwrap_or(0);
        (0..count)
            .filter(move |&index| index != taken)
            .map(move |index| parent.child(index))
    });
    levels.take(LONGEST_LIST).collect()
}

#[cfg(test)]
mod tests {
    use crate::facts::Datum;
    use crate::proto::TransformationCompositeInsert as Insert;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    const LISTING: &str = "
          %record = OpTypeStruct %int %vec2
          %entry = OpLabel
          %variable = OpVariable %Function_int Function
          %old = OpUndef %record
        + %new = OpCompositeInsert %record %float_1 %old 1 0
          OpReturn
    ";

    fn insert(object: &str, path: &[u32]) -> Insert {
        Insert {
            instruction_to_insert_before: at("entry", Op::Return),
            fresh_id: id("new"),
            composite_id: id("old"),
            object_id: id(object),
            index: path.to_vec(),
        }
    }

    fn part(name: &str, path: &[u32]) -> Datum {
        Datum::part(named(name), path)
    }

    #[test]
    fn only_the_parts_off_the_path_stay_synonyms() {
        let facts = Case::new(LISTING).applies(insert("float_1", &[1, 0])).facts;
        let is_kept = |path: &[u32]| facts.are_synonyms(part("old", path), part("new", path));
        assert!(is_kept(&[0]) && is_kept(&[1, 1]));
        assert!(!is_kept(&[1]) && !is_kept(&[1, 0]));
        assert!(facts.are_synonyms(part("new", &[1, 0]), named("float_1")));
    }

    #[test]
    fn the_object_is_a_synonym_even_in_an_irrelevant_composite() {
        let facts = Case::new(LISTING)
            .irrelevant("old")
            .applies(insert("float_1", &[1, 0]))
            .facts;
        assert!(!facts.are_synonyms(part("old", &[0]), part("new", &[0])));
        assert!(facts.are_synonyms(part("new", &[1, 0]), named("float_1")));
    }

    #[test]
    fn the_object_must_fit_the_part() {
        let case = Case::new(LISTING);
        case.refuses(insert("float_1", &[0]), "%float_1 has the wrong type");
        case.refuses(insert("float_1", &[2]), "%old has no such part");
        case.refuses(insert("variable", &[0]), "%variable is a pointer");
    }
}
