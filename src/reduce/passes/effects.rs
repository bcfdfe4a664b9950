//! Removes calls, stores and other instructions with an effect.

use rustc_hash::FxHashMap;

use crate::reduce::liveness::has_effect;
use crate::reduce::prelude::*;

/// The callee goes too, with its last call.
pub fn calls(survey: &Survey) -> Vec<Cut> {
    removals(survey, |inst| inst.op == Op::FunctionCall, |_| vec![])
}

pub fn others(survey: &Survey) -> Vec<Cut> {
    removals(
        survey,
        |inst| inst.op != Op::FunctionCall && has_effect(survey.module, inst),
        |_| vec![],
    )
}

/// Removes an instruction but not what it uses, for a bug that needs some code merely to be there.
pub fn last_users(survey: &Survey) -> Vec<Cut> {
    let is_last =
        |inst: &Instruction| has_effect(survey.module, inst) || survey.unused.contains(&inst.id);
    removals(
        survey,
        |inst| is_last(inst) && !survey.dependants(inst).is_empty(),
        |inst| survey.dependants(inst),
    )
}

fn removals(
    survey: &Survey,
    is_wanted: impl Fn(&Instruction) -> bool,
    spared: impl Fn(&Instruction) -> Vec<Id>,
) -> Vec<Cut> {
    let mut twins: FxHashMap<_, usize> = FxHashMap::default();
    let mut cuts = vec![];
    for block in survey.blocks() {
        // An instruction that we cannot decode may define an id.
        let code = block
            .sites()
            .take(block.ending().index)
            .filter(|(_, inst)| inst.op.known().is_some());
        for (site, inst) in code.filter(|(_, inst)| is_wanted(inst)) {
            let (id, ty) = (inst.id, inst.ty);
            let is_used = !survey.users(id).is_empty();
            let remove = move |draft: &mut Draft| {
                if is_used {
                    // A variable to stand in for a pointer would move the sites of other cuts.
                    let is_plain = draft.module.ty(ty).is_some_and(|ty| !ty.is_pointer());
                    let Some(value) = is_plain.then(|| draft.stand_in(ty, site)).flatten() else {
                        return;
                    };
                    draft.replace(id, value);
                }
                draft.remove(site);
            };
            // One without a result is known by what it acts on, and how many like it come first.
            let subject = if id.is_some() { id } else { inst.id_at(0) };
            let earlier = twins
                .entry((subject, inst.op, &inst.operands))
                .and_modify(|it| *it += 1)
                .or_default();
            let detail = (!id.is_some()).then_some((inst.op, &inst.operands, *earlier));
            cuts.push(
                Cut::new(subject, remove)
                    .sparing(spared(inst))
                    .detail(detail)
                    .affecting(inst.ids().chain([site.block])),
            );
        }
    }
    cuts
}
