//! Removes calls, stores and other instructions with an effect.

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
    let operands = |inst: &Instruction| analysis.used_only_by(inst).collect::<Vec<_>>();
    removals(
        analysis,
        |inst| is_last(inst) && !operands(inst).is_empty(),
        operands,
    )
}

fn removals(
    analysis: &Analysis,
    is_wanted: impl Fn(&Instruction) -> bool,
    kept: impl Fn(&Instruction) -> Vec<Id>,
) -> Vec<Cut> {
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
            cuts.push(
                Cut::new(id, remove)
                    .about(inst)
                    .keeping(kept(inst))
                    .affecting(inst.ids().chain([site.block])),
            );
        }
    }
    cuts
}
