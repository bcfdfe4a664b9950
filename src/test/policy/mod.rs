//! Deciding, from the runs so far, whether a candidate is interesting or must be tested again.

mod flaky;
mod rates;
mod repeat;

use std::ops::Add;

pub use flaky::Flaky;
pub use rates::HitRate;
pub use repeat::Repeat;
use serde::{Deserialize, Serialize};

/// The prior of a candidate about which no search has an opinion.
pub const EVEN_ODDS: f64 = 0.5;

pub trait Policy: Sync {
    /// `prior` is the chance that the search gave the candidate before any run.
    fn decide(
        &self,
        purpose: Purpose,
        tally: Tally,
        prior: f64,
        experience: &Experience,
    ) -> Decision;

    /// After a false alarm, every later candidate is rejected. So the best candidate is tested again
    /// once a streak of rejections has less than this chance.
    fn least_likely_streak(&self) -> f64;

    /// How many results may fail their confirmation before the test is given up as unfit.
    fn most_refutations(&self) -> u32;

    /// How often a result with these runs shows the bug, if this policy measures that.
    fn hit_rate(&self, _tally: Tally) -> Option<HitRate> {
        None
    }
}

/// What a decision is for, and so what an error would cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Whether the input shows the bug at all.
    Input,
    /// A step of a search. Later steps make up for a wrong "no".
    Search,
    /// A rejection that later answers have made doubtful.
    Doubt,
    /// One of the last rejections, on which the claim that the result is minimal rests.
    Minimality,
    /// Whether an accepted candidate shows the bug in fresh runs.
    Confirmation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    Reject,
    RunAgain,
}

/// The runs of one candidate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tally {
    pub hits: u32,
    pub misses: u32,
}

impl Tally {
    pub const HIT: Tally = Tally { hits: 1, misses: 0 };
    pub const MISS: Tally = Tally { hits: 0, misses: 1 };

    pub fn runs(self) -> u32 {
        self.hits.saturating_add(self.misses)
    }
}

impl Add for Tally {
    type Output = Tally;

    fn add(self, other: Tally) -> Tally {
        Tally {
            hits: self.hits.saturating_add(other.hits),
            misses: self.misses.saturating_add(other.misses),
        }
    }
}

/// What a reduction has seen of its test so far.
#[derive(Default)]
pub struct Experience {
    /// The runs of the input, which is known to have the bug.
    pub input: Tally,
    /// The runs of each other candidate.
    pub candidates: Vec<Tally>,
    /// How many accepted candidates have failed a confirmation.
    pub refutations: u32,
    pub has_timed_out: bool,
}
