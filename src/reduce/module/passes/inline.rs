//! Replaces the only call of a function by its body.
//!
//! The blocks move, and keep their ids. A function with several returns is wrapped in a switch of one
//! case, from which each return breaks. Where that is invalid or gains nothing, as for a return in a
//! loop, all returns but the last leave the caller too. That changes what the shader does, which the
//! test is there to decide.

use crate::reduce::module::prelude::*;

/// What becomes of the returns before the last.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EarlyReturns {
    Break,
    LeaveCaller,
}

pub fn calls(analysis: &Analysis) -> Vec<Cut> {
    let mut cuts = vec![];
    for (_, call) in analysis
        .sites()
        .filter(|(_, inst)| inst.op == Op::FunctionCall)
    {
        let (id, callee) = (call.id, analysis.module.function(call.id_at(0)));
        let Some(callee) = callee.filter(|it| analysis.users(it.id()).len() == 1) else {
            continue;
        };
        let forms = [EarlyReturns::Break, EarlyReturns::LeaveCaller];
        for form in forms.into_iter().take(returns(callee).count().clamp(1, 2)) {
            let cut = Cut::new(id, move |editor| _ = inline(editor, id, form));
            cuts.push(
                cut.detail(form)
                    .rank(form as usize)
                    .affecting([callee.id()]),
            );
        }
    }
    cuts
}

fn returns(function: &Function) -> impl DoubleEndedIterator<Item = &Block> {
    function
        .blocks()
        .filter(|block| block.terminator().op.is_return())
}

fn inline(editor: &mut Editor, call: Id, form: EarlyReturns) -> Option<()> {
    let site = editor.module.site(call)?;
    let call = editor.module[site].clone();
    let caller = editor.module.function_of(site.block)?;
    let callee = editor
        .module
        .function(call.id_at(0))
        .filter(|it| it.id() != caller.id())?
        .clone();
    let (caller_entry, caller_result, entry) =
        (caller.entry()?.id(), caller.def.ty, callee.entry()?.id());

    let mut exits: Vec<Id> = returns(&callee).map(Block::id).collect();
    let mut leave_caller = Instruction::effect(Op::Return, []);
    if form == EarlyReturns::LeaveCaller {
        exits.drain(..exits.len().saturating_sub(1));
        if editor.module.ty(caller_result) != Some(Type::Void) {
            let value = editor
                .undef(caller_result)
                .or_else(|| editor.constant(caller_result))?;
            leave_caller = Instruction::effect(Op::ReturnValue, [value]);
        }
    }
    let rest = editor.fresh_id();
    let opening = if exits.len() > 1 {
        vec![
            Instruction::selection_merge(rest),
            Instruction::effect(Op::Switch, [selector(editor)?, entry]),
        ]
    } else {
        vec![Instruction::branch(entry)]
    };

    let mut blocks: Vec<Block> = callee.blocks().cloned().collect();
    let variables: Vec<_> = blocks[0]
        .body
        .extract_if(.., |inst| inst.op == Op::Variable)
        .collect();
    let mut results = vec![];
    for block in &mut blocks {
        let id = block.id();
        match block.body.last_mut().filter(|last| last.op.is_return()) {
            Some(exit) if exits.contains(&id) => {
                results.extend(exit.ids().map(|value| (value, id)));
                *exit = Instruction::branch(rest);
            }
            Some(exit) => *exit = leave_caller.clone(),
            None => {}
        }
    }

    let module = &mut editor.module;
    module.retain_blocks(callee.id(), |_| false);
    module.split_block(site.plus(1), rest);
    module.edit_block(site.block, |body| drop(body.splice(site.index.., opening)));
    module.insert_blocks_before(rest, blocks);
    module.insert(
        Site {
            block: caller_entry,
            index: 0,
        },
        variables,
    );
    match results[..] {
        [] => {}
        [(value, _)] => editor.replace(call.id, value),
        _ => {
            _ = module.insert(
                Site {
                    block: rest,
                    index: 0,
                },
                [Instruction::phi(call.ty, call.id, results)],
            )
        }
    }
    for (parameter, argument) in callee.params.iter().zip(call.ids().skip(1)) {
        editor.replace(parameter.id, argument);
    }
    editor.joined.extend([entry, rest]);
    editor.rewire(rest);
    Some(())
}

/// Any integer constant.
fn selector(editor: &mut Editor) -> Option<Id> {
    let found = editor
        .module
        .globals()
        .iter()
        .find(|inst| inst.op == Op::TypeInt && inst.word(0) == 32);
    let int = found.map(|inst| inst.id).unwrap_or_else(|| {
        let id = editor.fresh_id();
        editor
            .module
            .add_global(Instruction::declaration(Op::TypeInt, id, []).with_literals([32, 0]));
        id
    });
    editor.constant(int)
}
