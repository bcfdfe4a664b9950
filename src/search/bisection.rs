//! Finding the few items that the test needs, from the last to the first.
//!
//! Each round keeps the culprits found so far, with whatever enables them. It then bisects for the
//! shortest prefix that must be added. The last item of that prefix is the next culprit; if no prefix
//! is needed, the search is over. Each cut goes by the prior, not by the length.

use std::rc::Rc;

use super::cuts::best_cut;
use super::list::{List, has_all, prefix_and, with_enablers};
use super::{Question, Search};

#[derive(Clone)]
pub struct Bisection<L> {
    pub best: L,
    culprits: Vec<usize>,
    /// Once the test is known to need one of the suspects, fewer than this are not worth more tests.
    fewest_suspects: usize,
    round: Rc<Round<L>>,
    /// The number of suspects that the test needs lies in `low..=high`.
    low: usize,
    high: usize,
}

struct Round<L> {
    /// The culprits and their enablers.
    least: L,
    /// The other items before the latest culprit to be found.
    suspects: Vec<usize>,
    /// `chances[n]` is the chance that just the first `n` suspects are needed.
    chances: Vec<f64>,
}

impl<L: List> Round<L> {
    fn new(best: &L, culprits: &[usize], before: usize) -> Round<L> {
        let least = with_enablers(best, 0, culprits);
        let is_suspect = |&item: &usize| item < before && !has_all(&least, &[item]);
        let suspects = Vec::from_iter(best.items().iter().copied().filter(is_suspect));
        let prior = best.prior(&suspects, culprits);
        debug_assert!(
            prior.weights.len() == suspects.len() && prior.weights.iter().all(|&it| it > 0.0)
        );
        let scale = (1.0 - prior.none) / prior.weights.iter().sum::<f64>();
        let mut chances = vec![prior.none];
        chances.extend(prior.weights.iter().map(|weight| weight * scale));
        Round {
            least,
            suspects,
            chances,
        }
    }
}

impl<L: List> Bisection<L> {
    /// `list` must be interesting.
    pub fn new(list: L) -> Self {
        Bisection::knowing(list, &[], 0)
    }

    /// Looks for more culprits beside those known, as long as there are `fewest_suspects` to drop.
    pub fn knowing(best: L, culprits: &[usize], fewest_suspects: usize) -> Self {
        let is_left = |&item: &usize| has_all(&best, &[item]);
        let culprits = Vec::from_iter(culprits.iter().copied().filter(is_left));
        let round = Round::new(&best, &culprits, usize::MAX);
        Bisection {
            best,
            culprits,
            fewest_suspects,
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

    /// Begins the next round if this one has found its culprit.
    fn settled(&self) -> Self {
        let mut state = self.clone();
        if self.low == self.high && self.low > 0 {
            state.begin_round(self.round.suspects[self.low - 1]);
        }
        state
    }

    fn is_over(&self) -> bool {
        self.high == 0 || self.low > 0 && self.round.suspects.len() < self.fewest_suspects
    }

    /// The items found to be needed for their own sake, in ascending order.
    pub fn culprits(&self) -> Vec<usize> {
        self.settled().culprits
    }
}

impl<L: List> Search for Bisection<L> {
    type Candidate = L;

    fn ask(&self) -> Option<Question<Self>> {
        let state = Some(self.settled()).filter(|it| !it.is_over())?;
        debug_assert!(state.low < state.high && state.high <= state.round.suspects.len());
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
