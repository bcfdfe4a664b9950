//! Makes a memory access volatile, or toggles its `Nontemporal` hint.

use spirv::MemoryAccess;

use super::masks::mask;
use crate::transform::prelude::*;

const VOLATILE: u32 = MemoryAccess::VOLATILE.bits();
const NONTEMPORAL: u32 = MemoryAccess::NONTEMPORAL.bits();
/// The bits that bring no operand of their own.
const BARE: u32 = VOLATILE | NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER.bits();

impl Transform for proto::TransformationSetMemoryOperandsMask {
    /// The access, and the operand where its mask is or would be.
    type Plan = (Site, usize);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, access) = cx.locate(&self.memory_access_instruction)?;
        let mut operand = match access.op {
            Op::Load => 1,
            Op::Store | Op::CopyMemory => 2,
            Op::CopyMemorySized => 3,
            _ => {
                return Err(Refusal::new(
                    "the instruction is not a load, a store or a copy",
                ));
            }
        };
        require!(
            self.memory_operands_mask_index < 2,
            "no instruction has more than two masks"
        );
        if self.memory_operands_mask_index == 1 {
            let is_copy = matches!(access.op, Op::CopyMemory | Op::CopyMemorySized);
            require!(
                is_copy && cx.module.version() >= (1, 4),
                "only a copy has a second mask, from SPIR-V 1.4"
            );
            operand += 1 + (access.word(operand) & !BARE).count_ones() as usize;
        }
        let old = access.word(operand);
        let may_change = NONTEMPORAL | (VOLATILE & !old);
        require!(
            (old ^ self.memory_operands_mask) & !may_change == 0,
            "it may only add Volatile or toggle Nontemporal"
        );
        Ok((site, operand))
    }

    fn apply(&self, (site, operand): Self::Plan, cx: &mut Context) {
        cx.module.edit(site, |access| {
            // A second mask needs a first, if only `None`.
            access
                .operands
                .resize(access.operands.len().max(operand + 1), Operand::Literal(0));
            access.set(operand, Operand::Literal(self.memory_operands_mask));
        });
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().at(&self.memory_access_instruction)
    }

    fn describe(&self) -> String {
        let which = if self.memory_operands_mask_index == 0 {
            ""
        } else {
            "source's "
        };
        let mask = mask(
            self.memory_operands_mask,
            &["Volatile", "Aligned", "Nontemporal"],
        );
        format!(
            "set the {which}memory operands of {} to {mask}",
            place(&self.memory_access_instruction)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSetMemoryOperandsMask as Set;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    const VOLATILE: u32 = 1;
    const ALIGNED: u32 = 2;
    const NONTEMPORAL: u32 = 4;

    fn case(minor: u32, before: &str, after: &str) -> Case {
        let listing = format!(
            "
              %entry = OpLabel
              %a = OpVariable %Function_int Function
              %b = OpVariable %Function_int Function
            - {before}
            + {after}
              OpReturn
            "
        );
        Case::in_version(minor, &listing)
    }

    fn set(op: Op, memory_operands_mask_index: u32, memory_operands_mask: u32) -> Set {
        Set {
            memory_access_instruction: at("entry", op),
            memory_operands_mask,
            memory_operands_mask_index,
        }
    }

    #[test]
    fn adds_a_mask_or_changes_one() {
        case(3, "%x = OpLoad %int %a", "%x = OpLoad %int %a Volatile").applies(set(
            Op::Load,
            0,
            VOLATILE,
        ));
        case(
            3,
            "OpStore %a %int_1 Aligned|Nontemporal 4",
            "OpStore %a %int_1 Aligned 4",
        )
        .applies(set(Op::Store, 0, ALIGNED));
    }

    #[test]
    fn a_second_mask_follows_the_first_and_its_operands() {
        let message = set(Op::CopyMemory, 1, NONTEMPORAL);
        case(
            4,
            "OpCopyMemory %a %b",
            "OpCopyMemory %a %b None Nontemporal",
        )
        .applies(message);
        case(
            4,
            "OpCopyMemory %a %b Aligned 4 None",
            "OpCopyMemory %a %b Aligned 4 Nontemporal",
        )
        .applies(message);
        case(3, "OpCopyMemory %a %b", "").refuses(message, "second mask, from SPIR-V 1.4");
    }

    #[test]
    fn guarantees_stay() {
        let case = case(4, "OpStore %a %int_1 Volatile|Aligned 4", "");
        case.refuses(set(Op::Store, 0, ALIGNED), "may only add Volatile");
        case.refuses(set(Op::Store, 0, VOLATILE), "may only add Volatile");
        case.refuses(set(Op::Store, 1, VOLATILE), "only a copy has a second mask");
        case.refuses(set(Op::Store, 2, VOLATILE), "more than two masks");
        case.refuses(
            set(Op::Return, 0, VOLATILE),
            "not a load, a store or a copy",
        );
    }
}
