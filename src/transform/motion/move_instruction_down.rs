//! Swaps an instruction with the next one.

use super::effect::Effect;
use crate::transform::prelude::*;

impl Transform for proto::TransformationMoveInstructionDown {
    type Plan = Site;

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, inst) = cx.locate(&self.instruction)?;
        let effect = Effect::of(&cx.module, inst);
        require!(
            effect != Effect::Unknown,
            "instructions of that sort are not moved"
        );
        require!(
            cx.block(site.block)?.accepts(inst.op, site.index + 2),
            "it is as low as it can go"
        );
        let next = &cx.module[site.plus(1)];
        require!(
            !next.uses(inst.id),
            inst.id,
            "is used by the next instruction"
        );
        let is_safe = commute(cx, effect, Effect::of(&cx.module, next));
        require!(is_safe, "the order of the two instructions may matter");
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let (first, second) = (cx.module[site].clone(), cx.module[site.plus(1)].clone());
        cx.module.edit(site, |inst| *inst = second);
        cx.module.edit(site.plus(1), |inst| *inst = first);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().at(&self.instruction)
    }

    fn describe(&self) -> String {
        format!(
            "move {} past the next instruction",
            place(&self.instruction)
        )
    }
}

/// Any two accesses may alias, so one of them has to be of memory whose contents are irrelevant.
fn commute(cx: &Context, first: Effect, second: Effect) -> bool {
    let matters = |access: Option<Id>| access.is_some_and(|id| !cx.facts.is_pointee_irrelevant(id));
    let clash = |a, b| matters(a) && matters(b);
    match (first, second) {
        (Effect::None, _) | (_, Effect::None) => true,
        (
            Effect::Memory { reads, writes },
            Effect::Memory {
                reads: next_reads,
                writes: next_writes,
            },
        ) => {
            // Of two instructions that write and also read, spirv-fuzz asks only that either the
            // writes or the reads be harmless.
            let writes_are_harmless =
                writes.is_some() && next_writes.is_some() && !clash(writes, next_writes);
            let reads_are_harmless = reads.or(next_reads).is_some()
                && !clash(reads, next_writes)
                && !clash(writes, next_reads);
            writes_are_harmless || reads_are_harmless
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationMoveInstructionDown as Move;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    const ADD: &str = "%sum = OpFAdd %float %float_1 %float_1";
    const SINE: &str = "%sine = OpExtInst %float %glsl Sin %float_1";
    const READ: &str = "%read = OpLoad %float %kept";
    const READ_JUNK: &str = "%read_junk = OpLoad %float %junk";
    const WRITE: &str = "OpStore %other %float_1";
    const WRITE_JUNK: &str = "OpStore %junk %float_1";
    const COPY: &str = "OpCopyMemory %kept %other";
    const MODF: &str = "%fraction = OpExtInst %float %glsl Modf %float_1 %kept";
    const BARRIER: &str = "OpMemoryBarrier %uint_1 %uint_0";
    const DERIVATIVE: &str = "%slope = OpDPdx %float %float_1";

    /// The two instructions before and after their swap, and the message that asks for it.
    fn swapping(first: &str, second: &str) -> (Case, Move) {
        let case = Case::new(&format!(
            "
              %kept = OpVariable %Private_float Private
              %other = OpVariable %Private_float Private
              %junk = OpVariable %Private_float Private
              %entry = OpLabel
            - {first}
              {second}
            + {first}
              OpReturn
        "
        ));
        let op = case.before.block(id("entry")).unwrap().body[0].op;
        (
            case.irrelevant_pointee("junk"),
            Move {
                instruction: at("entry", op),
            },
        )
    }

    #[test]
    fn arithmetic_passes_anything_and_memory_accesses_pass_harmless_ones() {
        for (first, second) in [
            (ADD, DERIVATIVE),
            (SINE, WRITE),
            (BARRIER, ADD),
            (READ, READ_JUNK),
            (READ, WRITE_JUNK),
            (WRITE, READ_JUNK),
            (WRITE, WRITE_JUNK),
            (COPY, WRITE_JUNK),
        ] {
            let (case, message) = swapping(first, second);
            case.applies(message);
        }
    }

    #[test]
    fn accesses_that_may_alias_keep_their_order() {
        for (first, second) in [
            (READ, WRITE),
            (WRITE, READ),
            (WRITE, MODF),
            (COPY, READ),
            (BARRIER, READ_JUNK),
            (READ, DERIVATIVE),
        ] {
            let (case, message) = swapping(first, second);
            case.refuses(message, "order of the two instructions may matter");
        }
    }

    #[test]
    fn stops_at_a_use_and_at_the_end_of_the_block() {
        let case = Case::new(
            "
              %entry = OpLabel
              %slope = OpDPdx %float %float_1
              %sum = OpFAdd %float %float_1 %float_1
              %negated = OpFNegate %float %sum
              OpSelectionMerge %merge None
              OpBranchConditional %true %merge %merge
              %merge = OpLabel
              %last = OpCopyObject %float %sum
              OpReturn
        ",
        );
        let down = |op| Move {
            instruction: at("entry", op),
        };
        case.refuses(down(Op::DPdx), "are not moved");
        case.refuses(down(Op::FAdd), "%sum is used by the next instruction");
        case.refuses(down(Op::FNegate), "as low as it can go");
        case.refuses(
            Move {
                instruction: at("last", Op::CopyObject),
            },
            "as low as it can go",
        );
    }
}
