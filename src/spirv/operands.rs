//! Dividing an instruction's words into operands. The reader, the printer and the verifier share this.

use smallvec::SmallVec;

use super::grammar::{Signature, Slot};
use super::{Id, Instruction, Module, Op, Operand};

impl Instruction {
    /// An instruction whose operands are told apart by the grammar, as the reader would tell them.
    /// Each case of an `OpSwitch` has a literal of `case_words` words.
    pub fn from_words(op: Op, ty: Id, id: Id, words: &[u32], case_words: usize) -> Instruction {
        let mut inst = Instruction::value(op, ty, id, []);
        inst.push_words(&mut Signature::of(op), words, case_words);
        inst
    }

    /// Appends `words`, each as an id or a literal according to `signature`.
    pub(super) fn push_words(
        &mut self,
        signature: &mut Signature,
        words: &[u32],
        case_words: usize,
    ) {
        signature.walk(words, case_words, |slot, words| match (slot, words) {
            (Some(Slot::Id), &[id]) => self.operands.push(Operand::Id(Id(id))),
            _ => self
                .operands
                .extend(words.iter().copied().map(Operand::Literal)),
        });
    }

    /// The operands as the grammar counts them: a string or a wide number is one.
    pub fn whole_operands(&self) -> Vec<&[Operand]> {
        let mut rest = &self.operands[..];
        let case = rest
            .iter()
            .skip(2)
            .take_while(|operand| operand.id().is_none());
        let case_words = case.count().max(1);
        let words: SmallVec<[u32; 16]> = self.words().collect();
        let mut whole = vec![];
        Signature::of(self.op).walk(&words, case_words, |_, words| {
            whole.extend(rest.split_off(..words.len()))
        });
        whole
    }
}

impl Module {
    /// Returns what the grammar still allows after the last operand.
    pub(super) fn for_each_operand(
        &self,
        inst: &Instruction,
        visit: impl FnMut(Option<Slot>, &[u32]),
    ) -> Signature {
        let words: SmallVec<[u32; 16]> = inst.words().collect();
        let case_words = match inst.op {
            Op::Switch => self.words_in_number(self.selector_type(inst)),
            _ => 1,
        };
        let mut signature = self.signature_of(inst.op, &words);
        signature.walk(&words, case_words, visit);
        signature
    }

    pub(super) fn selector_type(&self, switch: &Instruction) -> Id {
        self.type_id_of(switch.id_at(0)).unwrap_or_default()
    }

    /// How many words a literal of this type takes.
    pub fn words_in_number(&self, ty: Id) -> usize {
        self.ty(ty)
            .and_then(|ty| ty.width())
            .map_or(1, |width| width.div_ceil(32).max(1) as usize)
    }
}
