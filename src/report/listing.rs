//! A module as lines to compare.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use crate::spirv::{Assembly, Module, Op, Section};

/// After this long, a comparison settles for a longer diff.
const PATIENCE: Duration = Duration::from_millis(200);

/// Stands for an instruction, and is far cheaper to make and compare than its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

/// One for each instruction of the binary.
pub fn keys(module: &Module) -> Vec<Key> {
    let mut keys = vec![];
    module.for_each_written(|it| {
        keys.push(Key(FxBuildHasher.hash_one((
            it.op,
            it.ty,
            it.id,
            &it.operands,
        ))))
    });
    keys
}

pub fn compare(old: &[Key], new: &[Key]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

pub struct Listing {
    /// Without its extension.
    pub name: &'static str,
    pub assembly: Assembly,
    pub keys: Vec<Key>,
    /// The line of the file on which each instruction starts, from 1, and then the line after the last.
    pub line_numbers: Vec<usize>,
    /// Where each function starts, and what to call it.
    functions: Vec<(usize, String)>,
}

impl Listing {
    pub fn new(name: &'static str, module: &Module) -> Listing {
        let assembly = module.assembly();
        let mut line_numbers = vec![assembly.header.lines().count() + 1];
        for (at, text) in assembly.instructions.iter().enumerate() {
            line_numbers.push(line_numbers[at] + text.split('\n').count());
        }
        let (mut functions, mut at) = (vec![], 0);
        module.for_each_written(|inst| {
            if inst.op == Op::Function {
                let mut names = module.section(Section::Names).iter();
                let name = names.find(|it| it.op == Op::Name && it.id_at(0) == inst.id);
                let name = name
                    .map(|it| format!(" {:?}", it.string(1)))
                    .unwrap_or_default();
                functions.push((at, format!("function {}{name}", inst.id)));
            }
            at += 1;
        });
        Listing {
            name,
            assembly,
            keys: keys(module),
            line_numbers,
            functions,
        }
    }

    pub fn file_name(&self) -> String {
        format!("{}.spvasm", self.name)
    }

    /// The part of the module that holds instruction `at`.
    pub fn place(&self, at: usize) -> &str {
        self.functions
            .iter()
            .rfind(|(start, _)| *start <= at)
            .map_or("declarations", |(_, name)| name)
    }
}
