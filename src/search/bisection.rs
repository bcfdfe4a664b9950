//! Finding the few items that the test needs, from the last to the first.
//!
//! Each round keeps the culprits found so far, with whatever enables them. It then bisects for the
//! shortest prefix that must be added. The last item of that prefix is the next culprit; if no prefix
//! is needed, the search is over. Each cut goes by the prior, not by the length.
//!
//! Once one suspect is likely to be the last culprit, a round tries a *shortcut*: that suspect and its
//! enablers with no prefix at all. If it passes, the search is over. If not, and the suspect is a
//! culprit after all, the next round would have asked the same.

use std::rc::Rc;

use super::cuts::best_cut;
use super::list::{List, has_all, prefix_and, with_enablers};
use super::{Question, Search};

/// The least odds at which a shortcut is worth a test.
const SHORTCUT_ODDS: f64 = 0.35;
/// A suspect with less of the chance than this is not worth the replays that find its enablers.
const SHORTCUT_SHARE: f64 = 0.25;

#[derive(Clone)]
pub struct Bisection<L> {
    pub best: L,
    culprits: Vec<usize>,
    round: Rc<Round<L>>,
    /// The number of suspects that the test needs lies in `low..=high`.
    low: usize,
    high: usize,
}

#[derive(Clone)]
struct Round<L> {
    /// The culprits and their enablers.
    least: L,
    /// The other items before the latest culprit to be found.
    suspects: Vec<usize>,
    /// `chances[n]` is the chance that just the first `n` suspects are needed.
    chances: Vec<f64>,
    has_tried_shortcut: bool,
}

impl<L: List> Round<L> {
    fn new(best: &L, culprits: &[usize], before: usize) -> Round<L> {
        let least = with_enablers(best, 0, culprits);
        let is_suspect = |&item: &usize| item < before && !has_all(&least, &[item]);
        let suspects = Vec::from_iter(best.items().iter().copied().filter(is_suspect));
        let weights = best.weights(&suspects, culprits);
        debug_assert!(weights.len() == suspects.len() && weights.iter().all(|&it| it > 0.0));
        let no_more = best.chance_of_no_more(culprits);
        let scale = (1.0 - no_more) / weights.iter().sum::<f64>();
        let mut chances = vec![no_more];
        chances.extend(weights.iter().map(|weight| weight * scale));
        Round {
            least,
            suspects,
            chances,
            has_tried_shortcut: false,
        }
    }
}

impl<L: List> Bisection<L> {
    /// `best` must be interesting.
    pub fn new(best: L) -> Self {
        let round = Round::new(&best, &[], usize::MAX);
        Bisection {
            best,
            culprits: vec![],
            low: 0,
            high: round.suspects.len(),
            round: Rc::new(round),
        }
    }

    fn begin_round(&mut self, culprit: usize) {
        self.culprits.retain(|&item| has_all(&self.best, &[item]));
        self.culprits.push(culprit);
        self.culprits.sort_unstable();
        self.round = Rc::new(Round::new(&self.best, &self.culprits, culprit));
        (self.low, self.high) = (0, self.round.suspects.len());
    }

    /// The cut to test, and the chance that it is enough.
    fn choose_cut(&self) -> (usize, f64) {
        let chances = &self.round.chances[self.low..=self.high];
        let cut = best_cut(chances);
        let odds = chances[..=cut].iter().sum::<f64>() / chances.iter().sum::<f64>();
        (self.low + cut, odds)
    }

    fn candidate(&self, cut: usize) -> L {
        let Round {
            least, suspects, ..
        } = &*self.round;
        let Some(last) = cut.checked_sub(1).map(|at| suspects[at]) else {
            return least.clone();
        };
        let count = self.best.items().partition_point(|&item| item <= last);
        let usual = prefix_and(&self.best, count, least.items());
        // The prefix can change what the culprits need.
        if has_all(&usual, &self.culprits) {
            usual
        } else {
            with_enablers(&self.best, count, &self.culprits)
        }
    }

    /// `None` unless one is likely enough to pass.
    fn shortcut(&self) -> Option<Question<Self>> {
        // While the culprits so far may be enough, the cut that asks that is the better test.
        if self.round.has_tried_shortcut || self.low == 0 && !self.culprits.is_empty() {
            return None;
        }
        let Round {
            suspects, chances, ..
        } = &*self.round;
        let open = self.low.max(1)..=self.high;
        let total = chances[self.low..=self.high].iter().sum::<f64>();
        let by_chance = |a: &usize, b: &usize| chances[*a].total_cmp(&chances[*b]);
        let likeliest = open.clone().max_by(by_chance)?;
        if chances[likeliest] < SHORTCUT_SHARE * total {
            return None;
        }
        let mut culprits = [&self.culprits[..], &[suspects[likeliest - 1]]].concat();
        culprits.retain(|&item| has_all(&self.best, &[item]));
        culprits.sort_unstable();
        let candidate = with_enablers(&self.best, 0, &culprits);
        let no_more = self.best.chance_of_no_more(&culprits);
        let mut after_failure = Round {
            has_tried_shortcut: true,
            ..Round::clone(&self.round)
        };
        let mut odds = 0.0;
        for count in open.filter(|&count| has_all(&candidate, &[suspects[count - 1]])) {
            odds += chances[count] * no_more / total;
            after_failure.chances[count] *= 1.0 - no_more;
        }
        (odds >= SHORTCUT_ODDS).then(|| Question {
            odds,
            if_interesting: Bisection {
                best: candidate.clone(),
                culprits,
                low: 0,
                high: 0,
                ..self.clone()
            },
            otherwise: Bisection {
                round: Rc::new(after_failure),
                ..self.clone()
            },
            candidate,
        })
    }

    /// Begins the next round if this one has found its culprit.
    fn settled(&self) -> Self {
        let mut state = self.clone();
        if self.low == self.high && self.low > 0 {
            state.begin_round(self.round.suspects[self.low - 1]);
        }
        state
    }

    /// The items found to be needed for their own sake, in ascending order.
    pub fn culprits(&self) -> Vec<usize> {
        self.settled().culprits
    }
}

impl<L: List> Search for Bisection<L> {
    type Candidate = L;

    fn ask(&self) -> Option<Question<Self>> {
        let state = Some(self.settled()).filter(|it| it.high > 0)?;
        debug_assert!(state.low < state.high && state.high <= state.round.suspects.len());
        if let Some(shortcut) = state.shortcut() {
            return Some(shortcut);
        }
        let (cut, odds) = state.choose_cut();
        let candidate = state.candidate(cut);
        let if_interesting = Bisection {
            best: candidate.clone(),
            high: cut,
            ..state.clone()
        };
        Some(Question {
            candidate,
            odds,
            if_interesting,
            otherwise: Bisection {
                low: cut + 1,
                ..state
            },
        })
    }
}
