//! Making recordings, by transforming a shader at random.
//!
//! A pass proposes one transformation at a random place, after any that prepare for it. Whether it
//! applies is for replay's own preconditions to say, and whether the result is valid for the
//! verifier and `rules.rs`. What is left to a pass is to keep the shader's meaning, with the help of
//! `hazards.rs`. A validator, if there is one, has the last word.

mod declare;
mod focus;
mod hazards;
mod passes;
mod places;
mod recorder;
mod rng;
mod rules;
mod schedule;
mod supervision;
mod unknown;
mod values;

use std::convert::Infallible;

pub use passes::{Pass, all_passes, pass_names, passes_named};
pub use supervision::{Dropped, Supervisor, record_supervised};

use crate::recording::Recording;
use crate::spirv::Module;

/// All that decides a recording, apart from the shader and its facts.
pub struct Options<'a> {
    pub seed: u64,
    /// How many transformations to record.
    pub count: usize,
    pub donors: &'a [Module],
    /// `None` for a subset that the seed picks.
    pub passes: Option<&'a [&'static Pass]>,
}

/// A new recording on the shader and facts of `start`. It is shorter than asked only if the passes
/// run out of things to do.
pub fn record(start: &Recording, options: &Options) -> Recording {
    let Ok((recording, _)) = record_supervised(start, options, &mut Unsupervised);
    recording
}

struct Unsupervised;

impl Supervisor for Unsupervised {
    type Stop = Infallible;

    fn proceed(&mut self, _: usize) -> Result<(), Infallible> {
        Ok(())
    }

    fn complaint(&mut self, _: &[u8]) -> Result<Option<String>, Infallible> {
        Ok(None)
    }
}

#[cfg(test)]
mod tests;
