//! Replaces the only call of a function by its body.

use super::blocks::join;
use crate::reduce::prelude::*;
use crate::transform::Inlining;

pub fn calls(survey: &Survey) -> Vec<Cut> {
    let calls = survey
        .sites()
        .map(|(_, inst)| inst)
        .filter(|inst| inst.op == Op::FunctionCall);
    let inlining = |call: &Instruction| {
        let id = call.id;
        Cut::new(id, move |draft| _ = inline(draft, id)).affecting([call.id_at(0)])
    };
    calls
        .filter(|call| survey.users(call.id_at(0)).len() == 1)
        .map(inlining)
        .collect()
}

fn inline(draft: &mut Draft, call: Id) -> Option<()> {
    let (site, rest) = (draft.module.site(call)?, draft.fresh_id());
    let mut module = draft.module.clone();
    module.strip(call);
    module.split_block(site.plus(1), rest);
    let inlining = Inlining::plan(&module, call).ok()?;
    draft.module = module;
    let copies: Vec<(Id, Id)> = inlining
        .copied_ids()
        .map(|id| (id, draft.fresh_id()))
        .collect();
    inlining.apply(&mut draft.module, &copies.iter().copied().collect());
    for (original, copy) in copies {
        if draft.spared.contains(&original) {
            draft.spared.insert(copy);
        }
    }
    join(draft, rest);
    // The result has become a copy of the value returned.
    let returned = draft.module.def(call)?.id_at(0);
    draft.replace(call, returned);
    Some(())
}
