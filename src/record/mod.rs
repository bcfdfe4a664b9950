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
mod red;
mod rng;
mod rules;
mod schedule;
mod supervision;
mod unknown;
mod values;

pub use passes::{Pass, all_passes, pass_names, passes_named};
pub use red::force_red;
pub use supervision::{Dropped, Supervisor, record_supervised};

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

#[cfg(test)]
mod tests;
