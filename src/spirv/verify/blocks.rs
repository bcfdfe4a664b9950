//! Where instructions may stand in a block, and the operands of those that pass control.

use super::{Verified, ensure};
use crate::spirv::{Block, Capability, Function, Id, Instruction, Module, Op, Type};

/// Checks the order of the block's instructions, and that the blocks it names are in `function`.
pub fn verify_outline(module: &Module, function: &Function, block: &Block) -> Verified {
    let (id, last) = (block.id(), block.terminator());
    super::syntax::verify(module, &block.label, id)?;
    let has_end = last.op.is_terminator() || last.op.known().is_none();
    ensure(has_end, id, "has no terminator")?;
    let is_entry = function.entry().is_some_and(|entry| entry.id() == id);
    let mut at_start = true;
    for (site, inst) in block.sites() {
        let following = block.body.len() - 1 - site.index;
        let is_in_place = match inst.op {
            Op::Phi => at_start && !is_entry,
            Op::Variable => at_start && is_entry,
            Op::LoopMerge => {
                following == 1 && matches!(last.op, Op::Branch | Op::BranchConditional)
            }
            Op::SelectionMerge => {
                following == 1 && matches!(last.op, Op::BranchConditional | Op::Switch)
            }
            op if op.is_terminator() => following == 0,
            op => !belongs_outside_blocks(op),
        };
        ensure(is_in_place, id, "has an instruction out of place")?;
        at_start &= matches!(inst.op, Op::Phi | Op::Variable | Op::UntypedVariableKHR)
            || inst.op == Op::ExtInst && is_old_debug_info(module, inst.id_at(0));
    }
    verify_targets(module, function, block)
}

/// Checks that the blocks which `block` names are in `function`.
pub fn verify_targets(module: &Module, function: &Function, block: &Block) -> Verified {
    for named in block.named_blocks() {
        let is_here = module
            .block_position(named)
            .is_some_and(|(owner, _)| owner.id() == function.id());
        ensure(is_here, named, "is not a block of the function")?;
    }
    Ok(())
}

fn belongs_outside_blocks(op: Op) -> bool {
    let is_preamble = (Op::SourceContinued..=Op::Capability).contains(&op) && op != Op::ExtInst;
    is_preamble
        || (Op::Function..=Op::FunctionEnd).contains(&op)
        || matches!(
            op,
            Op::Label | Op::NoLine | Op::ModuleProcessed | Op::ExecutionModeId
        )
        || op
            .known()
            .is_some_and(|op| op.is_type() || op.is_constant() || op.is_annotation())
}

/// These sets, unlike the non-semantic one, may stand among variables and `OpPhi`s.
fn is_old_debug_info(module: &Module, set: Id) -> bool {
    module
        .def(set)
        .is_some_and(|import| matches!(&*import.string(0), "DebugInfo" | "OpenCL.DebugInfo.100"))
}

/// Checks an instruction whose rules depend on the block or function that it is in.
pub fn verify_control(
    module: &Module,
    function: &Function,
    block: Id,
    inst: &Instruction,
) -> Verified {
    let (first, result) = (inst.id_at(0), function.def.ty);
    let returns_void = || module.ty(result) == Some(Type::Void);
    match inst.op {
        Op::Phi => verify_phi(module, function, block, inst),
        Op::SelectionMerge => {
            let is_known = spirv::SelectionControl::from_bits(inst.word(1)).is_some();
            ensure(is_known, block, "has an invalid selection control")
        }
        Op::LoopMerge => {
            ensure(
                loop_control_fits(module, inst),
                block,
                "has an invalid loop control",
            )?;
            ensure(
                first != block && first != inst.id_at(1),
                first,
                "cannot be the merge block of that loop",
            )
        }
        Op::BranchConditional => {
            ensure(
                module.type_of(first) == Some(Type::Bool),
                first,
                "is not a boolean",
            )?;
            ensure(
                matches!(inst.operands.len(), 3 | 5),
                block,
                "does not have two branch weights or none",
            )?;
            let arms_differ = inst.id_at(1) != inst.id_at(2) || module.version() < (1, 6);
            ensure(
                arms_differ,
                block,
                "has one label for both arms, which SPIR-V 1.6 forbids",
            )
        }
        Op::Switch => ensure(
            module.type_of(first).is_some_and(Type::is_int),
            first,
            "is not an integer",
        ),
        Op::Return => ensure(
            returns_void(),
            block,
            "returns nothing from a function with a result",
        ),
        Op::ReturnValue => {
            let fits = module.type_id_of(first) == Some(result) && !returns_void();
            ensure(fits, first, "does not have the function's result type")
        }
        _ => Ok(()),
    }
}

fn verify_phi(module: &Module, function: &Function, block: Id, phi: &Instruction) -> Verified {
    let can_merge = match module.op(phi.ty) {
        Some(Op::TypeVoid) => false,
        Some(op @ (Op::TypeSampledImage | Op::TypeImage | Op::TypeSampler)) => {
            module.has_capability(Capability::BindlessTextureNV)
                || op != Op::TypeSampledImage && !module.has_capability(Capability::Shader)
        }
        _ => true,
    };
    ensure(
        can_merge,
        phi.id,
        "is an OpPhi of a type that cannot have one",
    )?;
    for (value, _) in phi.phi_inputs() {
        ensure(
            module.type_id_of(value) == Some(phi.ty),
            value,
            "does not have the type of its OpPhi",
        )?;
    }
    let mut named: Vec<Id> = phi.phi_inputs().map(|(_, block)| block).collect();
    let mut predecessors = function.cfg().distinct_predecessors(block);
    named.sort_unstable();
    predecessors.sort_unstable();
    ensure(
        named == predecessors,
        phi.id,
        "does not name each predecessor of its block once",
    )
}

fn loop_control_fits(module: &Module, merge: &Instruction) -> bool {
    use spirv::LoopControl as Control;
    let control = Control::from_bits_truncate(merge.word(2));
    let partial = Control::PEEL_COUNT | Control::PARTIAL_COUNT;
    let since_1_1 = Control::DEPENDENCY_INFINITE | Control::DEPENDENCY_LENGTH;
    let since_1_4 =
        Control::MIN_ITERATIONS | Control::MAX_ITERATIONS | Control::ITERATION_MULTIPLE | partial;
    !(control.contains(Control::DONT_UNROLL) && control.intersects(Control::UNROLL | partial))
        && (module.version() >= (1, 1) || !control.intersects(since_1_1))
        && (module.version() >= (1, 4) || !control.intersects(since_1_4))
}
