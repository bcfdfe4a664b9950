//! Shrinking a sequence of transformations.
//!
//! Bisection finds the few steps that the test needs. Then two phases take turns until neither gains
//! anything: cutting down each added function, and removing single steps. They help each other, since
//! a smaller function needs fewer declarations, and fewer steps need less of a function.

mod functions;
mod list;
mod prior;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Memory, Reduction};
use crate::replay::Variant;
use crate::search::{Bisection, Minimization, Question, Search};

/// One search of a shrink. Drive it to its end, and go on with [`Phase::next`].
#[derive(Clone)]
pub struct Phase {
    search: Current,
    findings: Rc<Findings>,
}

#[derive(Clone)]
enum Current {
    Bisection(Bisection<Variant>),
    /// Cuts down the function that the step at this index adds.
    Function(usize, Box<Reduction<Variant>>),
    Minimization(Minimization<Variant>),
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
            search: Current::Bisection(Bisection::new(full)),
            findings: Rc::default(),
        }
    }

    /// What it does, in words for the user.
    pub fn name(&self) -> &'static str {
        match self.search {
            Current::Bisection(_) => "bisecting",
            Current::Function(..) => "reducing added functions",
            Current::Minimization(_) => "removing singly",
        }
    }

    /// The smallest interesting variant so far.
    pub fn best(&self) -> &Variant {
        match &self.search {
            Current::Bisection(search) => &search.best,
            Current::Function(_, search) => &search.best,
            Current::Minimization(search) => &search.best,
        }
    }

    /// The phase after this one, which has ended. `None` when the shrink is over.
    pub fn next(&self) -> Option<Phase> {
        let (best, mut findings) = (self.best(), Findings::clone(&self.findings));
        let mut unreduced = best.steps().len();
        match &self.search {
            Current::Bisection(search) => findings.culprits = search.culprits.clone(),
            Current::Function(at, search) => {
                let memory = Memory::clone(&search.memory);
                findings.memories.insert(best.positions()[*at], memory);
                unreduced = *at;
            }
            Current::Minimization(_) => {
                let before = findings.minimized.replace(best.clone())?;
                if before.steps().len() == best.steps().len() {
                    return None;
                }
            }
        }
        // From the last function to the first, since one can only call those before it.
        let function = (0..unreduced).rev().find_map(|at| {
            let memory = findings.memories.get(&best.positions()[at]);
            let reduction = functions::reduction(best, at, memory.cloned().unwrap_or_default())?;
            Some(Current::Function(at, Box::new(reduction)))
        });
        let search = function.or_else(|| {
            let before = findings.minimized.replace(best.clone());
            let is_new = before.is_none_or(|before| !has_same_steps(&before, best));
            is_new
                .then(|| Current::Minimization(Minimization::new(best.clone(), &findings.culprits)))
        })?;
        Some(Phase {
            search,
            findings: Rc::new(findings),
        })
    }

    /// A question of the current search, as one of this phase.
    fn lift<S: Search<Candidate = Variant>>(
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
            candidate: question.candidate,
            odds: question.odds,
            if_interesting: phase(question.if_interesting),
            otherwise: phase(question.otherwise),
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
            Current::Function(at, search) => {
                self.lift(&**search, |it| Current::Function(*at, Box::new(it)))
            }
            Current::Minimization(search) => self.lift(search, Current::Minimization),
        }
    }
}
