//! Finding out whether a candidate shows the bug.
//!
//! Three things are kept apart. A [`Test`] runs once and returns an [`Observation`]. A [`Filter`]
//! rules a candidate out at the cost of no run. A [`Policy`] says when the runs so far are enough
//! for a [`Verdict`]. The [`Harness`] holds one test, its filters and its policy, and tries again
//! when a run could not tell.

mod aim;
mod backtrace;
mod capture;
mod closure;
mod command;
mod command_test;
mod crash;
mod crash_sites;
mod error;
mod fingerprint;
mod harness;
mod inconclusive;
mod input;
mod matcher;
mod observation;
pub mod policy;
mod presets;
mod recovery;
pub mod reference;
mod run;
mod scratch;
mod script;
mod settings;
pub mod signature;
mod stored;
pub mod through;
mod validator;
pub mod vulkan;

use std::time::Duration;

pub use aim::{Aim, Standard};
pub use command::{
    AMBER, CommandLine, FACTS, FLAGS, ORIGINAL, PLACEHOLDER, Role, is_script, quoted,
};
pub use command_test::SHARED_FOLDER;
pub use error::TestError;
pub use fingerprint::Fingerprint;
pub use harness::{Budget, Filtering, Harness, Patience, Supervision};
pub use input::{Input, Rules};
pub use matcher::Matchers;
pub use observation::{Baseline, Finding, Observation, Stack, Verdict};
pub use policy::Policy;
pub use presets::Preset;
pub use recovery::Recovery;
pub use run::Run;
pub use scratch::Temporaries;
pub use settings::{Repetition, TestSettings, TimeLimit, WorkingFolder};
pub use stored::StoredTest;
pub use validator::Validator;

use crate::sys::Signal;

/// One way to look for the bug. Several threads may run it at once.
pub trait Test: Sync {
    /// Runs once. `None` if the request's `stop` came true first.
    fn run(&self, request: &Request) -> Result<Option<Observation>, TestError>;

    /// Runs once more under a debugger, to see where `signal` is raised. `None` if that shows nothing.
    fn debug(&self, _request: &Request, _signal: Signal) -> Result<Option<Stack>, TestError> {
        Ok(None)
    }
}

pub struct Request<'r> {
    pub input: &'r Input,
    /// `None` until a run has shown the bug.
    pub baseline: Option<&'r Baseline>,
    pub time_limit: Option<Duration>,
    /// How often these bytes have been tested before.
    pub repetition: u32,
    /// Whether the answer is no longer wanted.
    pub stop: &'r dyn Fn() -> bool,
}

/// A condition that every result must meet, whatever the test says.
pub trait Filter: Sync {
    /// `None` if `stop` came true first.
    fn check(&self, input: &Input, stop: &dyn Fn() -> bool) -> Result<Option<Check>, TestError>;
}

pub enum Check {
    Passed,
    Rejected { complaint: String },
}
