//! What the user says about a test that is a command.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::policy::{Flaky, Repeat};
use super::{Baseline, CommandLine, Matchers, Policy, Recovery, Temporaries, Validator};
use crate::amber::Host;

/// With `--hang` and no `--timeout`, a test has hung after this long.
const HANG_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct TestSettings {
    pub command: CommandLine,
    pub matchers: Matchers,
    /// The words that take the place of `{flags}`, before any are cut.
    pub flags: Arc<[String]>,
    pub repetition: Repetition,
    /// `None` adapts to the first run.
    pub timeout: Option<Duration>,
    /// Without a `timeout`, the limit of that first run.
    pub first_timeout: Option<Duration>,
    pub working_folder: WorkingFolder,
    pub temporaries: Temporaries,
    /// Puts candidates at this prefix and a number, as spirv-fuzz does.
    pub candidate_prefix: Option<PathBuf>,
    pub validator: Option<Validator>,
    /// Shared by all reductions on one device.
    pub recovery: Arc<Recovery>,
    /// The Vulkan device that every run must name.
    pub device: Option<String>,
    /// The script in which each candidate takes the place of a shader.
    pub pipeline: Option<Arc<Host>>,
}

/// How often a candidate is tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repetition {
    /// It is interesting if any of this many runs is a hit.
    UpTo(u32),
    /// As often as each decision needs.
    Adaptive,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkingFolder {
    Ours,
    /// A fresh one for each run, which holds the candidate under a fixed name.
    Isolated,
}

impl TestSettings {
    /// Exit status 0 means interesting, and nothing is validated.
    pub fn new(command: CommandLine) -> TestSettings {
        TestSettings {
            command,
            matchers: Matchers::default(),
            flags: Arc::default(),
            repetition: Repetition::UpTo(1),
            timeout: None,
            first_timeout: None,
            working_folder: WorkingFolder::Ours,
            temporaries: Temporaries::Remove,
            candidate_prefix: None,
            validator: None,
            recovery: Arc::default(),
            device: None,
            pipeline: None,
        }
    }

    pub fn time_limit(&self) -> TimeLimit {
        match self.timeout.or(self.matchers.hang.then_some(HANG_LIMIT)) {
            Some(limit) => TimeLimit::Fixed(limit),
            None => TimeLimit::Adaptive {
                first: self.first_timeout,
            },
        }
    }
}

impl Repetition {
    /// The value of `--repeat`.
    pub fn fixed_runs(self) -> u32 {
        match self {
            Repetition::UpTo(runs) => runs,
            Repetition::Adaptive => 1,
        }
    }

    pub fn policy(self) -> Box<dyn Policy> {
        match self {
            Repetition::UpTo(runs) => Box::new(Repeat(runs)),
            Repetition::Adaptive => Box::new(Flaky),
        }
    }
}

#[derive(Clone, Copy)]
pub enum TimeLimit {
    Fixed(Duration),
    /// A multiple of the baseline's duration, and `first` until there is one.
    Adaptive {
        first: Option<Duration>,
    },
}

impl TimeLimit {
    /// The `jobs` tests that run at once can wait for each other, as for one device.
    pub fn for_run(self, baseline: Option<&Baseline>, jobs: usize) -> Option<Duration> {
        let slowdown = (2 * jobs).max(10) as f64;
        let adapted = || Duration::try_from_secs_f64(baseline?.seconds * slowdown + 2.0).ok();
        match self {
            TimeLimit::Fixed(limit) => Some(limit),
            TimeLimit::Adaptive { first } => adapted().or(first),
        }
    }
}
