//! Which words of an instruction are what, by rspirv's tables.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Op, enumerants};

/// The meaning of one operand, which for strings and numbers can be several words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Id,
    Integer,
    String,
    /// A number of the instruction's result type.
    Constant,
    /// A number of the type of an `OpSwitch`'s selector.
    Case,
    /// The number of an instruction in an imported set.
    Extended,
    /// The opcode inside an `OpSpecConstantOp`.
    Opcode,
    Enumerant(OperandKind),
}

/// A cursor over the operands that an instruction can have.
pub struct Signature {
    pub has_type: bool,
    pub has_result: bool,
    /// What is still to come, last first.
    pending: SmallVec<[LogicalOperand; 8]>,
}

impl Signature {
    /// An unknown opcode has no type, result or slots.
    pub fn of(op: Op) -> Signature {
        static TABLE: LazyLock<FxHashMap<u32, &[LogicalOperand]>> = LazyLock::new(|| {
            INSTRUCTION_TABLE
                .iter()
                .map(|it| (it.opcode as u32, it.operands))
                .collect()
        });
        let operands = TABLE.get(&op.0).copied().unwrap_or_default();
        let has = |kind| operands.iter().take(2).any(|operand| operand.kind == kind);
        let (has_type, has_result) = (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        let rest = operands
            .iter()
            .skip(usize::from(has_type) + usize::from(has_result));
        Signature {
            has_type,
            has_result,
            pending: rest.rev().cloned().collect(),
        }
    }

    /// Says what follows the set and the number of an `OpExtInst`. Tools disagree on which operands of
    /// some sets are optional, so here all are.
    pub fn with_extended_operands(mut self, operands: &[LogicalOperand]) -> Signature {
        let optional = operands.iter().rev().map(|operand| LogicalOperand {
            kind: operand.kind,
            quantifier: match operand.quantifier {
                OperandQuantifier::One => OperandQuantifier::ZeroOrOne,
                other => other,
            },
        });
        // The list of any number of ids stays last.
        self.pending.insert_many(1, optional);
        self
    }

    /// Whether the instruction may end here.
    pub fn is_satisfied(&self) -> bool {
        self.pending
            .iter()
            .all(|operand| operand.quantifier != OperandQuantifier::One)
    }

    /// The next operand's meaning. Follow each with a call of [`Signature::saw`].
    pub fn next_slot(&mut self) -> Option<Slot> {
        let operand = self.pending.pop()?;
        if operand.quantifier == OperandQuantifier::ZeroOrMore {
            self.pending.push(operand.clone());
        }
        let mut pair = |first, kind| {
            self.pending.push(LogicalOperand {
                kind,
                quantifier: OperandQuantifier::One,
            });
            first
        };
        Some(match operand.kind {
            OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => Slot::Id,
            OperandKind::LiteralInteger | OperandKind::LiteralFloat => Slot::Integer,
            OperandKind::LiteralString => Slot::String,
            OperandKind::LiteralContextDependentNumber => Slot::Constant,
            OperandKind::LiteralExtInstInteger => Slot::Extended,
            OperandKind::LiteralSpecConstantOpInteger => Slot::Opcode,
            OperandKind::PairLiteralIntegerIdRef => pair(Slot::Case, OperandKind::IdRef),
            OperandKind::PairIdRefLiteralInteger => pair(Slot::Id, OperandKind::LiteralInteger),
            OperandKind::PairIdRefIdRef => pair(Slot::Id, OperandKind::IdRef),
            kind => Slot::Enumerant(kind),
        })
    }

    /// Takes the first word of an operand, on which those after it can depend.
    pub fn saw(&mut self, slot: Slot, word: u32) {
        match slot {
            Slot::Opcode => self.pending = Signature::of(Op(word)).pending,
            Slot::Enumerant(kind) => self
                .pending
                .extend(enumerants::parameters(kind, word).into_iter().rev()),
            _ => {}
        }
    }

    /// Divides `words` into operands and visits each. Words beyond the grammar come one by one, with
    /// no slot. Each case of an `OpSwitch` has a literal of `case_words` words.
    pub fn walk(
        &mut self,
        mut words: &[u32],
        case_words: usize,
        mut visit: impl FnMut(Option<Slot>, &[u32]),
    ) {
        debug_assert!(case_words > 0, "each operand takes a word");
        while let Some(&first) = words.first() {
            let slot = self.next_slot();
            let length = match slot {
                Some(Slot::String) => words
                    .iter()
                    .position(|word| word >> 24 == 0)
                    .map_or(words.len(), |at| at + 1),
                Some(Slot::Constant) => words.len(),
                Some(Slot::Case) => case_words.min(words.len()),
                _ => 1,
            };
            slot.inspect(|&slot| self.saw(slot, first));
            let (operand, rest) = words.split_at(length);
            visit(slot, operand);
            words = rest;
        }
    }
}
