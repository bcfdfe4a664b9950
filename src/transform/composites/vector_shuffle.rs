//! Builds a vector from the components of two others.

use super::parts::{Vector, vector_type};
use crate::transform::prelude::*;

/// Selects no component, and leaves the lane undefined.
const UNDEFINED: u32 = u32::MAX;

impl Transform for proto::TransformationVectorShuffle {
    /// Where it goes, its type, and the source of each lane that has one.
    type Plan = (Site, Id, Vec<Option<Datum>>);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::VectorShuffle)?;
        let (first, second) = (Vector::of(cx, self.vector1)?, Vector::of(cx, self.vector2)?);
        require!(
            first.component == second.component,
            "the vectors have different component types"
        );
        for vector in [first.id, second.id] {
            // Unlike most kinds, this may use an earlier result of its own unreachable block.
            let comes_first = |def: Site| def != site && cx.module.site_dominates(def, site);
            require!(
                cx.module.site(vector).is_none_or(comes_first),
                vector,
                "is not available there"
            );
        }
        require!(
            self.component.len() <= LONGEST_LIST,
            "it has too many components"
        );
        let sources =
            self.component
                .iter()
                .map(|&selector| match selector.checked_sub(first.count) {
                    _ if selector == UNDEFINED => Ok(None),
                    None => Ok(Some(Datum::part(first.id, &[selector]))),
                    Some(lane) if lane < second.count => Ok(Some(Datum::part(second.id, &[lane]))),
                    Some(_) => Err(Refusal::new("a component is beyond both vectors")),
                });
        let sources = sources.collect::<Checked<Vec<_>>>()?;
        Ok((
            site,
            vector_type(cx, first.component, sources.len() as u32)?,
            sources,
        ))
    }

    fn apply(&self, (site, ty, sources): Self::Plan, cx: &mut Context) {
        let result = Id(self.fresh_id);
        let shuffle = Instruction::value(
            Op::VectorShuffle,
            ty,
            result,
            [Id(self.vector1), Id(self.vector2)],
        );
        cx.module.insert(
            site,
            [shuffle.with_literals(self.component.iter().copied())],
        );
        for (lane, source) in (0..).zip(sources) {
            if let Some(source) = source.filter(|source| cx.can_have_synonym(source.object)) {
                cx.add_synonym(Datum::part(result, &[lane]), source);
            }
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.vector1, self.vector2])
            .at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let [result, first, second] = [self.fresh_id, self.vector1, self.vector2].map(Id);
        let name = |&selector: &u32| {
            if selector == UNDEFINED {
                "undefined".into()
            } else {
                selector.to_string()
            }
        };
        let (lanes, before) = (
            list(self.component.iter().map(name)),
            place(&self.instruction_to_insert_before),
        );
        format!(
            "shuffle components [{lanes}] of {first} and {second} into {result} before {before}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::UNDEFINED;
    use crate::facts::Datum;
    use crate::proto::TransformationVectorShuffle as Shuffle;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    /// The shuffle is in a block that nothing reaches.
    fn case() -> Case {
        Case::new(
            "
              %xy = OpUndef %vec2
              %integers = OpUndef %ivec2
              %entry = OpLabel
              %elsewhere = OpUndef %vec3
              OpReturn
              %orphan = OpLabel
              %rgb = OpUndef %vec3
            + %new = OpVectorShuffle %vec3 %xy %rgb 4 4294967295 1
              OpReturn
            ",
        )
    }

    fn shuffle(second: &str, components: &[u32]) -> Shuffle {
        Shuffle {
            instruction_to_insert_before: at("orphan", Op::Return),
            fresh_id: id("new"),
            vector1: id("xy"),
            vector2: id(second),
            component: components.to_vec(),
        }
    }

    fn lane(vector: &str, index: u32) -> Datum {
        Datum::part(named(vector), &[index])
    }

    #[test]
    fn lanes_are_synonyms_of_their_relevant_sources() {
        let facts = case().applies(shuffle("rgb", &[4, UNDEFINED, 1])).facts;
        assert!(facts.are_synonyms(lane("new", 0), lane("rgb", 2)));
        assert!(facts.are_synonyms(lane("new", 2), lane("xy", 1)));
        assert!(facts.named_data().all(|datum| *datum != lane("new", 1)));

        let facts = case()
            .irrelevant("rgb")
            .applies(shuffle("rgb", &[4, UNDEFINED, 1]))
            .facts;
        assert!(!facts.are_synonyms(lane("new", 0), lane("rgb", 2)));
        assert!(facts.are_synonyms(lane("new", 2), lane("xy", 1)));
    }

    #[test]
    fn needs_matching_vectors_and_a_result_type() {
        let case = case();
        case.refuses(shuffle("integers", &[0, 1]), "different component types");
        case.refuses(shuffle("elsewhere", &[0, 1]), "%elsewhere is not available");
        case.refuses(shuffle("rgb", &[0, 5]), "beyond both vectors");
        case.refuses(
            shuffle("rgb", &[0, 1, 2, 3]),
            "%float has no vector type of that size",
        );
    }
}
