//! Dropping groups of items that are probably not needed, for as long as that saves tests.
//!
//! Each item has a risk that the test needs it. The first test drops them all. A failure raises their
//! risks by Bayes's rule, and later tests spare the items that make the expected gain largest. The single
//! removals will cost one test for each item left, so the search ends when no test is expected to drop one.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::list::{List, has_all, with_enablers};
use super::{Question, Search};

/// How many items a later test must be expected to drop.
const LEAST_GAIN: f64 = 1.2;
/// More suspects than this share their bundles, which bounds the work between two tests.
const MOST_BUNDLES: usize = 64;

#[derive(Clone)]
pub struct Pruning<L> {
    pub best: L,
    start: Rc<Start<L>>,
    /// The test needs an item from each of these. None is empty.
    failures: Vec<Vec<usize>>,
}

struct Start<L> {
    list: L,
    culprits: Vec<usize>,
    /// The culprits and their enablers.
    least: L,
    /// For each other item, a *suspect*.
    risks: BTreeMap<usize, f64>,
    /// A *bundle* is a suspect, with the others that it cannot stay without. Only a failure makes them
    /// worth the replays.
    bundles: OnceCell<Vec<Vec<usize>>>,
}

impl<L: List> Start<L> {
    fn least_and(&self, list: &L, others: &[usize]) -> L {
        let mut wanted = [self.least.items(), others].concat();
        wanted.retain(|&item| has_all(list, &[item]));
        wanted.sort_unstable();
        with_enablers(list, 0, &wanted)
    }

    fn bundles(&self) -> &[Vec<usize>] {
        self.bundles.get_or_init(|| {
            let suspects = Vec::from_iter(self.risks.keys().copied());
            let bundle = |items| lacking(&self.least_and(&self.list, items), &self.least);
            let shares = suspects.chunks(suspects.len().div_ceil(MOST_BUNDLES));
            shares.map(bundle).collect()
        })
    }
}

impl<L: List> Pruning<L> {
    /// `best` must be interesting.
    pub fn new(best: L, culprits: &[usize]) -> Self {
        let is_left = |&item: &usize| has_all(&best, &[item]);
        let culprits = Vec::from_iter(culprits.iter().copied().filter(is_left));
        let least = with_enablers(&best, 0, &culprits);
        let suspects = lacking(&best, &least);
        let weights = best.weights(&suspects, &culprits);
        let (no_more, total) = (
            best.chance_of_no_more(&culprits),
            weights.iter().sum::<f64>(),
        );
        // With these, the chance that no suspect is needed is `no_more`.
        let risks = weights.iter().map(|it| 1.0 - no_more.powf(it / total));
        let start = Start {
            list: best.clone(),
            culprits,
            least,
            risks: suspects.into_iter().zip(risks).collect(),
            bundles: OnceCell::new(),
        };
        Pruning {
            best,
            start: Rc::new(start),
            failures: vec![],
        }
    }

    /// The items that are more likely than not needed for their own sake, in ascending order.
    pub fn culprits(&self) -> Vec<usize> {
        let is_needed =
            |&item: &usize| self.start.culprits.contains(&item) || self.odds(&[item]) < 0.5;
        let items = self.best.items().iter().copied();
        items.filter(is_needed).collect()
    }

    fn prior_odds(&self, items: &[usize]) -> f64 {
        let risks = items.iter().filter_map(|item| self.start.risks.get(item));
        risks.map(|risk| 1.0 - risk).product()
    }

    /// The chance that none of the items is needed. Each failure must then have another cause.
    fn odds(&self, items: &[usize]) -> f64 {
        let is_explained = |failure: &Vec<usize>| {
            (1.0 - self.prior_odds(&without(failure, items))) / (1.0 - self.prior_odds(failure))
        };
        self.prior_odds(items) * self.failures.iter().map(is_explained).product::<f64>()
    }

    fn gain(&self, items: &[usize]) -> f64 {
        items.len() as f64 * self.odds(items)
    }

    fn suspects_beyond(&self, shorter: &L) -> Vec<usize> {
        let mut items = lacking(&self.best, shorter);
        items.retain(|item| self.start.risks.contains_key(item));
        items
    }

    /// The suspects that the next test spares. They are added one bundle at a time, while that gains.
    fn spared(&self) -> Vec<usize> {
        if self.failures.is_empty() {
            return vec![];
        }
        let all = self.suspects_beyond(&self.start.least);
        let mut going = all.clone();
        while let Some(fewer) = self.sparing_one_more(&going)
            && (self.gain(&fewer) > self.gain(&going) || self.gain(&going) == 0.0)
        {
            going = fewer;
        }
        without(&all, &going)
    }

    /// `going`, less the bundle that is best spared.
    fn sparing_one_more(&self, going: &[usize]) -> Option<Vec<usize>> {
        let bundles = self.start.bundles().iter();
        let whole = bundles.filter(|bundle| has_all(&self.best, bundle));
        let options = whole.map(|bundle| without(going, bundle));
        // Until each failure keeps a possible cause, every gain is zero.
        let merit = |rest: &[usize]| {
            let keeps_cause = |failure: &&Vec<usize>| !without(failure, rest).is_empty();
            let explained = self.failures.iter().filter(keeps_cause).count();
            (self.gain(rest), explained, self.prior_odds(rest))
        };
        let options = options.filter(|rest| rest.len() < going.len());
        let rated = options.map(|rest| (merit(&rest), rest));
        let best = rated.reduce(|best, next| if next.0 >= best.0 { next } else { best });
        best.map(|(_, rest)| rest)
    }
}

impl<L: List> Search for Pruning<L> {
    type Candidate = L;

    fn ask(&self) -> Option<Question<Self>> {
        let candidate = self.start.least_and(&self.best, &self.spared());
        let items = self.suspects_beyond(&candidate);
        // The first test is always made, since this list may let go an item that single removals cannot.
        let is_first = self.failures.is_empty() && !items.is_empty();
        if !is_first && self.gain(&items) < LEAST_GAIN {
            return None;
        }
        let odds = self.odds(&items);
        let mut if_interesting = Pruning {
            best: candidate.clone(),
            ..self.clone()
        };
        for failure in &mut if_interesting.failures {
            *failure = without(failure, &items);
        }
        if_interesting.failures.retain(|it| !it.is_empty());
        let mut otherwise = self.clone();
        let failures = &mut otherwise.failures;
        failures.retain(|failure| !without(&items, failure).is_empty());
        failures.push(items);
        Some(Question {
            candidate,
            odds,
            if_interesting,
            otherwise,
        })
    }
}

/// The items of `list` that `shorter` lacks.
fn lacking<L: List>(list: &L, shorter: &L) -> Vec<usize> {
    without(list.items(), shorter.items())
}

/// `others` are in ascending order.
fn without(items: &[usize], others: &[usize]) -> Vec<usize> {
    let is_kept = |item: &usize| others.binary_search(item).is_err();
    items.iter().copied().filter(is_kept).collect()
}
