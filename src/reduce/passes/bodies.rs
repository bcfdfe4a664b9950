//! Makes a function return at once.

use crate::reduce::prelude::*;

pub fn empty(survey: &Survey) -> Vec<Cut> {
    let module = survey.module;
    // The bug is in a lone function, or else the other passes get there quickly.
    let is_worth_a_test = module.functions().nth(1).is_some();
    let emptying = |function: &Function| {
        let (entry, result) = (function.entry()?.id(), function.def.ty);
        Some(Cut::new(function.id(), move |draft| {
            let start = Site {
                block: entry,
                index: 0,
            };
            let exit = match draft.module.ty(result) {
                Some(Type::Void) => Instruction::effect(Op::Return, []),
                _ => match draft.stand_in(result, start) {
                    Some(value) => Instruction::effect(Op::ReturnValue, [value]),
                    None => Instruction::effect(Op::Unreachable, []),
                },
            };
            draft.module.edit_block(entry, |body| *body = vec![exit]);
            let blocks = draft
                .module
                .function_of(entry)
                .into_iter()
                .flat_map(Function::blocks);
            blocks.for_each(|block| _ = draft.spared.remove(&block.id()));
            draft.rewire(entry);
        }))
    };
    survey
        .functions()
        .filter(|_| is_worth_a_test)
        .filter_map(emptying)
        .collect()
}
