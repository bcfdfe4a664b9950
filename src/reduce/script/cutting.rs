//! Choosing which cuts of a script to test together.
//!
//! A pass's cuts are first tried all at once, less those that would make the script inconsistent. A
//! group that fails is halved, down to single cuts. A number goes to its least value first, and is
//! then found by bisection. A cut that has failed is tried once more in each later round, on its
//! own, if the script has changed since.

use std::collections::HashMap;
use std::rc::Rc;

use super::cut::{Cut, Key, apply};
use super::passes::Pass;
use super::{Builder, Candidate};
use crate::reduce::module::largest_subset;
use crate::search::{Question, Search};
use crate::support::Digest;

#[derive(Clone)]
pub struct Cutting {
    pub best: Candidate,
    builder: Rc<Builder>,
    /// From the present one on.
    passes: &'static [Pass],
    round: usize,
    /// The halves of groups that failed. The last is the next.
    pending: Vec<Rc<[Key]>>,
    failed: Rc<HashMap<Key, Failure>>,
    /// The highest target for which a cut made no candidate, in this pass.
    refused: Rc<HashMap<Key, u64>>,
}

#[derive(Clone)]
struct Failure {
    /// The highest target that has failed a test.
    target: u64,
    round: usize,
    script: Digest,
}

/// A cut that is worth a test.
struct Attempt {
    cut: Cut,
    key: Key,
    target: u64,
    history: History,
}

#[derive(PartialEq)]
enum History {
    Untested,
    Bisecting,
    FailedInEarlierRound,
}

impl Cutting {
    pub fn new(best: Candidate, builder: Rc<Builder>) -> Cutting {
        Cutting {
            best,
            builder,
            passes: &[],
            round: 0,
            pending: vec![],
            failed: Rc::default(),
            refused: Rc::default(),
        }
    }

    pub fn with_passes(self, passes: &'static [Pass]) -> Cutting {
        Cutting {
            passes,
            pending: vec![],
            refused: Rc::default(),
            ..self
        }
    }

    pub fn begin_round(&mut self) {
        self.round += 1;
    }

    fn attempt(&self, pass: &Pass, cut: Cut) -> Option<Attempt> {
        let (key, present) = (cut.key(pass.name), cut.targets.end);
        let (failed, history) = match self.failed.get(&key) {
            None => (None, History::Untested),
            Some(it) if it.round == self.round || it.script == *self.best.digest() => {
                (Some(it.target), History::Bisecting)
            }
            // The least step shows whether anything has come loose.
            Some(_) => (present.checked_sub(2), History::FailedInEarlierRound),
        };
        let target = match failed.max(self.refused.get(&key).copied()) {
            Some(too_low) => too_low.midpoint(present).max(too_low + 1),
            None => cut.targets.start,
        };
        cut.targets.contains(&target).then_some(Attempt {
            cut,
            key,
            target,
            history,
        })
    }

    fn candidate(&self, group: &[&Attempt]) -> Option<Candidate> {
        if (self.builder.is_cancelled)() {
            return None;
        }
        let cuts = group.iter().map(|it| (&it.cut, it.target));
        let script = apply(self.best.script(), cuts.collect());
        let candidate = self.builder.with_script(&self.best, script);
        candidate.filter(|it| it.digest() != self.best.digest())
    }

    /// The rest of a failed group, else all that is untested, else one that has been tested.
    fn next_group<'a>(&mut self, open: &'a [Attempt]) -> Vec<&'a Attempt> {
        while let Some(keys) = self.pending.pop() {
            let group = Vec::from_iter(open.iter().filter(|it| keys.contains(&it.key)));
            if !group.is_empty() {
                return group;
            }
        }
        match Vec::from_iter(open.iter().filter(|it| it.history == History::Untested)) {
            untested if untested.is_empty() => open.iter().take(1).collect(),
            untested => untested,
        }
    }

    fn question(self, group: &[&Attempt], candidate: Candidate) -> Question<Cutting> {
        let (mut if_interesting, mut otherwise) = (self.clone(), self);
        if_interesting.best = candidate.clone();
        let mut odds = 0.5;
        if let [only] = group {
            let failure = Failure {
                target: only.target,
                round: otherwise.round,
                script: otherwise.best.digest().clone(),
            };
            Rc::make_mut(&mut otherwise.failed).insert(only.key, failure);
            if only.history == History::FailedInEarlierRound {
                Rc::make_mut(&mut if_interesting.failed).remove(&only.key);
                odds = 0.1;
            }
        } else {
            let (first, second) = group.split_at(group.len() / 2);
            let halves = [second, first].map(|half| half.iter().map(|it| it.key).collect());
            otherwise.pending.extend(halves);
        }
        Question {
            candidate,
            odds,
            if_interesting,
            otherwise,
        }
    }
}

impl Search for Cutting {
    type Candidate = Candidate;

    fn ask(&self) -> Option<Question<Cutting>> {
        let mut state = self.clone();
        while !(self.builder.is_cancelled)() {
            let (pass, later) = state.passes.split_first()?;
            let cuts = (pass.cuts)(&state.best).into_iter();
            let open = Vec::from_iter(cuts.filter_map(|cut| state.attempt(pass, cut)));
            let wanted = state.next_group(&open);
            if wanted.is_empty() {
                state = state.with_passes(later);
                continue;
            }
            let (group, candidate) = largest_subset(&wanted, |it| state.candidate(it)).unzip();
            let group = group.unwrap_or_default();
            let mut taken = group.iter().peekable();
            for attempt in &wanted {
                if taken.next_if(|it| it.key == attempt.key).is_none() {
                    Rc::make_mut(&mut state.refused).insert(attempt.key, attempt.target);
                }
            }
            if let Some(candidate) = candidate {
                return Some(state.question(&group, candidate));
            }
        }
        None
    }
}
