//! Making a short list 1-minimal, with no assumption that the test is monotonic.
//!
//! Bisection leaves the culprits and their enablers. One test first tries the list re-anchored, which
//! frees the enablers that only gave another item its place. Then each item is dropped in turn, from
//! the last to the first and round again, until every removal in a row has failed: that is what makes
//! the result 1-minimal. Last come the few pairs that can only go together.

use std::rc::Rc;

use super::list::{List, has_all, with_enablers};
use super::{Question, Search};

/// By now nearly every item is needed.
const ODDS: f64 = 0.1;

#[derive(Clone)]
pub struct Minimization<L> {
    pub best: L,
    stage: Stage<L>,
}

#[derive(Clone)]
enum Stage<L> {
    /// As `Unneeded`, after re-anchoring the list so that its culprits need fewer enablers.
    Reanchor(Vec<usize>),
    /// Drops, at once, all that is neither one of these culprits nor enables one.
    Unneeded(Vec<usize>),
    /// Tries to drop each item, going backwards from `before` and round again, until all in a row
    /// have `failed`.
    Singles { before: usize, failed: usize },
    /// Tries these lists, each of which lacks a group that can only go together.
    Groups(Rc<[L]>, usize),
}

impl<L: List> Minimization<L> {
    /// `best` must be interesting.
    pub fn new(best: L, culprits: &[usize]) -> Self {
        let mut culprits: Vec<usize> = culprits
            .iter()
            .copied()
            .filter(|&item| has_all(&best, &[item]))
            .collect();
        culprits.sort_unstable();
        Minimization {
            best,
            stage: Stage::Reanchor(culprits),
        }
    }

    /// If `candidate` is interesting, single removals start over from the item before `before`.
    fn question(
        &self,
        candidate: L,
        odds: f64,
        before: usize,
        otherwise: Stage<L>,
    ) -> Option<Question<Self>> {
        let if_interesting = Minimization {
            best: candidate.clone(),
            stage: Stage::Singles { before, failed: 0 },
        };
        Some(Question {
            candidate,
            odds,
            if_interesting,
            otherwise: self.at(otherwise),
        })
    }

    fn at(&self, stage: Stage<L>) -> Self {
        Minimization {
            best: self.best.clone(),
            stage,
        }
    }
}

impl<L: List> Search for Minimization<L> {
    type Candidate = L;

    fn ask(&self) -> Option<Question<Self>> {
        let items = self.best.items();
        match self.stage {
            Stage::Reanchor(ref culprits) => {
                let unneeded = Stage::Unneeded(culprits.clone());
                let reanchored = self.best.reanchored();
                let least =
                    has_all(&reanchored, culprits).then(|| with_enablers(&reanchored, 0, culprits));
                let tight = with_enablers(&self.best, 0, culprits);
                match least.filter(|least| least.items().len() < tight.items().len()) {
                    Some(least) => self.question(least, 0.6, usize::MAX, unneeded),
                    None => self.at(unneeded).ask(),
                }
            }
            Stage::Unneeded(ref culprits) => {
                let singles = Stage::Singles {
                    before: usize::MAX,
                    failed: 0,
                };
                match with_enablers(&self.best, 0, culprits) {
                    least if least.items().len() == items.len() => self.at(singles).ask(),
                    least => self.question(least, 0.5, usize::MAX, singles),
                }
            }
            Stage::Singles { before, failed } if failed < items.len() => {
                let item = *items
                    .iter()
                    .rfind(|&&item| item < before)
                    .or(items.last())?;
                self.question(
                    without(&self.best, &[item]),
                    ODDS,
                    item,
                    Stage::Singles {
                        before: item,
                        failed: failed + 1,
                    },
                )
            }
            Stage::Singles { .. } => self.at(Stage::Groups(without_groups(&self.best), 0)).ask(),
            Stage::Groups(ref lists, next) => self.question(
                lists.get(next)?.clone(),
                ODDS,
                usize::MAX,
                Stage::Groups(lists.clone(), next + 1),
            ),
        }
    }
}

fn without<L: List>(list: &L, dropped: &[usize]) -> L {
    list.keep(
        &list
            .items()
            .iter()
            .copied()
            .filter(|item| !dropped.contains(item))
            .collect::<Vec<_>>(),
    )
}

/// Dropping a pair, with all that depends on it, is worth a test only if the failure of each single
/// removal says nothing about it: the two cancel out, or dropping both spares what either alone
/// would take along.
fn without_groups<L: List>(list: &L) -> Rc<[L]> {
    let singles: Vec<Vec<usize>> = list
        .items()
        .iter()
        .map(|&item| without(list, &[item]).items().to_vec())
        .collect();
    let left_without = |item: usize| &singles[list.items().partition_point(|&other| other < item)];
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
