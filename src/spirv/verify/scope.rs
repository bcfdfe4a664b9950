//! That each id used exists, is of the right sort, and is defined on every path to its use.

use super::{Flaw, Verified, ensure};
use crate::spirv::{Function, Id, Instruction, Module, Op, Site};

/// As [`verify_sorts`], and checks that each operand may be used at `site`.
pub fn verify_uses(
    module: &Module,
    function: &Function,
    site: Site,
    inst: &Instruction,
) -> Verified<bool> {
    let is_decoded = verify_sorts(module, Some(function), inst)?;
    verify_availability(module, function, site, inst)?;
    Ok(is_decoded)
}

/// Checks that each operand which is defined in a function may be used at `site`.
pub fn verify_availability(
    module: &Module,
    function: &Function,
    site: Site,
    inst: &Instruction,
) -> Verified {
    if has_foreign_grammar(module, inst) {
        return Ok(());
    }
    for (operand, id) in (0..inst.operands.len()).map(|operand| (operand, inst.id_at(operand))) {
        if let Some(def) = module.site(id) {
            verify_local_use(module, function, def, site, operand)?;
        } else if module.op(id) == Some(Op::FunctionParameter) {
            ensure(
                module.in_same_function(id, site.block),
                id,
                "is a parameter of another function",
            )?;
        }
    }
    Ok(())
}

fn verify_local_use(
    module: &Module,
    function: &Function,
    def: Site,
    site: Site,
    operand: usize,
) -> Verified {
    let (value, user, cfg) = (&module[def], &module[site], function.cfg());
    if value.op == Op::SampledImage {
        ensure(
            def.block == site.block,
            value.id,
            "is a sampled image that is used outside its block",
        )?;
    }
    let dominates = |block| !cfg.is_reachable(block) || cfg.dominates(def.block, block);
    if user.op == Op::Phi {
        let holds = !cfg.is_reachable(site.block) || dominates(user.id_at(operand + 1));
        return ensure(
            holds,
            value.id,
            "does not dominate the predecessor that an OpPhi takes it from",
        );
    }
    let position = |site: Site| {
        let (function, block) = module.block_position(site.block)?;
        Some((module.function_position(function.id()), block, site.index))
    };
    ensure(
        def.block == site.block || dominates(site.block),
        value.id,
        "does not dominate a use",
    )?;
    ensure(
        position(def) < position(site),
        value.id,
        "is used before its definition",
    )
}

/// Checks that the result type is a type and that the operands are values. `false` means that the
/// instruction cannot be checked further, because part of it is beyond our grammar.
pub fn verify_sorts(
    module: &Module,
    function: Option<&Function>,
    inst: &Instruction,
) -> Verified<bool> {
    if inst.ty.is_some() {
        let Some(ty) = definition(module, function, inst.ty)? else {
            return Ok(false);
        };
        ensure(ty.op.is_type(), ty.id, "is not a type")?;
    }
    if has_foreign_grammar(module, inst) {
        return Ok(false);
    }
    let mut is_decoded = true;
    for (position, id) in inst.ids().enumerate() {
        let Some(def) = definition(module, function, id)? else {
            is_decoded = false;
            continue;
        };
        if takes_value(module, inst, position) {
            ensure(
                def.ty.is_some() && def.op != Op::Function,
                id,
                "is not a value",
            )?;
        }
    }
    Ok(is_decoded)
}

/// `None` if an instruction that we cannot decode may define the id.
fn definition<'m>(
    module: &'m Module,
    function: Option<&Function>,
    id: Id,
) -> Verified<Option<&'m Instruction>> {
    let may_define = |inst: &Instruction| {
        !inst.id.is_some()
            && inst.words().take(2).any(|word| word == id.0)
            && inst.op.known().is_none()
    };
    let candidates = || {
        module
            .globals()
            .iter()
            .chain(function.into_iter().flat_map(Function::instructions))
    };
    match module.def(id) {
        None if !candidates().any(may_define) => Err(Flaw {
            subject: id,
            problem: "does not exist",
        }),
        found => Ok(found),
    }
}

/// Whether it is from an extended set in which our grammar may take a literal for an id.
fn has_foreign_grammar(module: &Module, inst: &Instruction) -> bool {
    let import = || {
        module
            .def(inst.id_at(0))
            .filter(|set| set.op == Op::ExtInstImport)
    };
    inst.op == Op::ExtInstWithForwardRefsKHR
        || inst.op == Op::ExtInst
            && import()
                .map(|set| set.string(0))
                .is_some_and(|name| name != super::glsl::NAME && !name.starts_with("NonSemantic."))
}

/// Whether the id operand at `position` is known to be a value, and not a block, type or function.
fn takes_value(module: &Module, inst: &Instruction, position: usize) -> bool {
    match inst.op {
        Op::Branch | Op::SelectionMerge | Op::LoopMerge => false,
        Op::BranchConditional | Op::Switch => position == 0,
        Op::Phi => position.is_multiple_of(2),
        Op::FunctionCall => position > 0,
        Op::ExtInst => position > 0 && super::glsl::is_import(module, inst.id_at(0)),
        Op::SpecConstantOp => Op(inst.word(0)) < Op::Phi,
        op => op <= Op::ReturnValue || op == Op::CopyLogical,
    }
}
