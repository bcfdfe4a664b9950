//! Replaces the only call of a function by its body.

use super::blocks::join;
use crate::reduce::module::prelude::*;
use crate::transform::Inlining;

pub fn calls(analysis: &Analysis) -> Vec<Cut> {
    let calls = analysis
        .sites()
        .map(|(_, inst)| inst)
        .filter(|inst| inst.op == Op::FunctionCall);
    let inlining = |call: &Instruction| {
        let id = call.id;
        Cut::new(id, move |editor| _ = inline(editor, id)).affecting([call.id_at(0)])
    };
    calls
        .filter(|call| analysis.users(call.id_at(0)).len() == 1)
        .map(inlining)
        .collect()
}

fn inline(editor: &mut Editor, call: Id) -> Option<()> {
    let (site, rest) = (editor.module.site(call)?, editor.fresh_id());
    let mut module = editor.module.clone();
    module.strip(call);
    module.split_block(site.plus(1), rest);
    let inlining = Inlining::plan(&module, call).ok()?;
    editor.module = module;
    let copies: Vec<(Id, Id)> = inlining
        .copied_ids()
        .map(|id| (id, editor.fresh_id()))
        .collect();
    inlining.apply(&mut editor.module, &copies.iter().copied().collect());
    for (original, copy) in copies {
        if editor.kept.contains(&original) {
            editor.kept.insert(copy);
        }
    }
    join(editor, rest);
    // The result has become a copy of the value returned.
    let returned = editor.module.def(call)?.id_at(0);
    editor.replace(call, returned);
    editor.apply_replacements();
    Some(())
}
