//! Repeats a scalar operation in one lane of a vector operation.

use super::parts::{Vector, vector_type};
use crate::transform::prelude::*;

const ARITHMETIC: [Op; 6] = [Op::IAdd, Op::ISub, Op::IMul, Op::FAdd, Op::FSub, Op::FMul];

impl Transform for proto::TransformationWrapVectorSynonym {
    /// The scalar operation, and the vector operation that goes before it.
    type Plan = (Site, Instruction);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let result = cx.fresh(self.fresh_id)?;
        let (site, scalar) = cx.local(self.instruction_id)?;
        let is_supported = ARITHMETIC.contains(&scalar.op) && cx.ty(scalar.ty)?.is_scalar();
        require!(
            is_supported,
            scalar.id,
            "is not a scalar addition, subtraction or multiplication"
        );
        require!(
            cx.can_have_synonym(scalar.id),
            scalar.id,
            "cannot have a synonym"
        );
        // spirv-fuzz does not ask whether the vectors are available.
        let (left, right) = (
            Vector::of(cx, self.vector_operand1)?,
            Vector::of(cx, self.vector_operand2)?,
        );
        require!(
            cx.types_interchange(scalar.op, 0, left.ty, right.ty),
            "the vectors have different types"
        );
        require!(
            self.scalar_position < left.count,
            left.id,
            "has no such lane"
        );
        for (operand, vector) in [left.id, right.id].into_iter().enumerate() {
            let lane = Datum::part(vector, &[self.scalar_position]);
            let holds_operand = cx.facts.are_synonyms(lane, scalar.id_at(operand));
            require!(
                holds_operand,
                vector,
                "is not known to hold the scalar operand in that lane"
            );
        }
        let ty = vector_type(cx, scalar.ty, left.count)?;
        Ok((
            site,
            Instruction::value(scalar.op, ty, result, [left.id, right.id]),
        ))
    }

    fn apply(&self, (site, operation): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [operation]);
        cx.add_synonym(
            Datum::part(Id(self.fresh_id), &[self.scalar_position]),
            Id(self.instruction_id),
        );
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([
            self.instruction_id,
            self.fresh_id,
            self.vector_operand1,
            self.vector_operand2,
        ])
    }

    fn describe(&self) -> String {
        let [scalar, result] = [self.instruction_id, self.fresh_id].map(Id);
        let (lane, left, right) = (
            self.scalar_position,
            Id(self.vector_operand1),
            Id(self.vector_operand2),
        );
        format!(
            "recompute {scalar} in lane {lane} of {result}, from the vectors {left} and {right}"
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::facts::Datum;
    use crate::proto::TransformationWrapVectorSynonym as Wrap;
    use crate::transform::testing::*;

    fn case() -> Case {
        let listing = "
              %signed = OpConstantComposite %ivec2 %int_0 %int_5
              %unsigned = OpConstantComposite %uvec2 %uint_0 %uint_3
              %longer = OpUndef %ivec3
              %entry = OpLabel
            + %wide = OpISub %ivec2 %signed %unsigned
              %difference = OpISub %int %int_5 %uint_3
              %quotient = OpSDiv %int %int_5 %uint_3
              OpReturn
        ";
        Case::new(listing)
            .knowing(|facts, module| facts.add_synonym(module, last_lane("signed"), named("int_5")))
            .knowing(|facts, module| {
                facts.add_synonym(module, last_lane("unsigned"), named("uint_3"))
            })
    }

    fn last_lane(vector: &str) -> Datum {
        Datum::part(named(vector), &[1])
    }

    fn wrap(scalar: &str, right: &str, scalar_position: u32) -> Wrap {
        Wrap {
            instruction_id: id(scalar),
            vector_operand1: id("signed"),
            vector_operand2: id(right),
            fresh_id: id("wide"),
            scalar_position,
        }
    }

    #[test]
    fn the_lane_is_a_synonym_of_the_scalar_result() {
        let facts = case().applies(wrap("difference", "unsigned", 1)).facts;
        assert!(facts.are_synonyms(last_lane("wide"), named("difference")));
    }

    #[test]
    fn the_lanes_must_hold_the_operands_of_a_relevant_operation() {
        let case = case();
        case.refuses(
            wrap("quotient", "unsigned", 1),
            "%quotient is not a scalar addition",
        );
        case.refuses(wrap("difference", "longer", 1), "different types");
        case.refuses(wrap("difference", "unsigned", 2), "no such lane");
        case.refuses(
            wrap("difference", "unsigned", 0),
            "%signed is not known to hold",
        );
        case.irrelevant("difference")
            .refuses(wrap("difference", "unsigned", 1), "cannot have a synonym");
    }
}
