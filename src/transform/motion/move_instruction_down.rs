//! Swaps an instruction with the next one.

use super::effect::Effect;
use crate::transform::prelude::*;

impl Transform for proto::TransformationMoveInstructionDown {
    type Plan = Site;

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, inst) = cx.locate(&self.instruction)?;
        let effect = Effect::of(&cx.module, inst);
        require!(effect != Effect::Unknown, "instructions of that sort are not moved");
        require!(cx.block(site.block)?.accepts(inst.op, site.index + 2), "it is as low as it can go");
        let next = &cx.module[site.plus(1)];
        require!(!next.uses(inst.id), inst.id, "is used by the next instruction");
        let is_safe = commute(cx, effect, Effect::of(&cx.module, next));
        require!(is_safe, "the order of the two instructions may matter");
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let (first, second) = (cx.module[site].clone(), cx.module[site.plus(1)].clone());
        cx.module.edit(site, |inst| *inst = second);
        cx.module.edit(site.plus(1), |inst| *inst = first);
    }

    fn describe(&self) -> String {
        format!("move {} past the next instruction", place(&self.instruction))
    }
}

/// Any two accesses may alias, so one of them has to be of memory whose contents are irrelevant.
fn commute(cx: &Context, first: Effect, second: Effect) -> bool {
    let matters = |access: Option<Id>| access.is_some_and(|id| !cx.facts.is_pointee_irrelevant(id));
    let clash = |a, b| matters(a) && matters(b);
    match (first, second) {
        (Effect::None, _) | (_, Effect::None) => true,
        (Effect::Memory { reads, writes }, Effect::Memory { reads: next_reads, writes: next_writes }) => {
            // Of two instructions that write and also read, spirv-fuzz asks only that either the
            // writes or the reads be harmless.
            let writes_are_harmless =
                writes.is_some() && next_writes.is_some() && !clash(writes, next_writes);
            let reads_are_harmless =
                reads.or(next_reads).is_some() && !clash(reads, next_writes) && !clash(writes, next_reads);
            writes_are_harmless || reads_are_harmless
        }
        _ => false,
    }
}
