//! Spelling out one operation as many, with result ids taken in order from a message.

use std::cell::RefCell;

use crate::transform::prelude::*;

/// The most components that SPIR-V allows a vector. It bounds the size of an expansion.
pub const MOST_LANES: u32 = 16;

/// Collects instructions. Its methods take `&self` so that calls can nest as the formula does, and
/// each returns the id of its result.
pub struct Expansion {
    ids: Vec<Id>,
    instructions: RefCell<Vec<Instruction>>,
}

impl Expansion {
    pub fn new(cx: &Context, fresh_ids: &[u32]) -> Checked<Expansion> {
        FreshIds::new(cx).claim_all(ids(fresh_ids))?;
        Ok(Expansion {
            ids: ids(fresh_ids).collect(),
            instructions: RefCell::default(),
        })
    }

    /// Makes the last instruction define `result`, which needs no fresh id.
    pub fn ending_in(mut self, result: Id) -> Expansion {
        self.ids.push(result);
        self
    }

    fn push(&self, make: impl FnOnce(Id) -> Instruction) -> Id {
        let mut instructions = self.instructions.borrow_mut();
        // `finish` reports a shortage.
        let id = self
            .ids
            .get(instructions.len())
            .copied()
            .unwrap_or_default();
        instructions.push(make(id));
        id
    }

    pub fn emit(&self, op: Op, ty: Id, operands: impl IntoIterator<Item = Id>) -> Id {
        // Making the operands may emit instructions, which have to come first.
        let inst = Instruction::value(op, ty, Id::NONE, operands);
        self.push(|id| Instruction { id, ..inst })
    }

    pub fn extract(&self, ty: Id, composite: Id, index: u32) -> Id {
        self.push(|id| {
            Instruction::value(Op::CompositeExtract, ty, id, [composite]).with_literals([index])
        })
    }

    /// Makes all the terms, and then combines them as `d op (c op (a op b))`.
    pub fn fold(&self, op: Op, ty: Id, terms: impl Iterator<Item = Id>) -> Id {
        match &terms.collect::<Vec<_>>()[..] {
            [] => Id::NONE,
            &[only] => only,
            [a, b, rest @ ..] => rest
                .iter()
                .fold(self.emit(op, ty, [*a, *b]), |so_far, &next| {
                    self.emit(op, ty, [next, so_far])
                }),
        }
    }

    pub fn finish(self) -> Checked<Vec<Instruction>> {
        let instructions = self.instructions.into_inner();
        require!(
            instructions.len() == self.ids.len(),
            "it has the wrong number of fresh ids"
        );
        Ok(instructions)
    }
}

/// Code that computes again what the instruction at `site` does.
pub struct Recomputation {
    pub site: Site,
    pub result: Id,
    pub instructions: Vec<Instruction>,
}
