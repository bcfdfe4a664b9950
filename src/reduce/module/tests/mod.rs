mod defined;
mod flow;
mod large;
mod passes;
mod real;
mod search;
mod validity;

use std::collections::HashMap;
use std::convert::Infallible;

use rustc_hash::FxHashSet;

use super::prelude::*;
use super::{Interface, Memory, Reduction, Scope, Undef};
use crate::search::{Oracle, drive};
use crate::spirv::assemble::with_names;

const WHOLE: Scope = Scope::Module(Interface::Reduce);

/// Answers by a closure, as if `jobs` tests ran at once and the least urgent ended first.
struct Closure<F> {
    is_interesting: F,
    jobs: usize,
    answers: HashMap<Vec<u32>, bool>,
}

impl<F: FnMut(&Module) -> bool> Oracle<Module> for Closure<F> {
    type Stop = Infallible;

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn known(&self, candidate: &Module) -> Option<bool> {
        self.answers.get(&candidate.to_words()).copied()
    }

    fn work(&mut self, wanted: &[&Module]) -> Result<(), Infallible> {
        for candidate in wanted.iter().take(self.jobs).rev() {
            self.answers
                .insert(candidate.to_words(), (self.is_interesting)(candidate));
        }
        Ok(())
    }

    fn accept(&mut self, _: &Module) {}
}

fn reduce(
    module: &Module,
    scope: Scope,
    jobs: usize,
    is_interesting: impl FnMut(&Module) -> bool,
) -> Module {
    let first = (module.clone(), module.clone());
    let search = Reduction::new(
        first,
        scope,
        FxHashSet::default(),
        Memory::default(),
        |it| Some(it.clone()),
    );
    let Ok(end) = drive(
        search,
        &mut Closure {
            is_interesting,
            jobs,
            answers: HashMap::new(),
        },
    );
    end.best
}

fn text(module: &Module) -> String {
    with_names(&module.to_string())
}

fn count(module: &Module, op: Op) -> usize {
    module.instructions().filter(|inst| inst.op == op).count()
}
