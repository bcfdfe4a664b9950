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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use rustc_hash::FxHashSet;

    use super::*;
    use crate::reduce::{Interface, Memory, Reduction, Scope};
    use crate::spirv::Op;

    fn example() -> Module {
        let bytes = include_bytes!("../../examples/spirv-cross-assertion/original.spv");
        Module::read(bytes, Reading::Exact).unwrap()
    }

    fn run<S: Search<Candidate = Module>>(
        mut search: S,
        mut best: Module,
        is_interesting: impl Fn(&Module) -> bool,
    ) -> Module {
        while let Some(question) = search.ask() {
            (search, best) = match is_interesting(&question.candidate) {
                true => (question.if_interesting, question.candidate),
                false => (question.otherwise, best),
            };
        }
        best
    }

    fn ops(module: &Module) -> Vec<Op> {
        let mut ops = vec![];
        module.for_each_written(|inst| ops.push(inst.op));
        ops
    }

    #[test]
    fn only_the_needed_instructions_are_left() {
        let needed = [Op::MemoryModel, Op::LoopMerge, Op::FunctionEnd];
        let has_all = |module: &Module| needed.iter().all(|op| ops(module).contains(op));
        let minimal = run(StreamReduction::new(&example()), example(), has_all);
        assert_eq!(ops(&minimal), needed);
        assert!(is_visibly_invalid(&minimal) && !is_visibly_invalid(&example()));
        assert_eq!(
            ops(&run(StreamReduction::new(&minimal), minimal, |_| true)).len(),
            1
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        /// Instructions are dropped, repeated, moved, cut short and given other operands.
        #[test]
        fn any_stream_is_read_as_it_is_and_can_be_reduced(faults in vec((0..5, any::<usize>(), any::<usize>()), 1..6)) {
            let mut all = vec![];
            example().for_each_written(|inst| {
                all.push(vec![]);
                inst.encode(all.last_mut().unwrap());
            });
            for (sort, first, second) in faults {
                let (at, other) = (first % all.len(), second % all.len());
                let length = all[at].len();
                match sort {
                    0 => drop(all.remove(at)),
                    1 => all.insert(other, all[at].clone()),
                    2 => all.swap(at, other),
                    _ if length == 1 => {}
                    3 => (all[at].pop(), all[at][0] -= 1 << 16).1,
                    _ => all[at][1 + second % (length - 1)] = other as u32,
                }
            }
            let words = [&example().to_words()[..HEADER_WORDS], &all.concat()].concat();
            let module = Module::read_words(&words, Reading::Lenient).unwrap();
            prop_assert_eq!(module.to_words(), words);
            prop_assert_eq!(module.assembly().instructions.len(), all.len());

            let (start, scope) = ((module.clone(), module.clone()), Scope::Module(Interface::Reduce));
            let search = Reduction::new(start, scope, FxHashSet::default(), Memory::default(), |it| Some(it.clone()));
            let smaller = run(search, module, |it| ops(it).contains(&Op::Store));
            let minimal = run(StreamReduction::new(&smaller), smaller, |it| ops(it).contains(&Op::Store));
            prop_assert_eq!(ops(&minimal), [Op::Store]);
        }
    }
}
