//! A module as lines to compare.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::File;
use crate::spirv::{Assembly, Id, Module, Names, Naming, Op, Readable};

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
    name: &'static str,
    readable: Readable,
    names: Rc<Names>,
    /// Its file has the same lines as a page shows, but must assemble to the same words.
    in_file: Naming,
    shown: OnceCell<Assembly>,
    pub keys: Vec<Key>,
    line_numbers: OnceCell<Vec<usize>>,
    /// Where each function starts.
    functions: Vec<(usize, Id)>,
}

impl Listing {
    pub fn new(name: &'static str, module: &Module, names: Rc<Names>, in_file: Naming) -> Listing {
        let (mut functions, mut at) = (vec![], 0);
        module.for_each_written(|inst| {
            functions.extend((inst.op == Op::Function).then_some((at, inst.id)));
            at += 1;
        });
        Listing {
            name,
            readable: Readable::new(module),
            names,
            in_file,
            shown: OnceCell::new(),
            keys: keys(module),
            line_numbers: OnceCell::new(),
            functions,
        }
    }

    pub fn file_name(&self) -> String {
        format!("{}.spvasm", self.name)
    }

    pub fn file(&self) -> File {
        let assembly = self.readable.assembly(&self.names, self.in_file);
        File::new(&self.file_name(), assembly.text())
    }

    pub fn shown(&self) -> &Assembly {
        self.shown
            .get_or_init(|| self.readable.assembly(&self.names, Naming::All))
    }

    pub fn instruction(&self, at: usize) -> &str {
        &self.shown().instructions[at]
    }

    /// The line on which instruction `at` starts, from 1. The one after the last has a line too.
    pub fn line_number(&self, at: usize) -> usize {
        self.line_numbers.get_or_init(|| {
            let mut numbers = vec![self.shown().header.lines().count() + 1];
            for (at, text) in self.shown().instructions.iter().enumerate() {
                numbers.push(numbers[at] + text.split('\n').count());
            }
            numbers
        })[at]
    }

    /// The part of the module that holds instruction `at`.
    pub fn place(&self, at: usize) -> String {
        let begun = self.functions.partition_point(|&(start, _)| start <= at);
        let Some(&(_, id)) = self.functions[..begun].last() else {
            return "declarations".into();
        };
        match self.names.get(id) {
            Some(name) => format!("function %{name}"),
            None => format!("function {id}"),
        }
    }
}
