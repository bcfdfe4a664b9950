//! Removes calls, stores and other instructions with an effect.

use rustc_hash::FxHashMap;

use crate::reduce::module::liveness::has_effect;
use crate::reduce::module::prelude::*;

/// The callee goes too, with its last call.
pub fn calls(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, |inst| inst.op == Op::FunctionCall, |_| vec![])
}

pub fn others(analysis: &Analysis) -> Vec<Cut> {
    removals(
        analysis,
        |inst| inst.op != Op::FunctionCall && has_effect(analysis.module, inst),
        |_| vec![],
    )
}

/// Removes an instruction but not what it uses, for a bug that needs some code merely to be there.
pub fn last_users(analysis: &Analysis) -> Vec<Cut> {
    let is_last = |inst: &Instruction| {
        has_effect(analysis.module, inst) || analysis.unused.contains(&inst.id)
    };
    removals(
        analysis,
        |inst| is_last(inst) && !analysis.dependants(inst).is_empty(),
        |inst| analysis.dependants(inst),
    )
}

fn removals(
    analysis: &Analysis,
    is_wanted: impl Fn(&Instruction) -> bool,
    kept: impl Fn(&Instruction) -> Vec<Id>,
) -> Vec<Cut> {
    let mut twins: FxHashMap<_, usize> = FxHashMap::default();
    let mut cuts = vec![];
    for block in analysis.blocks() {
        // An instruction that we cannot decode may define an id.
        let code = block
            .sites()
            .take(block.ending().index)
            .filter(|(_, inst)| inst.op.known().is_some());
        for (site, inst) in code.filter(|(_, inst)| is_wanted(inst)) {
            let (id, ty) = (inst.id, inst.ty);
            let is_used = !analysis.users(id).is_empty();
            let remove = move |editor: &mut Editor| {
                if is_used {
                    // A variable to stand in for a pointer would move the sites of other cuts.
                    let is_plain = editor.module.ty(ty).is_some_and(|ty| !ty.is_pointer());
                    let Some(value) = is_plain.then(|| editor.placeholder(ty, site)).flatten()
                    else {
                        return;
                    };
                    editor.replace(id, value);
                }
                editor.remove(site);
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
                    .keeping(kept(inst))
                    .detail(detail)
                    .affecting(inst.ids().chain([site.block])),
            );
        }
    }
    cuts
}
