//! Commands and flags. The comments here are the help text.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueHint, value_parser};
use regex::bytes::{Regex, RegexBuilder};

use super::drop_in::DropInArgs;
use crate::judge::{CommandLine, JudgeError, Matchers, Test, Validator};
use crate::recording::Inputs;
use crate::shrink::{EarlierResults, Observer, Settings};

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink seq.pb --test ./is_interesting.sh
  spirv-shrink variant.transformations --test 'spirv-opt -O {} -o /dev/null' --crash

Exit status: 0 done, 1 bad input or failure, 2 usage, 3 the full variant is not interesting, \
130 or 143 stopped by SIGINT or SIGTERM.";

/// Shrinks a spirv-fuzz recording to a minimal shader that still triggers a bug
#[derive(Parser)]
#[command(name = "spirv-shrink", version, after_help = AFTER_HELP, max_term_width = 110)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shrink: ShrinkArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Apply a recording to its shader and write the variant
    Replay(ReplayArgs),
    /// List a recording's transformations in words
    Show(ShowArgs),
    /// Take spirv-fuzz's own command line, as this program does under a link named spirv-fuzz
    SpirvFuzz(DropInArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(Args)]
pub struct ShrinkArgs {
    #[command(flatten)]
    pub recording: RecordingArgs,
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub test: TestArgs,
}

#[derive(Args)]
pub struct ReplayArgs {
    #[command(flatten)]
    pub recording: RecordingArgs,
    /// Where to write the variant
    #[arg(short, long, value_name = "OUT.spv")]
    pub output: PathBuf,
    /// Also write the transformations that applied, as a bundle
    #[arg(long, value_name = "FILE")]
    pub applied: Option<PathBuf>,
    /// Replay only the first N transformations, or all but the last -N
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub range: Option<i64>,
    #[command(flatten)]
    pub validation: ValidationArgs,
}

#[derive(Args)]
pub struct ShowArgs {
    #[command(flatten)]
    pub recording: RecordingArgs,
    /// Print the sequence as protobuf JSON instead
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct RecordingArgs {
    /// A spirv-fuzz sequence, binary or JSON, or a bundle
    // An `Option` only because a subcommand leaves the main command without one.
    #[arg(value_name = "SEQ", required = true)]
    sequence: Option<PathBuf>,
    /// The original shader [default: from the bundle, else X.spv_orig or original.spv beside SEQ]
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// Facts about it [default: from the bundle, else the shader's path with the extension .facts]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
}

impl RecordingArgs {
    pub fn inputs(&self) -> Inputs<'_> {
        let sequence = self.sequence.as_deref().unwrap_or("".as_ref());
        Inputs { sequence, shader: self.shader.as_deref(), facts: self.facts.as_deref() }
    }
}

#[derive(Args)]
pub struct RunArgs {
    /// Where to put the results
    #[arg(short, long, value_name = "DIR", default_value = "shrunk", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// Run up to N tests at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Stop after N runs of the test, with the best result so far
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_tests: Option<u64>,
    /// Go on from the checkpoint in DIR, without repeating finished tests
    #[arg(long)]
    resume: bool,
    /// Replace earlier results in DIR
    #[arg(long, conflicts_with = "resume")]
    force: bool,
    /// Do not test the result a second time
    #[arg(long)]
    no_confirm: bool,
}

impl RunArgs {
    pub fn settings(self, test: Test) -> Settings {
        let earlier_results = match (self.resume, self.force) {
            (true, _) => EarlierResults::Resume,
            (_, true) => EarlierResults::Replace,
            _ => EarlierResults::Refuse,
        };
        Settings {
            test,
            output: self.output,
            earlier_results,
            jobs: self.jobs.into(),
            max_tests: self.max_tests,
            confirm: !self.no_confirm,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "The test", group = ArgGroup::new("signed").args(["crash", "grep"]).multiple(true))]
pub struct TestArgs {
    /// A script's path or a command line, not run by a shell. The candidate's path replaces {} or
    /// comes last. Exit status 0 means interesting, unless the flags below say what does; a run
    /// must then satisfy all of them
    #[arg(long, value_name = "CMD", required = true, value_hint = ValueHint::CommandString)]
    test: Option<OsString>,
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
    validation: ValidationArgs,
}

impl TestArgs {
    pub fn test(self, observer: &dyn Observer) -> Result<Test, JudgeError> {
        let TestArgs { crash, grep, hang, any_failure, timeout, repeat, isolate, keep_temps, .. } = self;
        Ok(Test {
            command: CommandLine::parse("test", &self.test.unwrap_or_default())?,
            matchers: Matchers { crash, grep, exit_code: self.exit_code.map(i32::from), hang, any_failure },
            validator: self.validation.validator(observer)?,
            candidate_prefix: None,
            repeat,
            timeout,
            isolate,
            keep_temps,
        })
    }
}

fn pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).multi_line(true).crlf(true).build()
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("expected a positive number of seconds, such as 30 or 0.5")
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
        let flags: Vec<&str> =
            flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
        let validator = Validator::find(self.validator.as_deref(), &flags)?;
        if validator.is_none() {
            observer.note("spirv-val is not on PATH, so shaders are not validated");
        }
        Ok(validator)
    }
}
