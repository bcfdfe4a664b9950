//! The flags that say what is interesting, and what is valid.

use std::ffi::OsString;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueHint, value_parser};
use regex::bytes::{Regex, RegexBuilder};

use super::Failure;
use super::vulkan::DriverArgs;
use crate::engine::Observer;
use crate::test::vulkan::Bug;
use crate::test::{CommandLine, JudgeError, Matchers, Test, Validator};

#[derive(Args)]
#[command(next_help_heading = "The test", group = ArgGroup::new("signed").args(["crash", "grep", "vulkan"]).multiple(true))]
pub struct TestArgs {
    /// A script's path or a command line, not run by a shell. The candidate's path replaces {} or
    /// comes last; {original} and {facts} stand for files with the recording's original and facts.
    /// Exit status 0 means interesting, unless the flags below say what does; a run must then
    /// satisfy all of them
    #[arg(long, value_name = "CMD", required_unless_present = "vulkan", value_hint = ValueHint::CommandString)]
    test: Option<OsString>,
    /// In place of --test, run each candidate on a Vulkan driver, in a process of its own
    #[arg(long, value_name = "BUG", conflicts_with_all = ["test", "exit_code"])]
    vulkan: Option<Bug>,
    /// It dies of a signal, or reports an assertion, a panic or a sanitizer error
    #[arg(long)]
    crash: bool,
    /// Its output, on either stream, matches REGEX
    #[arg(long, value_name = "REGEX", value_parser = pattern, allow_hyphen_values = true)]
    grep: Option<Regex>,
    /// It exits with status N
    #[arg(long, value_name = "N")]
    exit_code: Option<u8>,
    /// It runs past the time limit [default limit: 10 s]
    #[arg(long, conflicts_with = "exit_code")]
    hang: bool,
    /// Let --crash and --grep accept a failure that differs from the first run's
    #[arg(long, requires = "signed")]
    any_failure: bool,
    /// End a run after this long [default: ten times the first run, plus 2 s]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// For a flaky test: a candidate is interesting if any of N runs is
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Run each test in a fresh working directory that holds the candidate as candidate.spv
    #[arg(long)]
    isolate: bool,
    /// Keep each run's candidate and TMPDIR
    #[arg(long)]
    keep_temps: bool,
    #[command(flatten)]
    driver: DriverArgs,
    #[command(flatten)]
    validation: ValidationArgs,
}

impl TestArgs {
    pub fn test(self, observer: &dyn Observer) -> Result<Test, Failure> {
        let TestArgs {
            crash,
            grep,
            hang,
            any_failure,
            timeout,
            repeat,
            isolate,
            keep_temps,
            ..
        } = self;
        let matchers = Matchers {
            crash,
            grep,
            exit_code: self.exit_code.map(i32::from),
            hang,
            any_failure,
        };
        let (command, matchers) = match self.vulkan {
            Some(Bug::Image) if crash || hang => {
                return Err(Failure::Usage(
                    "a crash or a hang is no wrong picture. To look for one, pass --vulkan crash"
                        .into(),
                ));
            }
            Some(bug) => {
                self.driver.probe()?;
                (
                    bug.command()?.with_arguments(self.driver.words()),
                    bug.matchers(matchers),
                )
            }
            None => match self.driver.words().first() {
                Some(flag) => {
                    return Err(Failure::Usage(format!(
                        "{flag} goes with --vulkan. With --test, put it in the test's command"
                    )));
                }
                None => (
                    CommandLine::parse("test", &self.test.unwrap_or_default())?,
                    matchers,
                ),
            },
        };
        Ok(Test {
            command,
            matchers,
            validator: self.validation.validator(observer)?,
            candidate_prefix: None,
            repeat,
            timeout,
            first_timeout: None,
            isolate,
            keep_temps,
        })
    }
}

fn pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).multi_line(true).crlf(true).build()
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit
        .filter(|limit| !limit.is_zero())
        .ok_or("expected a positive number of seconds, such as 30 or 0.5")
}

#[derive(Args)]
#[command(next_help_heading = "Validation")]
pub struct ValidationArgs {
    /// Accept shaders without validating them
    #[arg(long)]
    no_validate: bool,
    /// The validator's path or command line [default: spirv-val, if it is on PATH]
    #[arg(long, value_name = "CMD", value_hint = ValueHint::CommandString)]
    validator: Option<OsString>,
    /// Passed on to the validator
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// Passed on to the validator
    #[arg(long)]
    relax_block_layout: bool,
    /// Passed on to the validator
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Passed on to the validator
    #[arg(long)]
    relax_struct_store: bool,
    /// Passed on to the validator
    #[arg(long)]
    scalar_block_layout: bool,
    /// Passed on to the validator
    #[arg(long)]
    skip_block_layout: bool,
}

impl ValidationArgs {
    pub fn validator(&self, observer: &dyn Observer) -> Result<Option<Validator>, JudgeError> {
        if self.no_validate {
            return Ok(None);
        }
        let flags = [
            (self.before_hlsl_legalization, "--before-hlsl-legalization"),
            (self.relax_block_layout, "--relax-block-layout"),
            (self.relax_logical_pointer, "--relax-logical-pointer"),
            (self.relax_struct_store, "--relax-struct-store"),
            (self.scalar_block_layout, "--scalar-block-layout"),
            (self.skip_block_layout, "--skip-block-layout"),
        ];
        let flags: Vec<&str> = flags
            .into_iter()
            .filter_map(|(is_set, flag)| is_set.then_some(flag))
            .collect();
        let validator = Validator::find(self.validator.as_deref(), &flags)?;
        if validator.is_none() {
            observer.note("spirv-val is not on PATH, so shaders are not validated");
        }
        Ok(validator)
    }
}
