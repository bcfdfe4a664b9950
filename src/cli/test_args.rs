//! The flags that say what is interesting, and what is valid.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum, ValueHint, value_parser};
use regex::bytes::Regex;

use super::vulkan::DriverArgs;
use super::{Failure, wrong};
use crate::amber::Host;
use crate::engine::Observer;
use crate::spirv::Reading;
use crate::test::reference::Demand;
use crate::test::through;
use crate::test::vulkan::Bug;
use crate::test::{
    AMBER, CommandLine, FLAGS, Matchers, Recovery, Repetition, Role, Temporaries, TestError,
    TestSettings, Validator, WorkingFolder,
};

const MATCHERS: &str = "A run is interesting if";
const DEFINEDNESS: &str = "Staying well defined";
const FLAKINESS: &str = "Flaky tests and lost devices";

#[derive(Args)]
#[command(next_help_heading = "The test", group = ArgGroup::new("signed").args(["crash", "grep", "vulkan", "through"]).multiple(true))]
pub struct TestArgs {
    /// A script's path or a command line, not run by a shell. The candidate's path replaces {} or
    /// comes last; {original} and {facts} stand for files with the recording's original and facts,
    /// and {amber} for an Amber script that runs the candidate.
    /// Exit status 0 means interesting, unless --crash, --grep, --exit-code or --hang say what does; a run must then
    /// satisfy all of them
    #[arg(long, value_name = "CMD", required_unless_present_any = ["vulkan", "through"], value_hint = ValueHint::CommandString)]
    test: Option<OsString>,
    /// In place of --test, run each candidate on a Vulkan driver, in a process of its own
    #[arg(long, value_name = "BUG", conflicts_with_all = ["test", "exit_code"])]
    vulkan: Option<BugArg>,
    /// In place of --test, look for a tool whose output computes something else than its input. {} stands for the
    /// candidate, and {out} for the SPIR-V that the tool writes. This needs no driver
    #[arg(long, value_name = "CMD", conflicts_with_all = ["test", "vulkan", "exit_code", "crash", "hang"], value_hint = ValueHint::CommandString)]
    through: Option<OsString>,
    /// Test only candidates that the interpreter finds well defined, with --facts, --size and --groups as their inputs.
    /// This is for wrong results, and --vulkan wrong and --through imply it
    #[arg(long, help_heading = DEFINEDNESS)]
    keep_defined: bool,
    /// With --vulkan crash on a GPU, also run the candidates that may never end
    #[arg(long, requires = "vulkan", conflicts_with = "keep_defined", help_heading = DEFINEDNESS)]
    allow_endless: bool,
    /// Put each candidate in this Amber script, in the place of the shader of that name, or else of
    /// its stage. --vulkan runs that script, and a --test gets its path for {amber}
    #[arg(long, value_name = "CASE.amber[:SHADER]", value_hint = ValueHint::FilePath)]
    pipeline: Option<PathBuf>,
    /// Flags for the test's tool, which take the place of {flags} and are reduced too. spirv-opt's -O
    /// and -Os are expanded to their passes
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true, conflicts_with = "vulkan", value_parser = words)]
    flags: Option<Arc<[String]>>,
    /// It dies of a signal, or reports an assertion, a panic, a sanitizer error or a compiler's internal error
    #[arg(long, help_heading = MATCHERS)]
    crash: bool,
    /// Its output, on either stream, matches REGEX
    #[arg(long, value_name = "REGEX", value_parser = Matchers::pattern, allow_hyphen_values = true, help_heading = MATCHERS)]
    grep: Option<Regex>,
    /// It exits with status N
    #[arg(long, value_name = "N", help_heading = MATCHERS)]
    exit_code: Option<u8>,
    /// It runs past the time limit [default limit: 10 s]
    #[arg(long, conflicts_with = "exit_code", help_heading = MATCHERS)]
    hang: bool,
    /// It fails in any way that --crash or --grep accept, not only as the first run did
    #[arg(long, requires = "signed", help_heading = MATCHERS)]
    any_failure: bool,
    /// End a run after this long [default: ten times the first run, plus 2 s]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The test is right only some of the time: measure its rates, and repeat it as often as each
    /// decision needs
    #[arg(long, conflicts_with = "repeat", help_heading = FLAKINESS)]
    flaky: bool,
    /// A candidate is interesting if any of N runs is
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..), help_heading = FLAKINESS)]
    repeat: u32,
    /// When the test cannot tell, as after a lost device or exit status 125, run this before trying
    /// again, with no test running meanwhile
    #[arg(long, value_name = "CMD", value_hint = ValueHint::CommandString, help_heading = FLAKINESS)]
    recover: Option<OsString>,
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

#[derive(Clone, Copy, ValueEnum)]
enum BugArg {
    /// The driver crashes, fails to compile the shader or loses the device
    Crash,
    /// The picture or the buffers differ from the original's
    Image,
    /// They lie outside the ranges that the interpreter allows. This needs no original
    Wrong,
    /// The driver crashes or fails as it creates the pipeline, which is not run. This suits any stage
    Compile,
}

impl From<BugArg> for Bug {
    fn from(arg: BugArg) -> Bug {
        match arg {
            BugArg::Crash => Bug::Crash,
            BugArg::Image => Bug::Image,
            BugArg::Wrong => Bug::Wrong,
            BugArg::Compile => Bug::Compile,
        }
    }
}

impl TestArgs {
    /// How to read a shader that is to be reduced. Without a validator it need not be valid.
    pub fn reading(&self) -> Reading {
        if self.validation.no_validate {
            Reading::Lenient
        } else {
            Reading::Exact
        }
    }

    pub fn test(&self, observer: &dyn Observer) -> Result<TestSettings, Failure> {
        let basic = match (self.vulkan, &self.through) {
            (Some(bug), _) => self.vulkan_test(bug.into(), self.matchers())?,
            (None, Some(tool)) => self.through_test(tool, self.matchers())?,
            (None, None) => self.command_test(self.matchers())?,
        };
        self.complete(self.in_pipeline(basic)?, observer)
    }

    pub fn names_a_test(&self) -> bool {
        self.test.is_some() || self.vulkan.is_some() || self.through.is_some()
    }

    /// Lets `{flags}` stand without `--flags`, for a caller that has stored ones.
    pub fn allow_stored_flags(&mut self) {
        if self
            .test
            .iter()
            .chain(&self.through)
            .any(|it| it.to_string_lossy().contains(FLAGS))
        {
            self.flags.get_or_insert_default();
        }
    }

    pub fn flags(&self) -> Option<&Arc<[String]>> {
        self.flags.as_ref()
    }

    pub fn matchers(&self) -> Matchers {
        Matchers {
            crash: self.crash,
            grep: self.grep.clone(),
            exit_code: self.exit_code.map(i32::from),
            hang: self.hang,
            any_failure: self.any_failure,
        }
    }

    /// Applies the flags that say how any test is run.
    pub fn complete(
        &self,
        basic: TestSettings,
        observer: &dyn Observer,
    ) -> Result<TestSettings, Failure> {
        let recover = self.recover.as_ref();
        let recover = recover.map(|it| CommandLine::parse(Role::Recovery, it));
        let demand = self
            .keep_defined
            .then_some(Demand::Defined)
            .or(basic.demand);
        let mut validator = self.validation.validator(observer)?;
        // What breaks Vulkan's rules has no right result.
        if demand == Some(Demand::Defined) {
            validator = validator.map(Validator::only_for_vulkan);
        }
        Ok(TestSettings {
            repetition: match (self.flaky, self.repeat) {
                (true, _) => Repetition::Adaptive,
                (false, 1) => basic.repetition,
                (false, runs) => Repetition::UpTo(runs),
            },
            timeout: self.timeout.or(basic.timeout),
            setup: self.driver.setup.setup(Default::default()),
            demand,
            working_folder: match self.isolate {
                true => WorkingFolder::Isolated,
                false => basic.working_folder,
            },
            temporaries: match self.keep_temps {
                true => Temporaries::Keep,
                false => Temporaries::Remove,
            },
            recovery: Arc::new(Recovery::new(recover.transpose()?)),
            validator,
            ..basic
        })
    }

    fn in_pipeline(&self, mut test: TestSettings) -> Result<TestSettings, Failure> {
        let Some((path, shader)) = self.pipeline.as_deref().map(Host::split) else {
            return Ok(test);
        };
        test.pipeline = Some(Arc::new(Host::open(path, shader)?));
        if test.command.is_own_program() {
            // The path is a word of its own, so that it is known for one of the test's files.
            let named = shader.into_iter().flat_map(|name| ["--in-place-of", name]);
            let command = test.command.with_options(["--pipeline".as_ref(), path]);
            test.command = command.with_options(named);
        } else if !test.command.mentions(AMBER) {
            return Err(Failure::Usage(format!(
                "with --pipeline, a --test must ask for the script, as in: --test 'amber {AMBER}'"
            )));
        }
        Ok(test)
    }

    fn vulkan_test(&self, bug: Bug, matchers: Matchers) -> Result<TestSettings, Failure> {
        if matches!(bug, Bug::Image | Bug::Wrong) && (self.crash || self.hang) {
            return Err(Failure::Usage(
                "a crash or a hang is no wrong picture. To look for one, pass --vulkan crash"
                    .into(),
            ));
        }
        let device = self.driver.probe()?;
        let may_hang = device.is_software || self.hang || self.allow_endless;
        Ok(TestSettings {
            device: device.name,
            demand: match bug {
                Bug::Wrong => Some(Demand::Defined),
                Bug::Crash if !may_hang => Some(Demand::Ends),
                _ => None,
            },
            matchers: bug.matchers(matchers),
            ..TestSettings::new(bug.command()?.with_arguments(self.driver.words()))
        })
    }

    fn through_test(&self, tool: &OsStr, matchers: Matchers) -> Result<TestSettings, Failure> {
        if let Some(flag) = self.driver.device_words().first() {
            return Err(Failure::Usage(format!(
                "{flag} goes with --vulkan. --through needs no driver"
            )));
        }
        let tool = CommandLine::parse(Role::Test, tool)?;
        wrong::require_out(&tool)?;
        Ok(TestSettings {
            matchers: through::matchers(matchers),
            demand: Some(Demand::Defined),
            ..self.with_flags(through::command(&tool, self.driver.words())?)?
        })
    }

    fn command_test(&self, matchers: Matchers) -> Result<TestSettings, Failure> {
        let command = CommandLine::parse(Role::Test, self.test.as_deref().unwrap_or_default())?;
        let inputs = self.driver.setup.shader_words();
        let is_flag = |word: &&String| word.starts_with("--");
        if let Some(flag) = self
            .driver
            .words()
            .iter()
            .filter(is_flag)
            .find(|it| !inputs.contains(it))
        {
            return Err(Failure::Usage(format!(
                "{flag} goes with --vulkan. With --test, put it in the test's command"
            )));
        }
        if let Some(flag) = inputs
            .first()
            .filter(|_| !self.keep_defined && !command.mentions(AMBER))
        {
            return Err(Failure::Usage(format!(
                "{flag} goes with --vulkan, --through or --keep-defined. With --test alone, put it in the test's command"
            )));
        }
        Ok(TestSettings {
            matchers,
            ..self.with_flags(command)?
        })
    }

    fn with_flags(&self, command: CommandLine) -> Result<TestSettings, Failure> {
        if command.mentions(FLAGS) != self.flags.is_some() {
            return Err(Failure::Usage(format!(
                "--flags and {FLAGS} go together, as in: --test 'spirv-opt {FLAGS} {{}} -o /dev/null' --flags=-O"
            )));
        }
        Ok(TestSettings {
            flags: self.flags.clone().unwrap_or_default(),
            ..TestSettings::new(command)
        })
    }
}

fn words(text: &str) -> Result<Arc<[String]>, &'static str> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let words = Some(words).filter(|words| !words.is_empty());
    words.map(Arc::from).ok_or("expected at least one flag")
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
    pub fn validator(&self, observer: &dyn Observer) -> Result<Option<Validator>, TestError> {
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
