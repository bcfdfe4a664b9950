//! Operands against the grammar, and opcodes against the module's version and capabilities.

use std::sync::LazyLock;

use rspirv::grammar::INSTRUCTION_TABLE;
use rustc_hash::FxHashMap;

use super::{Verified, ensure};
use crate::spirv::grammar::Slot;
use crate::spirv::{Capability, Id, Instruction, Module, Op};

/// Opcodes from here on belong to extensions, whose grammar still changes.
const FIRST_EXTENSION: Op = Op(4096);

/// `name` is the instruction's result, or else the block or function that it is in.
pub fn verify(module: &Module, inst: &Instruction, name: Id) -> Verified {
    if inst.op.known().is_none() {
        return Ok(());
    }
    // A newer grammar than ours may give an enumerant more operands.
    let (mut is_open, mut has_extra) = (inst.op >= FIRST_EXTENSION, false);
    let signature = module.for_each_operand(inst, |slot, words| match slot {
        Some(Slot::Enumerant(_)) => is_open |= words != [0] && inst.op != Op::Variable,
        Some(Slot::Opcode) => is_open |= words.iter().any(|&op| Op(op) >= FIRST_EXTENSION),
        other => has_extra |= other.is_none(),
    });
    let fits = (signature.has_type, signature.has_result) == (inst.ty.is_some(), inst.id.is_some())
        && signature.is_satisfied()
        && (is_open || !has_extra)
        && inst.is_encodable();
    ensure(
        fits,
        name,
        "has an instruction with too few or too many operands",
    )?;
    ensure(
        is_enabled(module, inst.op),
        name,
        "needs a capability or a version that the module lacks",
    )
}

fn is_enabled(module: &Module, op: Op) -> bool {
    static CAPABILITIES: LazyLock<FxHashMap<Op, &[Capability]>> = LazyLock::new(|| {
        let all = INSTRUCTION_TABLE
            .iter()
            .map(|it| (Op(it.opcode as u32), it.capabilities));
        all.filter(|(op, capabilities)| *op < FIRST_EXTENSION && !capabilities.is_empty())
            .collect()
    });
    let is_in_version = match op {
        Op::CopyLogical | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
            module.version() >= (1, 4)
        }
        Op::TerminateInvocation => {
            module.version() >= (1, 6) || module.has_extension("SPV_KHR_terminate_invocation")
        }
        _ => true,
    };
    is_in_version
        && CAPABILITIES
            .get(&op)
            .is_none_or(|any| any.iter().any(|&it| module.has_capability(it)))
}
