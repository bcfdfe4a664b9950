//! Finding the few items that the test needs, from the last to the first.
//!
//! Each round keeps the list's tail, from the latest culprit on, with whatever enables it. It then
//! bisects for the shortest prefix that must be added. The last item of that prefix is the next
//! culprit; if no prefix is needed, the search is over. Cuts halve the prior, not the length.

use std::rc::Rc;

use super::list::{List, has_all, prefix_and, with_enablers};
use super::{Question, Search};

#[derive(Clone)]
pub struct Bisection<L> {
    pub best: L,
    /// The items found to be needed for their own sake, last first.
    pub culprits: Vec<usize>,
    round: Rc<Round<L>>,
    /// The number of suspects that the test needs lies in `low..=high`.
    low: usize,
    high: usize,
}

struct Round<L> {
    tail: Vec<usize>,
    /// The tail and its enablers.
    least: L,
    /// All other items.
    suspects: Vec<usize>,
    /// `cumulative[n]` is proportional to the chance that at most `n` suspects are needed.
    cumulative: Vec<f64>,
}

impl<L: List> Bisection<L> {
    /// `list` must be interesting.
    pub fn new(list: L) -> Self {
        Bisection::begin_round(list, vec![])
    }

    fn begin_round(best: L, culprits: Vec<usize>) -> Self {
        let start = culprits.last().map_or(best.items().len(), |first| {
            best.items().partition_point(|it| it < first)
        });
        let (head, tail) = best.items().split_at(start);
        let least = with_enablers(&best, 0, tail);
        let suspects: Vec<usize> = head
            .iter()
            .copied()
            .filter(|&item| !has_all(&least, &[item]))
            .collect();

        let prior = best.prior(&suspects, &culprits);
        let done = chance_of_no_more(culprits.len());
        let mut cumulative = vec![prior.iter().sum::<f64>() * done / (1.0 - done)];
        prior
            .iter()
            .for_each(|weight| cumulative.push(cumulative[cumulative.len() - 1] + weight));

        let (high, tail) = (suspects.len(), tail.to_vec());
        Bisection {
            best,
            culprits,
            round: Rc::new(Round {
                tail,
                least,
                suspects,
                cumulative,
            }),
            low: 0,
            high,
        }
    }

    /// The cut to test, and the chance that it is enough.
    fn choose_cut(&self) -> (usize, f64) {
        let cumulative = &self.round.cumulative;
        let below = self.low.checked_sub(1).map_or(0.0, |cut| cumulative[cut]);
        let chance = |cut: usize| (cumulative[cut] - below) / (cumulative[self.high] - below);
        let unevenness = |cut: &usize| (chance(*cut) - 0.5).abs();
        let even = (self.low..self.high).min_by(|a, b| unevenness(a).total_cmp(&unevenness(b)));
        // An empty list that is interesting is news to the user, so that is always asked first.
        let cut = even
            .filter(|_| self.low > 0 || !self.culprits.is_empty())
            .unwrap_or(self.low);
        (cut, chance(cut))
    }

    fn candidate(&self, cut: usize) -> L {
        let Round {
            tail,
            least,
            suspects,
            ..
        } = &*self.round;
        let Some(last) = cut.checked_sub(1).map(|at| suspects[at]) else {
            return least.clone();
        };
        let count = self.best.items().partition_point(|&item| item <= last);
        let usual = prefix_and(&self.best, count, least.items());
        // The prefix can change what the tail needs.
        if has_all(&usual, tail) {
            usual
        } else {
            with_enablers(&self.best, count, tail)
        }
    }
}

/// Most bugs need one or two items. One that has needed many probably needs more.
fn chance_of_no_more(culprits: usize) -> f64 {
    match culprits {
        0 => 0.02,
        found => (2.0 / (found as f64 + 2.0)).min(0.5),
    }
}

impl<L: List> Search for Bisection<L> {
    type Candidate = L;

    fn ask(&self) -> Option<Question<Self>> {
        let mut state = self.clone();
        while state.low == state.high {
            state
                .culprits
                .push(state.round.suspects[state.low.checked_sub(1)?]);
            state = Bisection::begin_round(state.best, state.culprits);
        }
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
