//! Turns a comparison into the negation of its opposite: a < b becomes !(a >= b).

use crate::transform::prelude::*;

/// The opposite of an ordered comparison is unordered, because a NaN must make it true.
const OPPOSITES: [(Op, Op); 11] = [
    (Op::IEqual, Op::INotEqual),
    (Op::SLessThan, Op::SGreaterThanEqual),
    (Op::SGreaterThan, Op::SLessThanEqual),
    (Op::ULessThan, Op::UGreaterThanEqual),
    (Op::UGreaterThan, Op::ULessThanEqual),
    (Op::FOrdEqual, Op::FUnordNotEqual),
    (Op::FOrdNotEqual, Op::FUnordEqual),
    (Op::FOrdLessThan, Op::FUnordGreaterThanEqual),
    (Op::FOrdLessThanEqual, Op::FUnordGreaterThan),
    (Op::FOrdGreaterThan, Op::FUnordLessThanEqual),
    (Op::FOrdGreaterThanEqual, Op::FUnordLessThan),
];

impl Transform for proto::TransformationInvertComparisonOperator {
    type Plan = (Site, Op);

    const RISK: Risk = Risk::Low;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<(Site, Op)> {
        cx.fresh(self.fresh_id)?;
        let (site, comparison) = cx.local(self.operator_id)?;
        let mut both_ways = OPPOSITES.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let found = both_ways.find(|&(op, _)| op == comparison.op);
        let (_, opposite) = found.or_blame(comparison.id, "is not a comparison of numbers")?;
        Ok((site, opposite))
    }

    fn apply(&self, (site, opposite): (Site, Op), cx: &mut Context) {
        let fresh = Id(self.fresh_id);
        let negation = Instruction::value(
            Op::LogicalNot,
            cx.module[site].ty,
            Id(self.operator_id),
            [fresh],
        );
        cx.module.edit(site, |comparison| {
            (comparison.op, comparison.id) = (opposite, fresh)
        });
        cx.module.insert(site.plus(1), [negation]);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.operator_id, self.fresh_id])
    }

    fn describe(&self) -> String {
        format!(
            "compute {} by negating the opposite comparison {}",
            Id(self.operator_id),
            Id(self.fresh_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationInvertComparisonOperator as Invert;
    use crate::transform::testing::*;

    fn case(op: &str, opposite: &str, operands: &str) -> Case {
        Case::new(&format!(
            "
              %entry = OpLabel
            - %result = {op} %bool {operands}
            + %opposite = {opposite} %bool {operands}
            + %result = OpLogicalNot %bool %opposite
              %same = OpLogicalEqual %bool %result %true
              OpReturn
        "
        ))
    }

    fn invert(comparison: &str, fresh: &str) -> Invert {
        Invert {
            operator_id: id(comparison),
            fresh_id: id(fresh),
        }
    }

    #[test]
    fn negates_the_opposite_comparison() {
        for (op, opposite, operands) in [
            ("OpSLessThan", "OpSGreaterThanEqual", "%int_1 %int_2"),
            ("OpINotEqual", "OpIEqual", "%int_1 %int_2"),
            (
                "OpFOrdLessThan",
                "OpFUnordGreaterThanEqual",
                "%float_1 %float_2",
            ),
            ("OpFUnordEqual", "OpFOrdNotEqual", "%float_1 %float_2"),
        ] {
            case(op, opposite, operands).applies(invert("result", "opposite"));
        }
    }

    #[test]
    fn needs_a_comparison_of_numbers_and_a_fresh_id() {
        let case = case("OpIEqual", "OpINotEqual", "%int_1 %int_2");
        case.refuses(
            invert("same", "opposite"),
            "%same is not a comparison of numbers",
        );
        case.refuses(invert("result", "same"), "%same is already in use");
    }
}
