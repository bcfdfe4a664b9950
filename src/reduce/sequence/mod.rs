//! Shrinking a sequence of transformations.
//!
//! Bisection finds the few steps that the test needs. A second bisection, in which steps are
//! re-anchored, frees them from those that they depend on only by chance. Then two phases take turns
//! until neither gains anything: cutting down each added function, and removing single steps. They
//! help each other, since a smaller function needs fewer declarations, and fewer steps need less of a
//! function.

mod functions;
mod list;
mod prior;
mod reanchor;

use std::rc::Rc;

use list::Steps;
use rustc_hash::FxHashMap;

use super::{Memory, Reduction};
use crate::replay::Variant;
use crate::search::{Bisection, Minimization, Optimism, Question, Search, Stride};

/// Fewer enablers than this are left to the single removals, which must try each of them anyway.
const FEWEST_TO_REANCHOR: usize = 8;

/// One search of a shrink. Drive it to its end, and go on with [`Phase::next`].
#[derive(Clone)]
pub struct Phase {
    search: Current,
    findings: Rc<Findings>,
}

#[derive(Clone)]
enum Current {
    Bisection(Bisection<Steps>),
    Reanchoring(Bisection<Steps>),
    /// Cuts down the function that the step at this index adds.
    Function(usize, Box<Optimism<Reduction<Variant>>>),
    Minimization(Minimization<Steps>),
}

/// What earlier phases hand on.
#[derive(Clone, Default)]
struct Findings {
    culprits: Vec<usize>,
    /// What has failed in each added function, by the position of its step.
    memories: FxHashMap<usize, Memory>,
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
            Current::Bisection(search) | Current::Reanchoring(search) => &search.best.variant,
            Current::Function(_, it) => &it.search.best,
            Current::Minimization(search) => &search.best.variant,
        }
    }

    /// The phase after this one, which has ended. `None` when the shrink is over.
    pub fn next(&self) -> Option<Phase> {
        let mut findings = Findings::clone(&self.findings);
        let (best, count) = (self.best(), self.best().steps().len());
        let search = match &self.search {
            Current::Bisection(search) => {
                let steps = Steps::reanchoring(best);
                Current::Reanchoring(Bisection::knowing(
                    steps,
                    &search.culprits(),
                    FEWEST_TO_REANCHOR,
                ))
            }
            Current::Reanchoring(search) => {
                findings.culprits = search.culprits();
                findings.function_or_minimization(best, count)?
            }
            Current::Function(at, search) => {
                let memory = Memory::clone(&search.search.memory);
                findings.memories.insert(best.positions()[*at], memory);
                findings.function_or_minimization(best, *at)?
            }
            Current::Minimization(_) => {
                let before = findings.minimized.replace(best.clone());
                before.filter(|before| count < before.steps().len())?;
                findings.function_or_minimization(best, count)?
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
        search: &S,
        wrap: impl Fn(S) -> Current,
    ) -> Option<Question<Phase>> {
        let question = search.ask()?;
        let phase = |search| Phase {
            search: wrap(search),
            findings: self.findings.clone(),
        };
        Some(Question {
            candidate: question.candidate.into(),
            odds: question.odds,
            if_interesting: phase(question.if_interesting),
            otherwise: phase(question.otherwise),
        })
    }
}

impl Findings {
    /// Takes the last function that one of the first `count` steps adds, since a function can only call
    /// those before it. With none left, minimizes `best` unless that has been done.
    fn function_or_minimization(&mut self, best: &Variant, count: usize) -> Option<Current> {
        let function = (0..count).rev().find_map(|at| {
            let memory = self.memories.get(&best.positions()[at]);
            let reduction = functions::reduction(best, at, memory.cloned().unwrap_or_default())?;
            // A function that only enables a culprit can usually be emptied at once.
            let is_culprit = self.culprits.contains(&best.positions()[at]);
            let stride = if is_culprit || memory.is_some() {
                Stride::FIRST
            } else {
                Stride::Everything
            };
            Some(Current::Function(
                at,
                Box::new(Optimism::new(reduction, stride)),
            ))
        });
        function.or_else(|| {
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
        match &self.search {
            Current::Bisection(search) => self.lift(search, Current::Bisection),
            Current::Reanchoring(search) => self.lift(search, Current::Reanchoring),
            Current::Function(at, search) => {
                self.lift(&**search, |it| Current::Function(*at, Box::new(it)))
            }
            Current::Minimization(search) => self.lift(search, Current::Minimization),
        }
    }
}
