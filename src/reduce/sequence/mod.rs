//! Shrinking a sequence of transformations.
//!
//! Bisection finds the few steps that the test needs. A pruning, in which steps are
//! re-anchored, frees them from those that they depend on only by chance. Then it takes turns with two
//! phases until none gains anything: cutting down each added function, and removing single steps. They
//! help each other, since a smaller function needs fewer declarations, and fewer steps need less of a
//! function.

mod body;
mod definers;
mod footprint;
mod functions;
mod list;
mod pairs;
mod prior;
mod reanchor;

use std::rc::Rc;

use body::BodySearch;
use list::Steps;
use rustc_hash::FxHashMap;

use super::Memory;
use crate::replay::Variant;
use crate::search::{Bisection, Minimization, Pruning, Question, Search};

/// One search of a shrink. Drive it to its end, and go on with [`Phase::next`].
#[derive(Clone)]
pub struct Phase {
    search: Current,
    findings: Rc<Findings>,
}

#[derive(Clone)]
enum Current {
    Bisection(Bisection<Steps>),
    Reanchoring(Pruning<Steps>),
    /// Cuts down the function that the step at this index of this variant adds.
    Function(usize, Variant, Box<BodySearch>),
    Minimization(Minimization<Steps>),
}

/// What earlier phases hand on.
#[derive(Clone, Default)]
struct Findings {
    culprits: Vec<usize>,
    /// What has failed in each added function, by the position of its step.
    memories: FxHashMap<usize, Memory>,
    /// Whether a function has become smaller since the steps were last re-anchored.
    has_cut_functions: bool,
    /// Where the latest minimization began, or ended if it has.
    minimized: Option<Variant>,
}

impl Phase {
    /// `full` must be interesting.
    pub fn first(full: Variant) -> Phase {
        Phase {
            search: Current::Bisection(Bisection::new(Steps::fixed(&full))),
            findings: Rc::default(),
        }
    }

    /// What it does, in words for the user.
    pub fn name(&self) -> &'static str {
        match self.search {
            Current::Bisection(_) => "bisecting",
            Current::Reanchoring(_) => "re-anchoring",
            Current::Function(..) => "reducing added functions",
            Current::Minimization(_) => "removing singly",
        }
    }

    /// The smallest interesting variant so far.
    pub fn best(&self) -> &Variant {
        match &self.search {
            Current::Bisection(search) => &search.best.variant,
            Current::Reanchoring(search) => &search.best.variant,
            Current::Function(.., it) => &it.reduction().best,
            Current::Minimization(search) => &search.best.variant,
        }
    }

    /// The phase after this one, which has ended. `None` when the shrink is over.
    pub fn next(&self) -> Option<Phase> {
        let mut findings = Findings::clone(&self.findings);
        let (best, count) = (self.best(), self.best().steps().len());
        let search = match &self.search {
            Current::Bisection(search) => {
                Current::Reanchoring(Pruning::new(Steps::reanchoring(best), &search.culprits()))
            }
            Current::Reanchoring(search) => {
                findings.culprits = search.culprits();
                findings.has_cut_functions = false;
                findings.next_search(best, count)?
            }
            Current::Function(at, before, search) => {
                let memory = Memory::clone(&search.reduction().memory);
                findings.has_cut_functions |= !has_same_steps(before, best);
                findings.memories.insert(best.positions()[*at], memory);
                findings.next_search(best, *at)?
            }
            Current::Minimization(_) => {
                let before = findings.minimized.replace(best.clone());
                before.filter(|before| count < before.steps().len())?;
                findings.next_search(best, count)?
            }
        };
        Some(Phase {
            search,
            findings: Rc::new(findings),
        })
    }

    /// A question of the current search, as one of this phase.
    fn lift<S: Search<Candidate: Into<Variant>>>(
        &self,
        question: Option<Question<S>>,
        wrap: impl Fn(S) -> Current,
    ) -> Option<Question<Phase>> {
        Some(question?.map(Into::into, |search| Phase {
            search: wrap(search),
            findings: self.findings.clone(),
        }))
    }
}

impl Findings {
    /// Takes the last function that one of the first `count` steps adds, since a function can only call
    /// those before it. With none left, prunes or minimizes `best` unless that has been done.
    fn next_search(&mut self, best: &Variant, count: usize) -> Option<Current> {
        let function = (0..count).rev().find_map(|at| {
            let memory = self.memories.get(&best.positions()[at]);
            let reduction = functions::reduction(best, at, memory.cloned().unwrap_or_default())?;
            let search = if memory.is_some() {
                BodySearch::again(reduction)
            } else if self.culprits.contains(&best.positions()[at]) {
                BodySearch::of_culprit(reduction)
            } else {
                BodySearch::of_enabler(reduction)
            };
            Some(Current::Function(at, best.clone(), Box::new(search)))
        });
        function.or_else(|| {
            if self.has_cut_functions {
                let pruning = Pruning::new(Steps::reanchoring(best), &self.culprits);
                return Some(Current::Reanchoring(pruning));
            }
            let before = self.minimized.replace(best.clone());
            let is_new = before.is_none_or(|before| !has_same_steps(&before, best));
            is_new.then(|| {
                Current::Minimization(Minimization::new(Steps::fixed(best), &self.culprits))
            })
        })
    }
}

fn has_same_steps(first: &Variant, second: &Variant) -> bool {
    let mut pairs = first.steps().iter().zip(second.steps());
    first.steps().len() == second.steps().len() && pairs.all(|(a, b)| a.is(b))
}

impl Search for Phase {
    type Candidate = Variant;

    fn ask(&self) -> Option<Question<Phase>> {
        self.ask_while(&|| true)
    }

    fn ask_while(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Phase>> {
        match &self.search {
            Current::Bisection(search) => self.lift(search.ask(), Current::Bisection),
            Current::Reanchoring(search) => self.lift(search.ask(), Current::Reanchoring),
            Current::Function(at, before, search) => self.lift(search.ask_while(goes_on), |it| {
                Current::Function(*at, before.clone(), Box::new(it))
            }),
            Current::Minimization(search) => self.lift(search.ask(), Current::Minimization),
        }
    }
}
