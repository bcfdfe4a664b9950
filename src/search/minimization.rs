//! Making a short list 1-minimal, with no assumption that the test is monotonic.
//!
//! Earlier searches leave the culprits, their enablers and little else. One test drops whatever no longer enables any.
//! Then each item is dropped in turn, until every removal from one list has failed: that is what makes
//! the result 1-minimal. A success makes all earlier failures worthless, so the removals that are
//! likeliest to succeed come first. Last come the few pairs that can only go together.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::list::{List, Pairs, has_all, with_enablers};
use super::{Question, Search};

/// By now nearly every item is needed.
const ODDS: f64 = 0.1;
/// A removal that takes a culprit along can succeed only if that was none after all.
const ODDS_WITHOUT_ENABLER: f64 = 0.025;

#[derive(Clone)]
pub struct Minimization<L> {
    pub best: L,
    culprits: Rc<[usize]>,
    /// All items, in the order in which their removal is tried.
    queue: Rc<[usize]>,
    stage: Stage<L>,
}

#[derive(Clone)]
enum Stage<L> {
    /// Drops, at once, all that is neither a culprit nor enables one.
    Unneeded,
    /// Tries to drop the next item of the queue. Holds the items that each failed removal left.
    Singles(Vec<Rc<[usize]>>),
    /// Tries these lists, each of which lacks a group that can only go together.
    Groups(Rc<[L]>, usize),
}

impl<L: Pairs> Minimization<L> {
    /// `best` must be interesting.
    pub fn new(best: L, culprits: &[usize]) -> Self {
        let is_left = |&item: &usize| has_all(&best, &[item]);
        let culprits: Rc<[usize]> = culprits.iter().copied().filter(is_left).collect();
        let mut queue = Vec::from_iter(best.items().iter().rev().copied());
        // The test has shown that it needs the culprits, and their enablers can go only if they can.
        queue.sort_by_cached_key(|&item| {
            let is_culprit = culprits.contains(&item);
            let rest = || best.keep_roughly(&items_without(&best, &[item]));
            let is_enabler = !is_culprit && !has_all(&rest(), &culprits);
            (is_enabler, is_culprit)
        });
        Minimization {
            best,
            culprits,
            queue: queue.into(),
            stage: Stage::Unneeded,
        }
    }

    /// If `candidate` is interesting, the first `tried` items of the queue go to its end.
    fn question(
        &self,
        candidate: L,
        odds: f64,
        tried: usize,
        otherwise: Stage<L>,
    ) -> Question<Self> {
        let is_left = |&item: &usize| has_all(&candidate, &[item]);
        let (front, back) = self.queue.split_at(tried);
        // What could not go is needed for its own sake, as far as is known.
        let mut culprits =
            Vec::from_iter(self.culprits.iter().chain(front).copied().filter(is_left));
        culprits.sort_unstable();
        culprits.dedup();
        let if_interesting = Minimization {
            best: candidate.clone(),
            culprits: culprits.into(),
            queue: back.iter().chain(front).copied().filter(is_left).collect(),
            stage: if tried > 0 {
                Stage::Unneeded
            } else {
                Stage::Singles(vec![])
            },
        };
        Question {
            candidate,
            odds,
            if_interesting,
            otherwise: self.at(otherwise),
        }
    }

    /// Dropping a pair, with all that depends on it, is worth a test only if the failure of each single
    /// removal says nothing about it: the two cancel out, or dropping both spares what either alone
    /// would take along.
    fn without_groups(&self, singles: &[Rc<[usize]>]) -> Rc<[L]> {
        let list = &self.best;
        let singles = FxHashMap::from_iter(self.queue.iter().copied().zip(singles));
        let left_without = |item: usize| singles[&item];
        let worthwhile = list.related_pairs().into_iter().filter_map(|pair| {
            let shorter = without(list, &pair);
            let spares = |item| {
                shorter
                    .items()
                    .iter()
                    .any(|kept| left_without(item).binary_search(kept).is_err())
            };
            (pair.into_iter().all(spares) || shorter.is_equivalent(list)).then_some(shorter)
        });
        worthwhile.collect()
    }

    fn at(&self, stage: Stage<L>) -> Self {
        Minimization {
            best: self.best.clone(),
            culprits: self.culprits.clone(),
            queue: self.queue.clone(),
            stage,
        }
    }
}

impl<L: Pairs> Search for Minimization<L> {
    type Candidate = L;

    fn ask(&self) -> Option<Question<Self>> {
        debug_assert_eq!(self.queue.len(), self.best.items().len());
        match &self.stage {
            Stage::Unneeded => match with_enablers(&self.best, 0, &self.culprits) {
                least if least.items().len() == self.queue.len() => {
                    self.at(Stage::Singles(vec![])).ask()
                }
                least => Some(self.question(least, 0.5, 0, Stage::Singles(vec![]))),
            },
            Stage::Singles(failed) => {
                let Some(&item) = self.queue.get(failed.len()) else {
                    return self.at(Stage::Groups(self.without_groups(failed), 0)).ask();
                };
                let candidate = without(&self.best, &[item]);
                let failed = [failed.as_slice(), &[candidate.items().into()]].concat();
                let is_left = |&culprit: &usize| culprit == item || has_all(&candidate, &[culprit]);
                let odds = match self.culprits.iter().all(is_left) {
                    true => ODDS,
                    false => ODDS_WITHOUT_ENABLER,
                };
                Some(self.question(candidate, odds, failed.len(), Stage::Singles(failed)))
            }
            Stage::Groups(lists, next) => {
                let otherwise = Stage::Groups(lists.clone(), next + 1);
                Some(self.question(lists.get(*next)?.clone(), ODDS, 0, otherwise))
            }
        }
    }
}

fn without<L: List>(list: &L, dropped: &[usize]) -> L {
    list.keep(&items_without(list, dropped))
}

fn items_without(list: &impl List, dropped: &[usize]) -> Vec<usize> {
    let items = list.items().iter().copied();
    items.filter(|item| !dropped.contains(item)).collect()
}
