//! Turns a loop into code that runs at most once.

use crate::reduce::module::prelude::*;

/// What takes the place of a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Blocks,
    Selection,
}

/// Plain blocks are tried first. A loop that can be left early needs a selection around its body.
pub fn run_once(analysis: &Analysis) -> Vec<Cut> {
    let headers = analysis
        .blocks()
        .filter(|block| block.is_loop_header())
        .map(Block::id);
    let cut = |header: Id, form: Form| {
        Cut::new(header, move |editor| _ = unloop(editor, header, form))
            .detail(form)
            .rank(form as usize)
    };
    headers
        .flat_map(|header| [cut(header, Form::Blocks), cut(header, Form::Selection)])
        .collect()
}

fn unloop(editor: &mut Editor, header: Id, form: Form) -> Option<()> {
    let before = editor.module.clone();
    let (function, block) = before.function_of(header).zip(before.block(header))?;
    let (cfg, merge, continue_target) = (
        function.cfg(),
        block.merge_block()?,
        block.continue_target()?,
    );
    let redirected = |block: &Block| {
        let selection = cfg
            .enclosing_header(block.id())
            .filter(|&it| it != header && block.id() != header);
        let own_merge = block.merge_block().filter(|_| block.id() != header);
        // Without the loop, a branch may leave only the construct that it is directly in.
        let exit = own_merge
            .or(selection.and(cfg.enclosing_merge(block.id())))
            .unwrap_or(merge);
        let runs_on =
            exit == merge && (block.terminator().op == Op::Branch || block.branches_to(merge));
        let mut branch = block.terminator().clone();
        branch.map_ids(|id| {
            if id == header || id == merge || id == continue_target && !runs_on {
                exit
            } else {
                id
            }
        });
        let is_forced = branch.op == Op::BranchConditional && branch.id_at(1) == branch.id_at(2);
        if is_forced {
            Instruction::branch(branch.id_at(1))
        } else {
            branch
        }
    };
    for inner in function
        .blocks()
        .filter(|it| cfg.enclosing_loop(it.id()) == Some(header) && !it.is_loop_header())
    {
        let branch = redirected(inner);
        let merge = inner.merge().filter(|_| branch.op != Op::Branch).cloned();
        editor.set_ending(inner.id(), merge.into_iter().chain([branch]));
    }
    let mut branch = redirected(block);
    if form == Form::Selection && branch.op == Op::Branch {
        let condition =
            boolean_type(editor).and_then(|ty| editor.placeholder(ty, block.ending()))?;
        branch = Instruction::effect(Op::BranchConditional, [condition, branch.id_at(0), merge]);
    }
    let merge = (branch.op != Op::Branch).then(|| Instruction::selection_merge(merge));
    editor.set_ending(header, merge.into_iter().chain([branch]));
    Some(())
}

fn boolean_type(editor: &mut Editor) -> Option<Id> {
    editor
        .module
        .find_type(Type::Bool)
        .or_else(|| editor.declare_type(Op::TypeBool, &[]))
}
