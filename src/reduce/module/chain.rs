//! Answering several questions with one run.
//!
//! A candidate that is very likely to be interesting gets no run of its own. The search goes on as if it
//! had passed, and the next candidate, which includes its cuts, stands for both. If that fails, the last
//! link of the chain is the likely cause, so the search goes on from there while its trust in the other
//! links lasts. Only then is the chain bisected. The oracle remembers answers, so no run is repeated.

use std::rc::Rc;

use super::Reduction;
use crate::search::{Question, Search};

/// How many questions one run may answer.
const LONGEST: usize = 4;
/// The least odds at which a candidate is taken on trust.
const TRUSTED: f64 = 0.7;

#[derive(Clone)]
pub struct Chain<C> {
    /// How many of the next questions are known to fail when asked as one.
    failed: usize,
    /// Where the search stands if all links but the last were good, and the chance that they were.
    assumed: Option<(Rc<Reduction<C>>, f64)>,
}

impl<C> Default for Chain<C> {
    fn default() -> Self {
        Chain {
            failed: 0,
            assumed: None,
        }
    }
}

impl<C: Clone + 'static> Reduction<C> {
    /// Asks `question`, whose candidate is good only if the first `length - 1` questions from here pass,
    /// as they do with the chance `trust`.
    fn on_trust(&self, question: Question<Self>, trust: f64, length: usize) -> Question<Self> {
        let odds = trust * question.odds;
        let trust_after_failure = (trust - odds) / (1.0 - odds);
        let mut otherwise = self.clone();
        otherwise.chain = Chain {
            failed: length,
            assumed: Some((Rc::new(question.otherwise), trust_after_failure)),
        };
        Question {
            odds,
            otherwise,
            ..question
        }
    }
}

impl<C: Clone + 'static> Search for Reduction<C> {
    type Candidate = C;

    fn ask(&self) -> Option<Question<Self>> {
        self.ask_while(&|| true)
    }

    fn ask_while(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        let Chain { failed, assumed } = &self.chain;
        if let Some((state, trust)) = assumed
            && *trust >= TRUSTED
            && let Some(question) = state.next_question(goes_on)
        {
            return Some(self.on_trust(question, *trust, *failed));
        }
        let longest = if *failed == 0 {
            LONGEST
        } else {
            failed.div_ceil(2)
        };
        let (mut question, mut trust, mut length) = (self.next_question(goes_on)?, 1.0, 1);
        while length < longest && trust * question.odds >= TRUSTED {
            // Two questions take two runs. As one they take one if both pass, and three if the first fails.
            let odds = trust * question.odds;
            let saves_runs = |next: &Question<Self>| odds * next.odds > 1.0 - odds;
            let Some(next) = question
                .if_interesting
                .next_question(goes_on)
                .filter(saves_runs)
            else {
                break;
            };
            (question, trust, length) = (next, odds, length + 1);
        }
        question.if_interesting.chain.failed = failed.saturating_sub(length);
        Some(if length == 1 {
            question
        } else {
            self.on_trust(question, trust, length)
        })
    }
}
