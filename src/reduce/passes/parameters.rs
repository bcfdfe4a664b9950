//! Drops a function's parameters and its result.

use crate::reduce::prelude::*;

/// Those whose type nothing outside the module relies on.
fn internal<'m>(survey: &Survey<'m>) -> impl Iterator<Item = &'m Function> {
    survey.functions().filter(|function| {
        function.entry().is_some()
            && !survey
                .module
                .has_decoration(function.id(), Decoration::LinkageAttributes)
            && survey
                .users(function.id())
                .iter()
                .all(|user| user.op == Op::FunctionCall)
    })
}

pub fn drop_one(survey: &Survey) -> Vec<Cut> {
    let parameters = internal(survey)
        .flat_map(|function| &function.params)
        .map(|parameter| parameter.id);
    parameters
        .map(|id| Cut::new(id, move |draft| _ = drop_parameter(draft, id)))
        .collect()
}

fn drop_parameter(draft: &mut Draft, parameter: Id) -> Option<()> {
    let function = draft.module.function_of(parameter)?;
    let at = function.params.iter().position(|it| it.id == parameter)?;
    let (id, ty, start) = (
        function.id(),
        function.params[at].ty,
        function.entry()?.site(0),
    );
    if !draft.survey.users(parameter).is_empty() {
        let value = draft.stand_in(ty, start)?;
        draft.replace(parameter, value);
    }
    for call in draft.module.calls_of(id) {
        draft
            .module
            .edit(call, |call| call.operands.retain(skipping(at + 1)));
    }
    draft
        .module
        .edit_signature(id, |_, parameters| drop(parameters.remove(at)));
    retype(draft, id)
}

fn skipping(position: usize) -> impl FnMut(&mut Operand) -> bool {
    let mut positions = 0..;
    move |_| positions.next() != Some(position)
}

pub fn drop_result(survey: &Survey) -> Vec<Cut> {
    let is_ignored = |function: &&Function| {
        survey.module.ty(function.def.ty) != Some(Type::Void)
            && survey
                .users(function.id())
                .iter()
                .all(|call| survey.users(call.id).is_empty())
    };
    internal(survey)
        .filter(is_ignored)
        .map(Function::id)
        .map(|id| Cut::new(id, move |draft| _ = make_void(draft, id)))
        .collect()
}

fn make_void(draft: &mut Draft, function: Id) -> Option<()> {
    let void = draft
        .module
        .find_type(Type::Void)
        .or_else(|| draft.declare_type(Op::TypeVoid, &[]))?;
    let returning = draft
        .module
        .function(function)?
        .blocks()
        .filter(|block| block.terminator().op.is_return());
    for block in returning.map(Block::id).collect::<Vec<_>>() {
        draft
            .module
            .set_terminator(block, Instruction::effect(Op::Return, []));
    }
    for call in draft.module.calls_of(function) {
        draft.module.edit(call, |call| call.ty = void);
    }
    draft
        .module
        .edit_signature(function, |def, _| def.ty = void);
    retype(draft, function)
}

/// Gives a function the type that its result and parameters call for.
fn retype(draft: &mut Draft, id: Id) -> Option<()> {
    let function = draft.module.function(id)?;
    let types: Vec<Id> = [&function.def]
        .into_iter()
        .chain(&function.params)
        .map(|inst| inst.ty)
        .collect();
    let signature = draft
        .module
        .find_signature(&types)
        .or_else(|| draft.declare_type(Op::TypeFunction, &types))?;
    draft
        .module
        .edit_signature(id, |def, _| def.set_id(1, signature));
    Some(())
}
