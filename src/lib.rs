//! Shrinks a spirv-fuzz recording, or any SPIR-V module, to a minimal shader that still triggers a bug.
//!
//! A [`Reducer`] does that, with a closure or a command as its test. It is what the `spirv-shrink`
//! command runs. `examples/reduce.rs` is a whole program.
//!
//! ```
//! use spirv_shrink::{Recording, Reducer};
//!
//! let recording = Recording::open("examples/stand-in/seq.pb", None, None)?;
//! // Stands in for running a compiler: looks for the first word of an OpCopyMemory.
//! let is_interesting = |spirv: &[u8]| spirv.chunks(4).any(|word| word == [0x3F, 0, 3, 0]);
//! let reduced = Reducer::recording(recording).run(is_interesting)?;
//! assert!(reduced.recording().is_some_and(|it| it.len() < 5) && is_interesting(reduced.shader()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | On by default | Adds |
//! |---|---|---|
//! | `report` | Yes | The bug report in a reducer's output folder |
//! | `cli` | Yes | The command, with its Vulkan runner |

// Much of the core serves only the command. With all features on, nothing may be unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod amber;
#[cfg(feature = "cli")]
mod campaign;
mod engine;
mod facts;
mod interpreter;
mod pipeline;
mod proto;
mod record;
mod recording;
mod reduce;
mod reducer;
mod replay;
#[cfg(feature = "report")]
mod report;
mod search;
mod spirv;
mod support;
mod sys;
mod test;
mod transform;
#[cfg(feature = "cli")]
mod vulkan;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;

pub use engine::{Event, Progress};
pub use recording::{InputError, Recording};
pub use reducer::{ReduceError, Reduced, Reducer};
pub use support::Cancellation;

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
