//! Tests of a transformation, written as one listing of assembly.
//!
//! A line that starts with `-` is there only before, and one with `+` only after. Ids may be names;
//! [`id`] gives their numbers for messages. Overflow ids count up from `%9000`.
//! A listing leaves out what goes without saying, as `spirv::listing` describes.

use super::{Context, OverflowPool};
use crate::facts::Facts;
pub use crate::fuzzing::assert_consistent;
use crate::proto::{self, Kind};
use crate::spirv::assemble::with_names;
pub use crate::spirv::assemble::{id, named};
use crate::spirv::listing::complete;
use crate::spirv::{Module, Op};

pub struct Case {
    pub before: Context,
    after: Module,
}

impl Case {
    /// A case in SPIR-V 1.3.
    pub fn new(listing: &str) -> Case {
        Case::in_version(3, listing)
    }

    pub fn in_version(minor: u32, listing: &str) -> Case {
        let side = |dropped: char| {
            let lines = listing
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with(dropped));
            let lines: Vec<_> = lines
                .map(|line| line.trim_start_matches(['+', '-', ' ']))
                .collect();
            complete(minor, listing, &lines)
        };
        let overflow = OverflowPool::starting_at(9000);
        Case {
            before: Context {
                module: side('+'),
                facts: Facts::default(),
                overflow,
            },
            after: side('-'),
        }
    }

    /// Adds a fact, which must be accepted.
    #[track_caller]
    pub fn knowing(mut self, add: impl FnOnce(&mut Facts, &Module) -> bool) -> Case {
        assert!(
            add(&mut self.before.facts, &self.before.module),
            "the fact does not fit"
        );
        self
    }

    pub fn dead(self, block: &str) -> Case {
        self.knowing(|facts, module| facts.add_dead_block(module, named(block)))
    }

    pub fn livesafe(self, function: &str) -> Case {
        self.knowing(|facts, module| facts.add_livesafe(module, named(function)))
    }

    pub fn irrelevant(self, value: &str) -> Case {
        self.knowing(|facts, module| facts.add_irrelevant(module, named(value)))
    }

    pub fn irrelevant_pointee(self, pointer: &str) -> Case {
        self.knowing(|facts, module| facts.add_irrelevant_pointee(module, named(pointer)))
    }

    pub fn synonyms(self, first: &str, second: &str) -> Case {
        self.knowing(|facts, module| facts.add_synonym(module, named(first), named(second)))
    }

    /// Asserts that the message turns "before" into "after", and returns the outcome for its facts.
    #[track_caller]
    pub fn applies(&self, message: impl Into<Kind>) -> Context {
        let (kind, mut cx) = (message.into(), self.before.clone());
        let completed = match kind.apply(&mut cx) {
            Ok(completed) => completed,
            Err(refusal) => panic!("refused: {}", with_names(&refusal.to_string())),
        };
        let (expected, actual) = (
            with_names(&self.after.to_string()),
            with_names(&cx.module.to_string()),
        );
        let diff = similar::TextDiff::from_lines(&expected, &actual);
        assert!(
            expected == actual,
            "\n{}",
            diff.unified_diff().header("expected", "actual")
        );
        assert_consistent(&cx.module);
        if let Some(completed) = completed {
            let mut again = self.before.clone();
            assert!(
                completed.apply(&mut again) == Ok(None),
                "the completed message does not stand alone"
            );
            assert_eq!(again.module.to_words(), cx.module.to_words());
        }
        cx
    }

    /// Asserts that the message is refused, for a reason that contains `reason`.
    #[track_caller]
    pub fn refuses(&self, message: impl Into<Kind>, reason: &str) {
        let Err(refusal) = message.into().apply(&mut self.before.clone()) else {
            panic!("it applied")
        };
        let actual = with_names(&refusal.to_string());
        assert!(actual.contains(reason), "refused because: {actual}");
    }
}

/// The numbers of some names: `numbers("a b c")`.
pub fn numbers(names: &str) -> Vec<u32> {
    names.split_whitespace().map(id).collect()
}

/// An id map: `pairs("old:new x:y")`.
pub fn pairs(entries: &str) -> Vec<proto::UInt32Pair> {
    let split = entries
        .split_whitespace()
        .map(|entry| entry.split_once(':').expect("a colon"));
    split
        .map(|(first, second)| proto::UInt32Pair {
            first: id(first),
            second: id(second),
        })
        .collect()
}

/// Describes the first `op` from `%base` on.
pub fn at(base: &str, op: Op) -> Option<proto::InstructionDescriptor> {
    Some(proto::InstructionDescriptor {
        base_instruction_result_id: id(base),
        target_instruction_opcode: op.0,
        num_opcodes_to_ignore: 0,
    })
}

/// Describes the use of `%name` as operand `operand` of an instruction.
pub fn used(
    name: &str,
    user: Option<proto::InstructionDescriptor>,
    operand: u32,
) -> Option<proto::IdUseDescriptor> {
    Some(proto::IdUseDescriptor {
        id_of_interest: id(name),
        enclosing_instruction: user,
        in_operand_index: operand,
    })
}
