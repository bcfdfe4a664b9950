//! Running the user's test on a shader, and reading the outcome.

mod capture;
mod command;
mod error;
mod matcher;
mod process;
mod scratch;
mod shared;
mod signature;
mod validator;
pub mod vulkan;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

pub use crate::support::Digest;
pub use command::{CommandLine, FACTS, ORIGINAL, PLACEHOLDER, find_on_path, is_script};
pub use error::JudgeError;
pub use matcher::Matchers;
pub use process::{Ending, Run};
pub use scratch::Scratch;
use serde::{Deserialize, Serialize};
pub use shared::SHARED_FOLDER;
use shared::Shared;
pub use validator::Validator;

use crate::recording::Recording;

/// With `--hang` and no `--timeout`, a test has hung after this long.
const HANG_LIMIT: Duration = Duration::from_secs(10);

/// What makes a shader interesting.
#[derive(Clone)]
pub struct Test {
    pub command: CommandLine,
    pub matchers: Matchers,
    /// A shader is interesting if any of this many runs is.
    pub repeat: u32,
    /// `None` adapts to the first run.
    pub timeout: Option<Duration>,
    /// Without a `timeout`, the limit of that first run.
    pub first_timeout: Option<Duration>,
    /// Whether each run gets a working directory of its own.
    pub isolate: bool,
    pub keep_temps: bool,
    /// Puts candidates at this prefix and a number, as spirv-fuzz does.
    pub candidate_prefix: Option<PathBuf>,
    pub validator: Option<Validator>,
}

impl Test {
    /// Differs between tests that could give different verdicts. The time limit is not in it: a
    /// verdict that it decided says so.
    pub fn fingerprint(&self) -> Digest {
        let validator = self.validator.as_ref().map(Validator::to_string);
        let hang_limit = self
            .timeout
            .filter(|_| self.matchers.hang)
            .map(|limit| limit.as_secs_f64());
        let (command, matchers) = (self.command.fingerprint(), self.matchers.to_string());
        Digest::of(
            serde_json::json!([
                command,
                matchers,
                self.repeat,
                self.isolate,
                validator,
                hang_limit
            ])
            .to_string()
            .as_bytes(),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Interesting,
    Boring,
    TimedOut,
    /// It would be interesting, but the validator rejects it.
    Invalid,
    /// It is valid, and fails with another signature than the first run's.
    OtherFailure,
}

pub struct Assessment {
    pub verdict: Verdict,
    pub signature: Option<String>,
    /// The run that decided.
    pub run: Run,
}

/// What the first run showed, against which later ones are measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub signature: Option<String>,
    pub seconds: f64,
}

/// Shared by the threads that run tests.
pub struct Judge {
    pub test: Test,
    pub baseline: OnceLock<Baseline>,
    /// How many tests may run at once. They can wait for each other, as for one device.
    pub jobs: usize,
    /// Lengthens the candidate's path, which shifts what a test has in memory.
    pub path_padding: AtomicUsize,
    scratch: Scratch,
    shared: Option<Shared>,
    runs: AtomicU64,
    most_runs: u64,
}

impl Judge {
    /// Judges shaders that derive from the original of `recording`, whose steps do not matter here.
    pub fn new(
        test: Test,
        recording: &Recording,
        most_runs: Option<u64>,
    ) -> Result<Judge, JudgeError> {
        let scratch = Scratch::new(test.keep_temps)?;
        Ok(Judge {
            shared: Shared::if_needed(&test.command, recording, &scratch)?,
            test,
            baseline: OnceLock::new(),
            jobs: 1,
            path_padding: AtomicUsize::new(0),
            scratch,
            runs: AtomicU64::new(0),
            most_runs: most_runs.unwrap_or(u64::MAX),
        })
    }

    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// How often the test has been started.
    pub fn runs(&self) -> u64 {
        self.runs.load(Ordering::Relaxed)
    }

    pub fn runs_left(&self) -> u64 {
        self.most_runs - self.runs()
    }

    pub fn time_limit(&self) -> Option<Duration> {
        let slowdown = (2 * self.jobs).max(10) as f64;
        let adapted =
            || Duration::try_from_secs_f64(self.baseline.get()?.seconds * slowdown + 2.0).ok();
        let fixed = self
            .test
            .timeout
            .or(self.test.matchers.hang.then_some(HANG_LIMIT));
        fixed.or_else(adapted).or(self.test.first_timeout)
    }

    /// `None` if `stop` came true or the runs were used up before there was a verdict.
    pub fn assess(
        &self,
        shader: &[u8],
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Assessment>, JudgeError> {
        let mut decisive: Option<Assessment> = None;
        for _ in 0..self.test.repeat {
            let Some(run) = self.run(shader, stop)? else {
                return Ok(None);
            };
            let wanted = self
                .baseline
                .get()
                .and_then(|baseline| baseline.signature.as_deref());
            let (verdict, signature) = self.test.matchers.verdict(&run, wanted);
            if let (Verdict::Boring, Ending::Exited(status @ (126 | 127))) = (verdict, run.ending)
                && self.test.matchers.exit_code != Some(status)
            {
                return Err(self.test.command.failed_inside(status, run.excerpt()));
            }
            if verdict == Verdict::Interesting
                || decisive
                    .as_ref()
                    .is_none_or(|it| it.verdict != Verdict::OtherFailure)
            {
                decisive = Some(Assessment {
                    verdict,
                    signature,
                    run,
                });
            }
            if verdict == Verdict::Interesting {
                break;
            }
        }
        let Some(mut assessment) = decisive else {
            return Ok(None);
        };
        // The first shader was validated beforehand.
        let is_kept = matches!(
            assessment.verdict,
            Verdict::Interesting | Verdict::OtherFailure
        );
        if let Some(validator) = self
            .test
            .validator
            .as_ref()
            .filter(|_| is_kept && self.baseline.get().is_some())
        {
            match validator.check(shader, &self.scratch, stop)? {
                None => return Ok(None),
                Some(Ok(())) => {}
                Some(Err(_)) => assessment.verdict = Verdict::Invalid,
            }
        }
        Ok(Some(assessment))
    }

    fn run(&self, shader: &[u8], stop: &dyn Fn() -> bool) -> Result<Option<Run>, JudgeError> {
        let count_in = |runs| (runs < self.most_runs && !stop()).then(|| runs + 1);
        let Ok(earlier) = self
            .runs
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, count_in)
        else {
            return Ok(None);
        };
        let padding = self.path_padding.load(Ordering::Relaxed);
        let workspace = self
            .scratch
            .workspace(&self.test, earlier + 1, padding, shader)?;
        let line = self
            .shared
            .as_ref()
            .map_or(&self.test.command, |shared| &shared.command);
        let mut command = line.build(&workspace.candidate, self.test.isolate);
        command
            .env("TMPDIR", &workspace.temp)
            .envs(self.shared.iter().map(|it| (SHARED_FOLDER, &it.folder)));
        if self.test.isolate {
            command.current_dir(&workspace.folder);
        }
        let watched = self.test.matchers.patterns();
        let run = process::run(command, self.time_limit(), &watched, &self.scratch, stop);
        let run = run.map_err(|error| self.test.command.explain("test", error))?;
        Ok(run.map(|run| {
            let output = self
                .shared
                .iter()
                .fold(run.output, |output, shared| shared.anonymise(&output));
            Run {
                output: workspace.anonymise(&output),
                ..run
            }
        }))
    }
}
