//! Operands against the grammar, and opcodes against the module's version and capabilities.

use std::sync::LazyLock;

use rspirv::grammar::INSTRUCTION_TABLE;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Verdict, ensure};
use crate::spirv::grammar::{Signature, Slot};
use crate::spirv::{Capability, Id, Instruction, Module, Op, Operand};

/// Opcodes from here on belong to extensions, whose grammar still changes.
const FIRST_EXTENSION: Op = Op(4096);

impl Instruction {
    /// An instruction whose operands are told apart by the grammar, as the reader would tell them.
    /// Each case of an `OpSwitch` has a literal of `case_words` words.
    pub fn from_words(op: Op, ty: Id, id: Id, mut words: &[u32], case_words: usize) -> Instruction {
        let (mut inst, mut signature) = (Instruction::value(op, ty, id, []), Signature::of(op));
        while !words.is_empty() {
            match signature.split(&mut words, case_words) {
                (Some(Slot::Id), &[id]) => inst.push_ids([Id(id)]),
                (_, literal) => inst
                    .operands
                    .extend(literal.iter().copied().map(Operand::Literal)),
            }
        }
        inst
    }

    /// The operands as the grammar counts them: a string or a wide number is one.
    pub fn whole_operands(&self) -> Vec<&[Operand]> {
        let mut rest = &self.operands[..];
        let case_words = rest
            .iter()
            .skip(2)
            .take_while(|operand| operand.id().is_none())
            .count();
        let mut whole = vec![];
        walk(self, case_words.max(1), |_, words| {
            whole.extend(rest.split_off(..words.len()))
        });
        whole
    }
}

/// Visits each operand, and returns the grammar as it stands after the last.
fn walk(
    inst: &Instruction,
    case_words: usize,
    mut visit: impl FnMut(Option<Slot>, &[u32]),
) -> Signature {
    let words: SmallVec<[u32; 16]> = inst.words().collect();
    let (mut signature, mut rest) = (Signature::of(inst.op), &words[..]);
    while !rest.is_empty() {
        let (slot, operand) = signature.split(&mut rest, case_words);
        visit(slot, operand);
    }
    signature
}

/// `name` is the instruction's result, or else the block or function that it is in.
pub fn verify(module: &Module, inst: &Instruction, name: Id) -> Verdict {
    if inst.op.known().is_none() {
        return Ok(());
    }
    let case_words = match inst.op {
        Op::Switch => module
            .type_id_of(inst.id_at(0))
            .map_or(1, |ty| module.words_in_number(ty)),
        _ => 1,
    };
    // A newer grammar than ours may give an enumerant more operands.
    let (mut is_open, mut has_extra) = (inst.op >= FIRST_EXTENSION, false);
    let signature = walk(inst, case_words, |slot, words| match slot {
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
