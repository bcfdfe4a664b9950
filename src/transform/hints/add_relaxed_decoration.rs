//! Relaxes the precision of a number that is computed in a dead block.

use std::ops::RangeInclusive;

use crate::transform::prelude::*;

/// The opcodes whose precision spirv-fuzz relaxes.
const NUMERIC: [RangeInclusive<Op>; 7] = [
    Op::VectorExtractDynamic..=Op::VectorShuffle,
    Op::Transpose..=Op::Transpose,
    Op::ConvertFToU..=Op::FConvert,
    Op::ConvertPtrToU..=Op::SatConvertUToS,
    Op::SNegate..=Op::SMulExtended,
    Op::ShiftRightLogical..=Op::BitCount,
    Op::AtomicLoad..=Op::AtomicXor,
];

impl Transform for proto::TransformationAddRelaxedDecoration {
    type Plan = ();

    fn check(&self, cx: &Context) -> Checked<()> {
        let (site, &Instruction { id, op, .. }) = cx.local(self.result_id)?;
        require!(cx.facts.is_dead(site.block), id, "is not in a dead block");
        require!(
            NUMERIC.iter().any(|range| range.contains(&op)),
            id,
            "is not a numeric operation"
        );
        require!(
            !cx.module.has_decoration(id, Decoration::RelaxedPrecision),
            id,
            "already has that decoration"
        );
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.module
            .decorate(Id(self.result_id), Decoration::RelaxedPrecision);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.result_id])
    }

    fn describe(&self) -> String {
        format!("decorate {} with RelaxedPrecision", Id(self.result_id))
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddRelaxedDecoration as Add;
    use crate::transform::testing::*;

    #[test]
    fn decorates_dead_numeric_operations_once() {
        let listing = "
              OpDecorate %relaxed RelaxedPrecision
            + OpDecorate %shifted RelaxedPrecision
              %entry = OpLabel
              %live = OpIAdd %int %int_1 %int_1
              OpSelectionMerge %merge None
              OpBranchConditional %true %merge %dead
              %dead = OpLabel
              %shifted = OpShiftLeftLogical %int %live %int_1
              %relaxed = OpSNegate %int %live
              %copy = OpCopyObject %int %live
              OpBranch %merge
              %merge = OpLabel
              OpReturn
        ";
        let case = Case::new(listing).dead("dead");
        case.applies(Add {
            result_id: id("shifted"),
        });
        case.refuses(
            Add {
                result_id: id("live"),
            },
            "%live is not in a dead block",
        );
        case.refuses(
            Add {
                result_id: id("copy"),
            },
            "%copy is not a numeric operation",
        );
        case.refuses(
            Add {
                result_id: id("relaxed"),
            },
            "%relaxed already has that decoration",
        );
        case.refuses(
            Add {
                result_id: id("int_1"),
            },
            "%int_1 is not computed in a block",
        );
    }
}
