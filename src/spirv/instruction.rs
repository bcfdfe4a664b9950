//! One instruction.

use std::rc::Rc;

use smallvec::SmallVec;

use super::tag::StoredTag;
use super::{Id, Op};

/// One word after the result type and result id. A string or a 64-bit number is several literals,
/// and so is everything in an instruction that our grammar does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    Literal(u32),
}

impl Operand {
    pub fn word(self) -> u32 {
        match self {
            Operand::Id(Id(word)) | Operand::Literal(word) => word,
        }
    }

    pub fn id(self) -> Option<Id> {
        match self {
            Operand::Id(id) => Some(id),
            Operand::Literal(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    /// The result type, or [`Id::NONE`].
    pub ty: Id,
    /// The result id, or [`Id::NONE`].
    pub id: Id,
    pub operands: SmallVec<[Operand; 4]>,
    /// What is written before this one and goes wherever it goes: `OpLine`, `OpNoLine`, and whatever
    /// else the reader attaches.
    pub lines: Option<Rc<Vec<Instruction>>>,
    pub stored_tag: StoredTag,
}

impl Instruction {
    /// The most words that an instruction's first word can count.
    pub const MAX_WORDS: usize = u16::MAX as usize;

    /// `%id = op %ty ids…`
    pub fn value(op: Op, ty: Id, id: Id, ids: impl IntoIterator<Item = Id>) -> Self {
        let operands = ids.into_iter().map(Operand::Id).collect();
        Instruction {
            op,
            ty,
            id,
            operands,
            lines: None,
            stored_tag: StoredTag::default(),
        }
    }

    /// `%id = op ids…`, as for a type.
    pub fn declaration(op: Op, id: Id, ids: impl IntoIterator<Item = Id>) -> Self {
        Self::value(op, Id::NONE, id, ids)
    }

    /// `op ids…`, with no result.
    pub fn effect(op: Op, ids: impl IntoIterator<Item = Id>) -> Self {
        Self::value(op, Id::NONE, Id::NONE, ids)
    }

    pub fn branch(target: Id) -> Self {
        Self::effect(Op::Branch, [target])
    }

    /// `OpSelectionMerge %merge None`
    pub fn selection_merge(merge: Id) -> Self {
        Self::effect(Op::SelectionMerge, [merge]).with_literals([0])
    }

    /// An `OpPhi` of `(value, predecessor)` pairs.
    pub fn phi(ty: Id, id: Id, inputs: impl IntoIterator<Item = (Id, Id)>) -> Self {
        Self::value(
            Op::Phi,
            ty,
            id,
            inputs.into_iter().flat_map(<[Id; 2]>::from),
        )
    }

    pub fn with_literals(mut self, words: impl IntoIterator<Item = u32>) -> Self {
        self.operands
            .extend(words.into_iter().map(Operand::Literal));
        self
    }

    /// Appends a string and its terminating zero.
    pub fn with_string(self, text: &str) -> Self {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize((bytes.len() / 4 + 1) * 4, 0);
        self.with_literals(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes))
    }

    pub fn with_ids(mut self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.push_ids(ids);
        self
    }

    pub fn push_ids(&mut self, ids: impl IntoIterator<Item = Id>) {
        self.operands.extend(ids.into_iter().map(Operand::Id));
    }

    /// The instructions in [`Instruction::lines`].
    pub fn attached(&self) -> &[Instruction] {
        self.lines.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Whether it is short enough to be written.
    pub fn is_encodable(&self) -> bool {
        1 + usize::from(self.ty.is_some()) + usize::from(self.id.is_some()) + self.operands.len()
            <= Self::MAX_WORDS
    }

    /// The operand at `index` as a number; zero if there is none.
    pub fn word(&self, index: usize) -> u32 {
        self.operands.get(index).map_or(0, |operand| operand.word())
    }

    /// The operand at `index`; [`Id::NONE`] if it is absent or a literal.
    pub fn id_at(&self, index: usize) -> Id {
        self.operands
            .get(index)
            .and_then(|operand| operand.id())
            .unwrap_or_default()
    }

    /// Replaces the operand at `index`, if there is one.
    pub fn set(&mut self, index: usize, operand: Operand) {
        if let Some(slot) = self.operands.get_mut(index) {
            *slot = operand;
        }
    }

    pub fn set_id(&mut self, index: usize, id: Id) {
        self.set(index, Operand::Id(id));
    }

    pub fn words(&self) -> impl Iterator<Item = u32> + Clone {
        self.operands.iter().map(|operand| operand.word())
    }

    /// The operands that are ids. The result type is not among them.
    pub fn ids(&self) -> impl Iterator<Item = Id> + Clone {
        self.operands.iter().filter_map(|operand| operand.id())
    }

    pub fn uses(&self, id: Id) -> bool {
        self.operands.contains(&Operand::Id(id))
    }

    /// Passes each operand that is an id through `rename`.
    pub fn map_ids(&mut self, mut rename: impl FnMut(Id) -> Id) {
        for operand in &mut self.operands {
            if let Operand::Id(id) = operand {
                *id = rename(*id);
            }
        }
    }

    pub fn replace_uses(&mut self, old: Id, new: Id) {
        self.map_ids(|id| if id == old { new } else { id });
    }

    /// The `(value, predecessor)` pairs of an `OpPhi`.
    pub fn phi_inputs(&self) -> impl Iterator<Item = (Id, Id)> + Clone {
        (0..self.operands.len() / 2).map(|pair| (self.id_at(2 * pair), self.id_at(2 * pair + 1)))
    }

    /// The blocks that this instruction branches to, in operand order and with repeats.
    pub fn targets(&self) -> impl Iterator<Item = Id> + Clone {
        let operands = match self.op {
            Op::Branch => &self.operands[..],
            Op::BranchConditional | Op::Switch => self.operands.get(1..).unwrap_or_default(),
            _ => &[],
        };
        operands.iter().filter_map(|operand| operand.id())
    }

    /// The string that starts at operand `index`.
    pub fn string(&self, index: usize) -> String {
        let bytes = self.words().skip(index).flat_map(u32::to_le_bytes);
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }
}
