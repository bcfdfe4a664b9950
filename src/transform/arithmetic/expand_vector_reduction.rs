//! Recomputes an OpAny or OpAll from the components of its vector, as a synonym.

use super::expansion::{Expansion, MOST_LANES, Recomputation};
use crate::transform::prelude::*;

impl Transform for proto::TransformationExpandVectorReduction {
    type Plan = Recomputation;

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn check(&self, cx: &Context) -> Checked<Recomputation> {
        let (site, inst) = cx.local(self.instruction_result_id)?;
        let op = match inst.op {
            Op::Any => Op::LogicalOr,
            Op::All => Op::LogicalAnd,
            _ => return Err(Refusal::about(inst.id, "is neither an OpAny nor an OpAll")),
        };
        let vector = inst.id_at(0);
        let (
            _,
            Type::Vector {
                count: count @ 2..=MOST_LANES,
                ..
            },
        ) = cx.value(vector)?
        else {
            return Err(Refusal::about(vector, "is not a vector"));
        };
        let code = Expansion::new(cx, &self.fresh_ids)?;
        let result = code.fold(
            op,
            inst.ty,
            (0..count).map(|index| code.extract(inst.ty, vector, index)),
        );
        Ok(Recomputation {
            site,
            result,
            instructions: code.finish()?,
        })
    }

    fn apply(
        &self,
        Recomputation {
            site,
            result,
            instructions,
        }: Recomputation,
        cx: &mut Context,
    ) {
        let original = Id(self.instruction_result_id);
        cx.module.insert(site, instructions);
        if cx.can_have_synonym(original) {
            cx.add_synonym(result, original);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.instruction_result_id])
    }

    fn describe(&self) -> String {
        format!(
            "recompute {} component by component, as a synonym",
            Id(self.instruction_result_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationExpandVectorReduction as Expand;
    use crate::transform::testing::*;

    fn case(reduction: &str, op: &str, decoration: &str) -> Case {
        Case::new(&format!(
            "
              {decoration}
              %entry = OpLabel
              %vector = OpUndef %bvec3
            + %x = OpCompositeExtract %bool %vector 0
            + %y = OpCompositeExtract %bool %vector 1
            + %z = OpCompositeExtract %bool %vector 2
            + %xy = {op} %bool %x %y
            + %xyz = {op} %bool %z %xy
              %result = {reduction} %bool %vector
              OpReturn
        "
        ))
    }

    fn expand(result: &str, fresh: &str) -> Expand {
        Expand {
            instruction_result_id: id(result),
            fresh_ids: numbers(fresh),
        }
    }

    #[test]
    fn the_components_are_combined_as_a_synonym_of_an_undecorated_result() {
        let is_synonym = |case: Case| {
            case.applies(expand("result", "x y z xy xyz"))
                .facts
                .are_synonyms(named("xyz"), named("result"))
        };
        assert!(is_synonym(case("OpAny", "OpLogicalOr", "")));
        assert!(is_synonym(case("OpAll", "OpLogicalAnd", "")));
        assert!(!is_synonym(case(
            "OpAll",
            "OpLogicalAnd",
            "OpDecorate %result RelaxedPrecision"
        )));
    }

    #[test]
    fn needs_a_reduction_and_exactly_enough_distinct_ids() {
        let case = case("OpAny", "OpLogicalOr", "");
        case.refuses(
            expand("vector", "x y z xy xyz"),
            "neither an OpAny nor an OpAll",
        );
        case.refuses(expand("result", "x y z xy"), "wrong number of fresh ids");
        case.refuses(
            expand("result", "x y z xy xyz spare"),
            "wrong number of fresh ids",
        );
        case.refuses(
            expand("result", "x y z xy x"),
            "%x is named for two new things",
        );
    }
}
