//! Replaces one use of `true` or `false` by a comparison of two numeric constants.

use std::cmp::Ordering;

use super::disguise::Disguise;
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceBooleanConstantWithConstantBinary {
    /// With the comparison.
    type Plan = (Disguise, Instruction);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id_for_binary_operation]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (id, op) = (
            cx.fresh(self.fresh_id_for_binary_operation)?,
            Op(self.opcode),
        );
        let mut disguise = Disguise::of(cx, &self.id_use_descriptor)?;
        let boolean = cx.def(disguise.used.id)?;
        require!(
            matches!(boolean.op, Op::ConstantTrue | Op::ConstantFalse),
            boolean.id,
            "is not a boolean constant"
        );

        let ((left, ty), (right, _)) = (cx.value(self.lhs_id)?, cx.value(self.rhs_id)?);
        require!(left.ty == right.ty, "the numbers differ in type");
        let bits = |id| {
            cx.module
                .constant_bits(id)
                .or_blame(id, "is not a numeric constant")
        };
        let order = order(ty, bits(left.id)?, bits(right.id)?)
            .or_refuse("only finite numbers of 32 or 64 bits can be compared")?;
        let outcome =
            holds(op, ty, order).or_refuse("that is not an ordering comparison for their type")?;
        require!(
            outcome == (boolean.op == Op::ConstantTrue),
            "the comparison has the opposite value"
        );

        // A branch's condition is computed before its merge instruction.
        disguise.site.index = disguise
            .site
            .index
            .min(cx.block(disguise.site.block)?.ending().index);
        Ok((
            disguise,
            Instruction::value(op, boolean.ty, id, [left.id, right.id]),
        ))
    }

    fn apply(&self, (disguise, comparison): Self::Plan, cx: &mut Context) {
        disguise.apply(
            &mut cx.module,
            [comparison],
            Id(self.fresh_id_for_binary_operation),
        );
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id_for_binary_operation, self.lhs_id, self.rhs_id])
            .at_use(&self.id_use_descriptor)
    }

    fn describe(&self) -> String {
        let [id, left, right] =
            [self.fresh_id_for_binary_operation, self.lhs_id, self.rhs_id].map(Id);
        format!(
            "replace {} by {id} = {} {left} {right}",
            use_of(&self.id_use_descriptor),
            Op(self.opcode)
        )
    }
}

/// How two numbers of type `ty` compare, given their bits.
fn order(ty: Type, left: u64, right: u64) -> Option<Ordering> {
    let floats = |a: f64, b: f64| a.partial_cmp(&b).filter(|_| a.is_finite() && b.is_finite());
    match ty {
        Type::Int {
            width: 32 | 64,
            signed: false,
        } => Some(left.cmp(&right)),
        Type::Int {
            width: 32,
            signed: true,
        } => Some((left as i32).cmp(&(right as i32))),
        Type::Int {
            width: 64,
            signed: true,
        } => Some(left.cast_signed().cmp(&right.cast_signed())),
        Type::Float { width: 32 } => floats(
            f32::from_bits(left as u32).into(),
            f32::from_bits(right as u32).into(),
        ),
        Type::Float { width: 64 } => floats(f64::from_bits(left), f64::from_bits(right)),
        _ => None,
    }
}

/// The result of `op` on numbers in this order. An integer comparison must match the type's sign.
fn holds(op: Op, ty: Type, order: Ordering) -> Option<bool> {
    const SIGNED: [Op; 4] = [
        Op::SLessThan,
        Op::SLessThanEqual,
        Op::SGreaterThan,
        Op::SGreaterThanEqual,
    ];
    const UNSIGNED: [Op; 4] = [
        Op::ULessThan,
        Op::ULessThanEqual,
        Op::UGreaterThan,
        Op::UGreaterThanEqual,
    ];
    const ORDERED: [Op; 4] = [
        Op::FOrdLessThan,
        Op::FOrdLessThanEqual,
        Op::FOrdGreaterThan,
        Op::FOrdGreaterThanEqual,
    ];
    const UNORDERED: [Op; 4] = [
        Op::FUnordLessThan,
        Op::FUnordLessThanEqual,
        Op::FUnordGreaterThan,
        Op::FUnordGreaterThanEqual,
    ];
    let families: &[[Op; 4]] = match ty {
        Type::Int { signed: true, .. } => &[SIGNED],
        Type::Int { signed: false, .. } => &[UNSIGNED],
        _ => &[ORDERED, UNORDERED],
    };
    let outcomes = [order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()];
    let mut table = families
        .iter()
        .flat_map(|family| family.iter().zip(outcomes));
    table.find_map(|(&it, outcome)| (it == op).then_some(outcome))
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceBooleanConstantWithConstantBinary as Replace;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn replace(
        constant: &str,
        user: (&str, Op, u32),
        (left, op, right): (&str, Op, &str),
    ) -> Replace {
        Replace {
            id_use_descriptor: used(constant, at(user.0, user.1), user.2),
            lhs_id: id(left),
            rhs_id: id(right),
            opcode: op.0,
            fresh_id_for_binary_operation: id("new"),
        }
    }

    #[test]
    fn a_condition_is_computed_before_the_merge_instruction() {
        let case = Case::new(
            "
              %minus_one = OpConstant %int -1
              %entry = OpLabel
            + %new = OpSLessThan %bool %minus_one %int_1
              OpSelectionMerge %merge None
            - OpBranchConditional %true %merge %merge
            + OpBranchConditional %new %merge %merge
              %merge = OpLabel
              OpReturn
            ",
        );
        case.applies(replace(
            "true",
            ("entry", Op::BranchConditional, 0),
            ("minus_one", Op::SLessThan, "int_1"),
        ));
    }

    #[test]
    fn an_input_of_a_phi_is_computed_in_the_predecessor() {
        let case = Case::new(
            "
              %entry = OpLabel
            + %new = OpFUnordGreaterThan %bool %float_2 %float_2
              OpBranch %next
              %next = OpLabel
            - %phi = OpPhi %bool %false %entry
            + %phi = OpPhi %bool %new %entry
              OpReturn
            ",
        );
        case.applies(replace(
            "false",
            ("phi", Op::Phi, 0),
            ("float_2", Op::FUnordGreaterThan, "float_2"),
        ));
    }

    #[test]
    fn the_comparison_must_be_sure_to_give_the_same_value() {
        let case = Case::new(
            "
            %infinity = OpConstant %float inf ; and %int_1 %int_2 %uint_2 %float_1
            %entry = OpLabel
            %variable = OpVariable %Function_bool Function %true
            %not = OpLogicalNot %bool %true
            %copy = OpCopyObject %int %int_2
            OpReturn
            ",
        );
        let by = |comparison| replace("true", ("not", Op::LogicalNot, 0), comparison);
        case.refuses(
            by(("int_2", Op::SLessThanEqual, "int_1")),
            "the opposite value",
        );
        case.refuses(
            by(("int_1", Op::ULessThan, "int_2")),
            "not an ordering comparison",
        );
        case.refuses(
            by(("int_1", Op::INotEqual, "int_2")),
            "not an ordering comparison",
        );
        case.refuses(by(("int_1", Op::SLessThan, "uint_2")), "differ in type");
        case.refuses(
            by(("int_1", Op::SLessThan, "copy")),
            "%copy is not a numeric constant",
        );
        case.refuses(
            by(("float_1", Op::FOrdLessThan, "infinity")),
            "only finite numbers",
        );

        let sound = ("int_1", Op::SLessThan, "int_2");
        case.refuses(
            replace("true", ("variable", Op::Variable, 1), sound),
            "initialises a variable",
        );
        case.refuses(
            replace("int_2", ("copy", Op::CopyObject, 0), sound),
            "not a boolean constant",
        );
    }
}
