//! Shrinks a spirv-fuzz recording to a minimal shader that still triggers a bug.

mod facts;
mod judge;
mod proto;
mod record;
mod recording;
mod reduce;
mod replay;
mod report;
mod search;
mod shrink;
mod spirv;
mod transform;
mod triage;
mod vulkan;

#[doc(hidden)]
pub mod cli;

pub use recording::{InputError, Recording};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
