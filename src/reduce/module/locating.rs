//! Finding the few instructions of a function that the bug needs, before any pass runs.
//!
//! The passes cut constructs and whole chains of values, so they learn slowly which instruction
//! matters. A bisection over single instructions finds one in about as many runs as its place has bits.
//! The failures go into the reduction's evidence, and the passes then have little left to get wrong.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Reduction;
use super::passes::{Change, span};
use super::prelude::*;
use crate::search::{Bisection, List, Question, Search};

/// A bug that needs more instructions than this needs their connections too, which the passes keep.
const MOST_CULPRITS: usize = 2;

#[derive(Clone)]
pub struct Locating<C> {
    pub reduction: Reduction<C>,
    bisection: Bisection<Code>,
}

/// Some of the instructions that the code began with, by their place in its layout.
#[derive(Clone)]
struct Code {
    all: Rc<[Instruction]>,
    kept: Vec<usize>,
}

impl<C: Clone + 'static> Locating<C> {
    pub fn new(reduction: Reduction<C>) -> Self {
        let code = reduction
            .blocks()
            .flat_map(|it| &it.body[..it.ending().index]);
        let all: Rc<[Instruction]> = code.cloned().collect();
        let kept = (0..all.len()).collect();
        Locating {
            bisection: Bisection::new(Code { all, kept }),
            reduction,
        }
    }
}

impl<C: Clone + 'static> Search for Locating<C> {
    type Candidate = C;

    fn ask(&self) -> Option<Question<Self>> {
        self.ask_while(&|| true)
    }

    fn ask_while(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        let mut bisection = self.bisection.clone();
        self.reduction.with_candidates(goes_on, |candidates| {
            loop {
                let is_worthwhile = bisection.culprits().len() <= MOST_CULPRITS && goes_on();
                let asked = is_worthwhile.then(|| bisection.ask())??;
                let is_smaller = Cell::new(false);
                let cut = span::all_but(asked.candidate.tags());
                let built = candidates.build(&[&cut], |_| {
                    is_smaller.set(true);
                    true
                });
                let Some(built) = built else {
                    // A valid cut that is refused counts as a failure. One that removes nothing, or is
                    // invalid, says nothing against these instructions, so the search narrows to them.
                    bisection = match is_smaller.get() {
                        true => asked.otherwise,
                        false => asked.if_interesting,
                    };
                    continue;
                };
                let question = self.reduction.question(built, Change::Removal, asked.odds);
                let then = |reduction, bisection| Locating {
                    reduction,
                    bisection,
                };
                return Some(Question {
                    candidate: question.candidate,
                    odds: question.odds,
                    if_interesting: then(question.if_interesting, asked.if_interesting),
                    otherwise: then(question.otherwise, asked.otherwise),
                });
            }
        })
    }
}

impl Code {
    fn tags(&self) -> FxHashSet<Tag> {
        self.kept.iter().map(|&at| self.all[at].tag()).collect()
    }
}

impl List for Code {
    fn items(&self) -> &[usize] {
        &self.kept
    }

    /// None depends on another, since a cut leaves what it cannot replace.
    fn keep(&self, items: &[usize]) -> Code {
        Code {
            all: self.all.clone(),
            kept: items.to_vec(),
        }
    }

    /// What a culprit uses is likely to be the next, and the traffic of variables seldom matters.
    fn weights(&self, suspects: &[usize], culprits: &[usize]) -> Vec<f64> {
        let used = FxHashSet::from_iter(culprits.iter().flat_map(|&at| self.all[at].ids()));
        let weight = |inst: &Instruction| match inst.op {
            _ if inst.id.is_some() && used.contains(&inst.id) => 1.0 + suspects.len() as f64 / 2.0,
            Op::Variable | Op::Load | Op::Store => 0.4,
            _ => 1.0,
        };
        suspects.iter().map(|&at| weight(&self.all[at])).collect()
    }

    fn chance_of_no_more(&self, culprits: &[usize]) -> f64 {
        // With none at all, the bug lies in the control flow.
        if culprits.is_empty() { 0.25 } else { 0.7 }
    }
}
