//! Deciding what to test next. Nothing here knows of SPIR-V or of processes.
//!
//! A [`Search`] is an immutable state that names a candidate and the state that each answer leads
//! to. The same answers therefore always give the same result, however many tests [`drive`] runs
//! ahead, and a run is resumed by giving the answers again.

mod bisection;
mod cuts;
mod drive;
mod list;
mod minimization;
mod optimism;
mod pruning;

pub use bisection::Bisection;
pub use drive::{Oracle, drive};
pub use list::{List, Pairs};
pub use minimization::Minimization;
pub use optimism::{Optimism, Stride};
pub use pruning::Pruning;

pub trait Search: Clone {
    type Candidate;

    /// `None` when the search is over.
    fn ask(&self) -> Option<Question<Self>>;

    /// As [`Search::ask`]. A search whose own work can take long calls `goes_on` often, and is over,
    /// though not complete, once that says no.
    fn ask_while(&self, _goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        self.ask()
    }
}

pub struct Question<S: Search> {
    pub candidate: S::Candidate,
    /// The chance that it is interesting. This steers speculation, and how often a flaky test is run.
    pub odds: f64,
    /// Goes on from the candidate, which has become the best so far.
    pub if_interesting: S,
    pub otherwise: S,
}

impl<S: Search> Question<S> {
    /// The same question, as one of a search that wraps this one.
    pub fn map<T: Search>(
        self,
        candidate: impl FnOnce(S::Candidate) -> T::Candidate,
        wrap: impl Fn(S) -> T,
    ) -> Question<T> {
        Question {
            candidate: candidate(self.candidate),
            odds: self.odds,
            if_interesting: wrap(self.if_interesting),
            otherwise: wrap(self.otherwise),
        }
    }
}

#[cfg(test)]
mod tests;
