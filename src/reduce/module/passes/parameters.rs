//! Drops a function's parameters and its result.

use crate::reduce::module::prelude::*;

/// The functions whose type may change. That of a kernel, an export or an import is part of the interface.
fn changeable<'m>(analysis: &Analysis<'m>) -> impl Iterator<Item = &'m Function> {
    analysis.functions().filter(|function| {
        let users = analysis.users(function.id());
        let is_shared = analysis
            .module
            .has_decoration(function.id(), Decoration::LinkageAttributes)
            || users.iter().any(|user| user.op == Op::EntryPoint);
        let takes_any_type = |user: &&Instruction| {
            matches!(
                user.op,
                Op::FunctionCall | Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId
            ) || analysis.module.is_non_semantic(user)
        };
        !(is_shared && analysis.scope.keeps_interface()) && users.iter().all(takes_any_type)
    })
}

pub fn drop_one(analysis: &Analysis) -> Vec<Cut> {
    let parameters = changeable(analysis)
        .flat_map(|function| &function.params)
        .map(|parameter| parameter.id);
    parameters
        .map(|id| Cut::new(id, move |editor| _ = drop_parameter(editor, id)))
        .collect()
}

fn drop_parameter(editor: &mut Editor, parameter: Id) -> Option<()> {
    let function = editor.module.function_of(parameter)?;
    let at = function.params.iter().position(|it| it.id == parameter)?;
    let (id, ty) = (function.id(), function.params[at].ty);
    if !editor.analysis.users(parameter).is_empty() {
        let start = function.entry()?.site(0);
        let value = editor.placeholder(ty, start)?;
        editor.replace(parameter, value);
    }
    for call in editor.module.calls_of(id) {
        editor
            .module
            .edit(call, |call| call.operands.retain(skipping(at + 1)));
    }
    editor
        .module
        .edit_signature(id, |_, parameters| drop(parameters.remove(at)));
    retype(editor, id)
}

fn skipping(position: usize) -> impl FnMut(&mut Operand) -> bool {
    let mut positions = 0..;
    move |_| positions.next() != Some(position)
}

pub fn drop_result(analysis: &Analysis) -> Vec<Cut> {
    let is_ignored = |function: &&Function| {
        analysis.module.ty(function.def.ty) != Some(Type::Void)
            && analysis
                .users(function.id())
                .iter()
                .all(|call| analysis.users(call.id).is_empty())
    };
    changeable(analysis)
        .filter(is_ignored)
        .map(Function::id)
        .map(|id| Cut::new(id, move |editor| _ = make_void(editor, id)))
        .collect()
}

fn make_void(editor: &mut Editor, function: Id) -> Option<()> {
    let void = editor
        .module
        .find_type(Type::Void)
        .or_else(|| editor.declare_type(Op::TypeVoid, &[]))?;
    let returning = editor
        .module
        .function(function)?
        .blocks()
        .filter(|block| block.terminator().op.is_return());
    for block in returning.map(Block::id).collect::<Vec<_>>() {
        editor
            .module
            .set_terminator(block, Instruction::effect(Op::Return, []));
    }
    for call in editor.module.calls_of(function) {
        editor.module.edit(call, |call| call.ty = void);
    }
    editor
        .module
        .edit_signature(function, |def, _| def.ty = void);
    retype(editor, function)
}

/// Gives a function the type that its result and parameters call for.
fn retype(editor: &mut Editor, id: Id) -> Option<()> {
    let function = editor.module.function(id)?;
    let types: Vec<Id> = [&function.def]
        .into_iter()
        .chain(&function.params)
        .map(|inst| inst.ty)
        .collect();
    let signature = editor
        .module
        .find_signature(&types)
        .or_else(|| editor.declare_type(Op::TypeFunction, &types))?;
    editor
        .module
        .edit_signature(id, |def, _| def.set_id(1, signature));
    Some(())
}
