//! Asking several questions of a search with one test.
//!
//! Where most answers are yes, the search is run ahead as if they all were, and only the last candidate
//! is tested. The stride doubles with each success. After a failure it is halved until the question
//! that fails is found, and starts small again.

use super::{Question, Search};

/// The chance that several questions succeed as one. Doubling and halving keep it near a half.
const ODDS_OF_SEVERAL: f64 = 0.6;

/// How many questions the next test answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    AtMost(usize),
    /// Tries where the search would end if nothing failed.
    Everything,
}

impl Stride {
    pub const FIRST: Stride = Stride::AtMost(1);
}

#[derive(Clone)]
pub struct Optimism<S> {
    pub search: S,
    stride: Stride,
    /// That many of the next questions are known to fail when asked as one.
    failing: Option<usize>,
}

impl<S: Search> Optimism<S> {
    pub fn new(search: S, stride: Stride) -> Self {
        Optimism {
            search,
            stride,
            failing: None,
        }
    }

    fn most_questions(&self) -> usize {
        let stride = match self.stride {
            Stride::AtMost(count) => count,
            Stride::Everything => usize::MAX,
        };
        self.failing.map_or(stride, |count| stride.min(count / 2))
    }
}

impl<S: Search> Search for Optimism<S> {
    type Candidate = S::Candidate;

    fn ask(&self) -> Option<Question<Self>> {
        self.ask_while(&|| true)
    }

    fn ask_while(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        let (mut last, mut count) = (self.search.ask_while(goes_on)?, 1);
        while count < self.most_questions()
            && let Some(next) = last.if_interesting.ask_while(goes_on)
        {
            (last, count) = (next, count + 1);
        }
        if !goes_on() {
            return None;
        }
        let failing = self.failing.map(|failing| failing - count);
        let if_interesting = Optimism {
            search: last.if_interesting,
            stride: Stride::AtMost(2 * count),
            failing: failing.filter(|&left| left > 0),
        };
        let (odds, otherwise) = if count == 1 {
            (last.odds, Optimism::new(last.otherwise, Stride::FIRST))
        } else {
            let again = Optimism {
                search: self.search.clone(),
                stride: match self.stride {
                    // That everything at once fails says little about where.
                    Stride::Everything => Stride::FIRST,
                    Stride::AtMost(_) => Stride::AtMost(count),
                },
                failing: Some(count),
            };
            (ODDS_OF_SEVERAL, again)
        };
        Some(Question {
            candidate: last.candidate,
            odds,
            if_interesting,
            otherwise,
        })
    }
}
