//! Drops a function's parameters and its result.

use crate::reduce::module::prelude::*;

/// Those whose type nothing outside the module relies on.
fn internal<'m>(analysis: &Analysis<'m>) -> impl Iterator<Item = &'m Function> {
    analysis.functions().filter(|function| {
        function.entry().is_some()
            && !analysis
                .module
                .has_decoration(function.id(), Decoration::LinkageAttributes)
            && analysis
                .users(function.id())
                .iter()
                .all(|user| user.op == Op::FunctionCall)
    })
}

pub fn drop_one(analysis: &Analysis) -> Vec<Cut> {
    let parameters = internal(analysis)
        .flat_map(|function| &function.params)
        .map(|parameter| parameter.id);
    parameters
        .map(|id| Cut::new(id, move |editor| _ = drop_parameter(editor, id)))
        .collect()
}

fn drop_parameter(editor: &mut Editor, parameter: Id) -> Option<()> {
    let function = editor.module.function_of(parameter)?;
    let at = function.params.iter().position(|it| it.id == parameter)?;
    let (id, ty, start) = (
        function.id(),
        function.params[at].ty,
        function.entry()?.site(0),
    );
    if !editor.analysis.users(parameter).is_empty() {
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
    internal(analysis)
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
