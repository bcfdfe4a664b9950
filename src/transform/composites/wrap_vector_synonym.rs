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
        require!(is_supported, scalar.id, "is not a scalar addition, subtraction or multiplication");
        require!(cx.can_have_synonym(scalar.id), scalar.id, "cannot have a synonym");
        // spirv-fuzz does not ask whether the vectors are available.
        let (left, right) = (Vector::of(cx, self.vector_operand1)?, Vector::of(cx, self.vector_operand2)?);
        require!(cx.types_interchange(scalar.op, 0, left.ty, right.ty), "the vectors have different types");
        require!(self.scalar_position < left.count, left.id, "has no such lane");
        for (operand, vector) in [left.id, right.id].into_iter().enumerate() {
            let lane = Datum::part(vector, &[self.scalar_position]);
            let holds_operand = cx.facts.are_synonyms(lane, scalar.id_at(operand));
            require!(holds_operand, vector, "is not known to hold the scalar operand in that lane");
        }
        let ty = vector_type(cx, scalar.ty, left.count)?;
        Ok((site, Instruction::value(scalar.op, ty, result, [left.id, right.id])))
    }

    fn apply(&self, (site, operation): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [operation]);
        cx.add_synonym(Datum::part(Id(self.fresh_id), &[self.scalar_position]), Id(self.instruction_id));
    }

    fn describe(&self) -> String {
        let [scalar, result] = [self.instruction_id, self.fresh_id].map(Id);
        let (lane, left, right) = (self.scalar_position, Id(self.vector_operand1), Id(self.vector_operand2));
        format!("recompute {scalar} in lane {lane} of {result}, from the vectors {left} and {right}")
    }
}
