//! Adding, calling, splitting and joining functions.

use super::donation::add_function;
use super::prelude::*;
use super::regions::LONGEST_COPY;

passes![
    add_function: 1,
    function_call: 5,
    inline_function: 3,
    merge_function_returns: 2,
    outline_function: 4,
    swap_two_functions: 1,
    wrap_early_terminator_in_function: 2,
];

fn function_call(r: &mut Recorder) -> Option<()> {
    let (module, facts) = (r.module(), &r.cx.facts);
    let callee = r.function(|function| !module.is_entry_point(function.id()))?;
    let is_livesafe = facts.is_livesafe(callee.id());
    // Calls among livesafe functions would multiply their limits on iterations.
    let may_be_live = |block| {
        is_livesafe
            && module
                .function_of(block)
                .is_some_and(|it| !facts.is_livesafe(it.id()))
    };
    let site = r.site_in(|block| facts.is_dead(block.id()) || may_be_live(block.id()))?;
    // The callee joins the caller's entry points, which must allow its instructions and list its variables.
    let code = hazards::with_callees(module, callee.instructions().collect());
    let is_listed = |id| {
        module
            .def(id)
            .is_none_or(|def| def.op != Op::Variable || hazards::is_listed(module, def))
    };
    // A function that it names as a callback could lead back to the caller.
    let names_callback = |inst: &&Instruction| {
        !matches!(inst.op, Op::FunctionCall | Op::ExtInst)
            && inst.ids().any(|id| module.function(id).is_some())
    };
    only_if(!code.iter().any(names_callback))?;
    only_if(code.into_iter().flat_map(Instruction::ids).all(is_listed))?;
    only_if(is_livesafe || module.section(Section::EntryPoints).len() == 1)?;

    let (callee, types): (_, Vec<Id>) = (
        callee.id(),
        callee.params.iter().map(|param| param.ty).collect(),
    );
    let place = r.at(site);
    let argument_id = types
        .into_iter()
        .map(|ty| Some(argument(r, &place, ty)?.0))
        .collect::<Option<_>>()?;
    r.propose(TransformationFunctionCall {
        fresh_id: r.fresh(),
        callee_id: callee.0,
        argument_id,
        instruction_to_insert_before: place,
    })
}

/// The call is given by its descriptor, because a new variable can move it.
fn argument(r: &mut Recorder, call: &Option<InstructionDescriptor>, ty: Id) -> Option<Id> {
    let (site, _) = r.cx.locate(call).ok()?;
    match r.module().ty(ty)? {
        Type::Pointer {
            class: StorageClass::Function,
            pointee,
        } => r.irrelevant_local(r.module().function_of(site.block)?.id(), pointee),
        Type::Pointer {
            class: StorageClass::Private,
            pointee,
        } => r.irrelevant_global(pointee),
        _ => r.filler(site, ty),
    }
}

fn inline_function(r: &mut Recorder) -> Option<()> {
    let (site, call) = r.instruction_of(&[Op::FunctionCall])?;
    let code: Vec<_> = r.module().function(call.id_at(0))?.instructions().collect();
    // An inlined variable is initialised once for all calls. Only the shader's own can rely on more.
    let is_initialised = |inst: &&Instruction| {
        r.original
            .def(inst.id)
            .is_some_and(|it| it.op == Op::Variable && it.id_at(1).is_some())
    };
    only_if(
        code.len() <= LONGEST_COPY && r.survives_copying(&code) && !code.iter().any(is_initialised),
    )?;
    if r.module().block(site.block)?.body.get(site.index + 1)?.op != Op::Branch {
        r.split(site.plus(1))?;
    }
    r.propose(TransformationInlineFunction {
        function_call_id: call.id.0,
        result_id_map: vec![],
    })
}

fn merge_function_returns(r: &mut Recorder) -> Option<()> {
    let returns = |function: &Function| -> Vec<Id> {
        function
            .blocks()
            .filter(|block| block.terminator().op.is_return())
            .map(Block::id)
            .collect()
    };
    let function = r.function(|function| returns(function).len() > 1)?;
    let (id, result, entry) = (function.id(), function.def.ty, function.entry()?.id());
    let cfg = function.cfg();
    let outwards = |block| {
        std::iter::successors(cfg.enclosing_loop_merge(block), |&it| {
            cfg.enclosing_loop_merge(it)
        })
    };
    let merges = returns(function)
        .into_iter()
        .flat_map(|block| outwards(block).take(function.blocks().len()));
    // The entry must end in an OpBranch, and a merge block that a return passes may hold little else.
    for block in merges.chain([entry]).collect::<Vec<_>>() {
        let body = &r.module().block(block)?.body;
        if !body
            .iter()
            .all(|inst| matches!(inst.op, Op::Variable | Op::Phi | Op::Branch))
        {
            r.split_at_start(block)?;
        }
        for phi in r.module().block(block)?.phis().to_vec() {
            r.zero(phi.ty)?;
        }
    }
    r.boolean(true).and(r.boolean(false))?;
    let has_result = r.module().ty(result)? != Type::Void;
    let any_result = if has_result {
        r.irrelevant_zero(result)?
    } else {
        Id::NONE
    };
    r.propose(TransformationMergeFunctionReturns {
        function_id: id.0,
        outer_header_id: r.fresh(),
        unreachable_continue_id: r.fresh(),
        outer_return_id: r.fresh(),
        return_val_id: if has_result { r.fresh() } else { 0 },
        any_returnable_val_id: any_result.0,
        return_merging_info: vec![],
    })
}

fn outline_function(r: &mut Recorder) -> Option<()> {
    let (entry, exit) = r.region()?;
    only_if(
        r.module()
            .cfg(exit)?
            .headers_continuing_at(exit)
            .next()
            .is_none(),
    )?;
    // Part of a livesafe function would count as livesafe, though its clamps and limits stay behind.
    only_if(!r.cx.facts.is_livesafe(r.module().function_of(entry)?.id()))?;
    outline(r, entry, exit)
}

/// Makes the region's ends suitable first.
pub fn outline(r: &mut Recorder, mut entry: Id, mut exit: Id) -> Option<()> {
    if r.module().block(entry)?.is_loop_header() {
        entry = r.add_preheader(entry)?;
    }
    if r.module()
        .block(entry)
        .is_some_and(|it| it.starts_with(Op::Phi) || it.starts_with(Op::Variable))
    {
        let rest = r.split_at_start(entry)?;
        (entry, exit) = (rest, if exit == entry { rest } else { exit });
    }
    if r.module().cfg(exit)?.is_merge_block(exit) {
        exit = r.split_at_start(exit)?;
    }
    only_if(r.survives_copying(&r.code_between(entry, exit)))?;
    let function = r.fresh();
    r.propose(TransformationOutlineFunction {
        entry_block: entry.0,
        exit_block: exit.0,
        new_function_struct_return_type_id: r.fresh(),
        new_function_type_id: r.fresh(),
        new_function_id: function,
        new_function_region_entry_block: r.fresh(),
        new_caller_result_id: r.fresh(),
        new_callee_result_id: r.fresh(),
        ..Default::default()
    })?;
    // Images and the like may not be held in a struct, and not all may be passed.
    let (module, function) = (r.module(), r.module().function(Id(function))?);
    let may_cross = |ty| match module.ty(ty) {
        Some(Type::Pointer { .. }) => !hazards::involves_buffer_address(module, ty),
        other => other == Some(Type::Void) || is_plain(module, ty),
    };
    only_if(module.members(function.signature()).all(may_cross))
}

fn swap_two_functions(r: &mut Recorder) -> Option<()> {
    // Functions that are only declared must stay first.
    let first = r.function(|it| it.entry().is_some())?.id();
    let second = r
        .function(|it| it.entry().is_some() && it.id() != first)?
        .id();
    r.propose(TransformationSwapTwoFunctions {
        function_id1: first.0,
        function_id2: second.0,
    })
}

fn wrap_early_terminator_in_function(r: &mut Recorder) -> Option<()> {
    let (site, terminator) =
        r.instruction_of(&[Op::Kill, Op::Unreachable, Op::TerminateInvocation])?;
    let result = r.module().function_of(site.block)?.def.ty;
    let returned = if r.module().ty(result)? == Type::Void {
        Id::NONE
    } else {
        r.filler(site, result)?
    };
    let message = TransformationWrapEarlyTerminatorInFunction {
        fresh_id: r.fresh(),
        early_terminator_instruction: r.at(site),
        returned_value_id: returned.0,
    };
    r.propose(message).or_else(|| {
        r.propose(TransformationAddEarlyTerminatorWrapper {
            function_fresh_id: r.fresh(),
            label_fresh_id: r.fresh(),
            opcode: terminator.op.0,
        })?;
        r.propose(message)
    })
}
