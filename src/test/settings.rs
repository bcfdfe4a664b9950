//! What the user says about a test that is a command.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::policy::{Flaky, Repeat};
use super::reference::{Demand, Sought};
use super::vulkan::{self, AGAINST_INTERPRETER, COMPARE};
use super::{AMBER, Aim, through};
use super::{Baseline, CommandLine, Matchers, Policy, Recovery, Temporaries, Validator};
use crate::amber::Host;
use crate::pipeline::{Setup, ShaderJob};
use crate::proto::FactSequence;
use crate::recording::{self, Recording};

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
    /// How a lone shader is run, apart from its facts.
    pub setup: Setup,
    /// A recording's facts with the values of a shader job. They are no promises, so no replay sees them.
    pub job_facts: Option<Arc<FactSequence>>,
    pub demand: Option<Demand>,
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
            setup: Setup::default(),
            job_facts: None,
            demand: None,
        }
    }

    pub fn sought(&self) -> Sought {
        let is_driver = self.command.is_own(vulkan::SUBCOMMAND);
        if is_driver && self.command.has_option(COMPARE) {
            Sought::Difference
        } else if is_driver && self.command.has_option(AGAINST_INTERPRETER) {
            Sought::WrongDriver
        } else if self.command.is_own(through::SUBCOMMAND) {
            Sought::WrongTool
        } else {
            Sought::Other
        }
    }

    /// Whether candidates run in a pipeline that we generate.
    pub fn generates_inputs(&self) -> bool {
        let runs_them = self.command.is_own_program() || self.command.mentions(AMBER);
        self.pipeline.is_none() && (runs_them || self.demand.is_some())
    }

    /// How the shaders that derive from a recording's original are run.
    pub fn setup_for(&self, recording: &Recording) -> Setup {
        let facts = self.job_facts.as_ref().unwrap_or(&recording.facts);
        Setup {
            facts: FactSequence::clone(facts),
            ..self.setup.clone()
        }
    }

    /// The contents of the file that the test gets for `{facts}`.
    pub fn facts_file(&self, recording: &Recording) -> String {
        recording::facts_file(self.job_facts.as_ref().unwrap_or(&recording.facts))
    }

    /// The same test, as it runs a candidate with this aim.
    pub fn aimed(&self, aim: Aim) -> TestSettings {
        TestSettings {
            command: aim.command(self.command.clone()),
            setup: aim.setup(&self.setup),
            ..self.clone()
        }
    }

    /// With the job's uniforms where the recording has no facts, and its workgroups unless others were given.
    pub fn with_job(&self, job: &ShaderJob, recording: &Recording) -> TestSettings {
        let facts = job.facts(&recording.module(), FactSequence::clone(&recording.facts));
        let is_open =
            self.setup.groups == Setup::default().groups && !self.command.has_option("--groups");
        let aimed = self.aimed(Aim {
            groups: job.groups.filter(|_| is_open),
            ..Aim::default()
        });
        TestSettings {
            job_facts: Some(facts.into()),
            command: if self.command.is_own_program() {
                aimed.command
            } else {
                self.command.clone()
            },
            ..aimed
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
