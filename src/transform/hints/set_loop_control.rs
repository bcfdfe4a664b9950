//! Sets a loop's unrolling hints, and may withdraw its promises about dependencies and iterations.

use spirv::LoopControl;

use super::masks::mask;
use crate::transform::prelude::*;

/// The bits of the mask, lowest first.
const NAMES: [&str; 9] = [
    "Unroll",
    "DontUnroll",
    "DependencyInfinite",
    "DependencyLength",
    "MinIterations",
    "MaxIterations",
    "IterationMultiple",
    "PeelCount",
    "PartialCount",
];

/// The promises that come with a number, in operand order.
const NUMBERED: LoopControl = LoopControl::DEPENDENCY_LENGTH
    .union(LoopControl::MIN_ITERATIONS)
    .union(LoopControl::MAX_ITERATIONS)
    .union(LoopControl::ITERATION_MULTIPLE);
const PROMISES: LoopControl = NUMBERED.union(LoopControl::DEPENDENCY_INFINITE);
const COUNTS: LoopControl = LoopControl::PEEL_COUNT.union(LoopControl::PARTIAL_COUNT);

/// The operand of `OpLoopMerge` that holds the mask.
const MASK: usize = 2;

impl Transform for proto::TransformationSetLoopControl {
    /// The `OpLoopMerge`, and the numbers to follow its new mask.
    type Plan = (Site, Vec<u32>);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        // Any result in the block may stand for it.
        let id = cx.def(self.block_id)?.id;
        let header = cx
            .module
            .block_of(id)
            .filter(|block| block.is_loop_header());
        let site = header.or_blame(id, "does not head a loop")?.ending();
        let merge = &cx.module[site];

        require!(
            self.loop_control >> NAMES.len() == 0,
            "that is not a core loop control"
        );
        let [old, new] = [merge.word(MASK), self.loop_control].map(LoopControl::from_bits_retain);
        require!(
            old.contains(new & PROMISES),
            "it makes a promise that the loop did not"
        );
        require!(
            !new.intersects(COUNTS) || cx.module.version() >= (1, 4),
            "peel and partial counts need SPIR-V 1.4"
        );
        let unrolls = new.intersects(COUNTS | LoopControl::UNROLL);
        require!(
            !(unrolls && new.contains(LoopControl::DONT_UNROLL)),
            "it asks both to unroll and not to"
        );

        let promised = (old & NUMBERED).iter().zip(merge.words().skip(MASK + 1));
        let mut numbers: Vec<u32> = promised
            .filter(|&(bit, _)| new.contains(bit))
            .map(|(_, it)| it)
            .collect();
        for (bit, count) in COUNTS.iter().zip([self.peel_count, self.partial_count]) {
            require!(
                count == 0 || new.contains(bit),
                "it gives a count that the mask does not ask for"
            );
            numbers.extend(new.contains(bit).then_some(count));
        }
        Ok((site, numbers))
    }

    fn apply(&self, (site, numbers): Self::Plan, cx: &mut Context) {
        cx.module.edit(site, |merge| {
            merge.operands.truncate(MASK);
            merge.operands.extend(
                [self.loop_control]
                    .into_iter()
                    .chain(numbers)
                    .map(Operand::Literal),
            );
        });
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id])
    }

    fn describe(&self) -> String {
        format!(
            "set the control of the loop at {} to {}",
            Id(self.block_id),
            mask(self.loop_control, &NAMES)
        )
    }
}

#[cfg(test)]
mod tests {
    use spirv::LoopControl;

    use crate::proto::TransformationSetLoopControl as Set;
    use crate::transform::testing::*;

    fn case(minor: u32, before: &str, after: &str) -> Case {
        let listing = format!(
            "
              %entry = OpLabel
              OpBranch %header
              %header = OpLabel
            - OpLoopMerge %merge %header {before}
            + OpLoopMerge %merge %header {after}
              OpBranchConditional %false %header %merge
              %merge = OpLabel
              OpReturn
            "
        );
        Case::in_version(minor, &listing)
    }

    fn set(control: LoopControl) -> Set {
        Set {
            block_id: id("header"),
            loop_control: control.bits(),
            peel_count: 0,
            partial_count: 0,
        }
    }

    #[test]
    fn promises_that_stay_keep_their_numbers() {
        let case = case(
            4,
            "DependencyLength|MaxIterations|PeelCount 3 9 1",
            "MaxIterations|PartialCount 9 2",
        );
        case.applies(Set {
            partial_count: 2,
            ..set(LoopControl::MAX_ITERATIONS | LoopControl::PARTIAL_COUNT)
        });
        case.refuses(set(LoopControl::MIN_ITERATIONS), "makes a promise");
        case.refuses(set(LoopControl::DEPENDENCY_INFINITE), "makes a promise");
    }

    #[test]
    fn hints_must_agree_with_each_other_and_the_version() {
        let (old, new) = (
            case(3, "Unroll", "DontUnroll"),
            case(4, "None", "PeelCount 0"),
        );
        old.applies(set(LoopControl::DONT_UNROLL));
        old.refuses(set(LoopControl::PEEL_COUNT), "need SPIR-V 1.4");
        new.applies(set(LoopControl::PEEL_COUNT));
        new.refuses(
            set(LoopControl::PEEL_COUNT | LoopControl::DONT_UNROLL),
            "both to unroll and not to",
        );
        new.refuses(
            Set {
                peel_count: 2,
                ..set(LoopControl::UNROLL)
            },
            "the mask does not ask for",
        );
        new.refuses(
            set(LoopControl::from_bits_retain(0x200)),
            "not a core loop control",
        );
        new.refuses(
            Set {
                block_id: id("merge"),
                ..set(LoopControl::UNROLL)
            },
            "%merge does not head a loop",
        );
    }
}
