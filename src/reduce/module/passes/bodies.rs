//! Makes a function return at once.

use crate::reduce::module::prelude::*;

pub fn empty(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    // The bug is in a lone function, or else the other passes get there quickly.
    let is_worth_a_test = module.functions().nth(1).is_some();
    let emptying = |function: &Function| {
        let (entry, result) = (function.entry()?.id(), function.def.ty);
        Some(Cut::new(function.id(), move |editor| {
            let start = Site {
                block: entry,
                index: 0,
            };
            let exit = match editor.module.ty(result) {
                Some(Type::Void) => Instruction::effect(Op::Return, []),
                _ => match editor.placeholder(result, start) {
                    Some(value) => Instruction::effect(Op::ReturnValue, [value]),
                    None => Instruction::effect(Op::Unreachable, []),
                },
            };
            editor.module.edit_block(entry, |body| *body = vec![exit]);
            let blocks = editor
                .module
                .function_of(entry)
                .into_iter()
                .flat_map(Function::blocks);
            blocks.for_each(|block| _ = editor.kept.remove(&block.id()));
            editor.rewire(entry);
        }))
    };
    analysis
        .functions()
        .filter(|_| is_worth_a_test)
        .filter_map(emptying)
        .collect()
}
