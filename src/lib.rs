//! Shrinks a spirv-fuzz recording to a minimal shader that still triggers a bug.
//!
//! The `spirv-shrink` command adds test processes, checkpoints and reports to what is here.
//!
//! ```
//! use spirv_shrink::Recording;
//!
//! let recording = Recording::open("examples/stand-in/seq.pb", None, None)?;
//! // Stands in for running a compiler: looks for the first word of an OpCopyMemory.
//! let is_interesting = |spirv: &[u8]| spirv.chunks(4).any(|word| word == [0x3F, 0, 3, 0]);
//! let reduced = recording.shrink(is_interesting).expect("the full variant is interesting");
//! assert!(reduced.len() < 5 && is_interesting(&reduced.replay()));
//! # Ok::<(), spirv_shrink::InputError>(())
//! ```

mod amber;
mod campaign;
mod engine;
mod facts;
mod pipeline;
mod proto;
mod record;
mod recording;
mod reduce;
mod replay;
mod report;
mod search;
mod spirv;
mod support;
mod sys;
mod test;
mod transform;
mod vulkan;

#[doc(hidden)]
pub mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;

pub use recording::{InputError, Recording};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
