//! Cutting plain instructions from an invalid module, with no regard for its structure.
//!
//! Bugs in validators and front ends need invalid modules, and the passes of [`Reduction`] keep much
//! that only a valid one needs. This is delta debugging over the instructions: spans of half the stream,
//! then of a quarter, and so on, until no single instruction can go. Spans are taken from the last to
//! the first, so that users go before their definitions.
//!
//! [`Reduction`]: super::Reduction

use std::rc::Rc;

use crate::search::{Question, Search};
use crate::spirv::{Function, Instruction, Module, Reading, Section};

const HEADER_WORDS: usize = 5;

/// Whether the module is invalid in a way that we can see without a validator.
pub fn is_visibly_invalid(module: &Module) -> bool {
    let words = module.to_words();
    let Some(module) = Module::read_words(&words, Reading::Exact)
        .ok()
        .filter(|it| it.to_words() == words)
    else {
        return true;
    };
    // An instruction that we cannot decode may define any id, or take a literal for one.
    let is_decoded = module.instructions().all(|inst| module.is_decoded(inst));
    let sections = Section::ALL.into_iter().flat_map(|it| module.section(it));
    let names_missing_id = sections
        .flat_map(Instruction::ids)
        .any(|id| module.def(id).is_none());
    is_decoded && names_missing_id
        || module
            .functions()
            .map(Function::id)
            .any(|id| module.verify_function(id).is_err())
}

/// A search for a shorter stream of instructions.
#[derive(Clone)]
pub struct StreamReduction {
    words: Rc<[u32]>,
    /// Where each instruction starts, and then where the last ends.
    starts: Rc<[usize]>,
    /// How many instructions a span has.
    length: usize,
    /// The end of the next span.
    end: usize,
    round_has_gained: bool,
}

impl StreamReduction {
    pub fn new(module: &Module) -> Self {
        let count = module.instruction_count();
        StreamReduction::of(module.to_words(), count.div_ceil(2), count)
    }

    fn of(words: Vec<u32>, length: usize, end: usize) -> Self {
        let next = |&start: &usize| Some(start + (words.get(start)? >> 16) as usize);
        let starts = std::iter::successors(Some(HEADER_WORDS), next).collect();
        StreamReduction {
            words: words.into(),
            starts,
            length,
            end,
            round_has_gained: false,
        }
    }

    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// `None` after a round of single instructions that gained nothing.
    fn next_round(&self) -> Option<Self> {
        (self.length > 1 || self.round_has_gained).then(|| StreamReduction {
            length: self.length.min(self.count()).div_ceil(2),
            end: self.count(),
            round_has_gained: false,
            ..self.clone()
        })
    }
}

impl Search for StreamReduction {
    type Candidate = Module;

    fn ask(&self) -> Option<Question<Self>> {
        let mut state = self.clone();
        loop {
            if state.end == 0 {
                state = state.next_round()?;
            }
            let span = state.end.saturating_sub(state.length)..state.end;
            state.end = span.start;
            // A header alone is no test case.
            if span.len() == state.count() {
                continue;
            }
            let (before, after) = (
                &state.words[..state.starts[span.start]],
                &state.words[state.starts[span.end]..],
            );
            let words = [before, after].concat();
            // Without some merge instructions, what is left may nest beyond the reader's limit.
            let Ok(candidate) = Module::read_words(&words, Reading::Lenient) else {
                continue;
            };
            debug_assert_eq!(candidate.to_words(), words);
            log::debug!("removing plain instructions {span:?} of {}", state.count());
            let shorter = StreamReduction::of(words, state.length, state.end);
            let if_interesting = StreamReduction {
                round_has_gained: true,
                ..shorter
            };
            return Some(Question {
                candidate,
                odds: 0.3,
                if_interesting,
                otherwise: state,
            });
        }
    }
}
