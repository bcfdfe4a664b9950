//! `spirv-shrink vulkan` as a shrink's test. It runs in a child process, which a driver may crash.

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use regex::bytes::Regex;

use super::command_test::CommandTest;
use super::reference::Sought;
use super::scratch::Scratch;
use super::{
    CommandLine, FACTS, Finding, Input, Matchers, ORIGINAL, Observation, Request, Role, Run, Stack,
    Temporaries, Test, TestError, TestSettings,
};
use super::{Standard, through};
use crate::interpreter::NOT_DEFINED_STATUS;
use crate::pipeline::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS};
use crate::recording::Recording;
use crate::sys::{Ending, Signal};

pub const SUBCOMMAND: &str = "vulkan";
/// Starts the line of output that names the device and its driver.
pub const DEVICE_LABEL: &str = "device: ";
/// The line that follows it, when devices are listed, for a driver that needs no GPU.
pub const SOFTWARE: &str = "it runs in software";
pub const COMPARE: &str = "--compare";
pub const AGAINST_INTERPRETER: &str = "--against-interpreter";
/// The line of output for results that differ. A driver may also exit with [`DIFFERENT_STATUS`].
pub const DIFFERENT: &str = "the results differ";
pub const DIFFERENT_STATUS: u8 = 1;

/// What a run gets on top of its time limit where it needs the interpreter, and the first run did not.
const INTERPRETER_TIME: Duration = Duration::from_secs(30);

/// What to look for on a driver.
#[derive(Clone, Copy)]
pub enum Bug {
    /// The driver crashes, fails to compile the shader or loses the device
    Crash,
    /// The picture or the buffers differ from the original's
    Image,
    /// They lie outside the interpreter's ranges
    Wrong,
    /// The driver crashes or fails as it creates the pipeline, which is not run
    Compile,
}

impl Bug {
    pub fn command(self) -> Result<CommandLine, TestError> {
        let run =
            CommandLine::own(Role::Test)?.with_arguments([SUBCOMMAND, "{}", "--facts", FACTS]);
        Ok(match self {
            Bug::Crash => run,
            Bug::Image => run.with_arguments([COMPARE, ORIGINAL]),
            Bug::Wrong => run.with_arguments([AGAINST_INTERPRETER]),
            Bug::Compile => run.with_arguments(["--compile-only"]),
        })
    }

    /// Completes the matchers that the user gave.
    pub fn matchers(self, given: Matchers) -> Matchers {
        match self {
            Bug::Crash | Bug::Compile => Matchers {
                crash: given.crash || !given.hang,
                ..given
            },
            Bug::Image | Bug::Wrong => Matchers {
                grep: given.grep.or_else(|| Regex::new(DIFFERENT).ok()),
                exit_code: Some(DIFFERENT_STATUS.into()),
                ..given
            },
        }
    }
}

/// The runner, held to one device. If a driver vanishes, the loader offers the next in its place.
pub struct VulkanTest {
    runner: CommandTest,
    /// The one that was chosen when the command started.
    device: Option<String>,
}

impl VulkanTest {
    pub(super) fn new(runner: CommandTest, device: Option<String>) -> VulkanTest {
        VulkanTest { runner, device }
    }
}

impl Test for VulkanTest {
    fn run(&self, request: &Request) -> Result<Option<Observation>, TestError> {
        let extra = match request.input.aim.standard {
            Standard::AsGiven => Duration::ZERO,
            Standard::Interpreter => INTERPRETER_TIME,
        };
        let time_limit = request.time_limit.map(|it| it.saturating_add(extra));
        let Some(mut observation) = self.runner.run(&Request {
            time_limit,
            ..*request
        })?
        else {
            return Ok(None);
        };
        observation.device = device_in(&observation.run.text());
        let earlier = request.baseline.and_then(|it| it.device.as_ref());
        if let (Some(wanted), Some(found)) = (earlier.or(self.device.as_ref()), &observation.device)
            && found != wanted
        {
            observation.finding =
                Finding::Inconclusive(format!("it ran on {found}, and not on {wanted}"));
        }
        Ok(Some(observation))
    }

    fn debug(&self, request: &Request, signal: Signal) -> Result<Option<Stack>, TestError> {
        self.runner.debug(request, signal)
    }
}

fn device_in(output: &str) -> Option<String> {
    let mut lines = output.lines();
    lines.find_map(|line| Some(line.strip_prefix(DEVICE_LABEL)?.to_owned()))
}

/// Why a test of `--vulkan` or `--through` can say nothing of an original's variants, given its `run` on that original.
pub fn refusal(command: &CommandLine, run: &Run) -> Option<String> {
    let is_refused = [BAD_INPUT_STATUS, CANNOT_RUN_STATUS, NOT_DEFINED_STATUS]
        .map(|it| Ending::Exited(it.into()))
        .contains(&run.ending);
    // Every comparison starts by running the original.
    let spoils_comparisons = command.mentions(ORIGINAL) && run.ending != Ending::Exited(0);
    let is_own = command.is_own(SUBCOMMAND) || command.is_own(through::SUBCOMMAND);
    let has_compared = [0, DIFFERENT_STATUS]
        .map(|it| Ending::Exited(it.into()))
        .contains(&run.ending);
    let tool_has_failed = command.is_own(through::SUBCOMMAND) && !has_compared;
    (is_own && (is_refused || spoils_comparisons || tool_has_failed)).then(|| {
        let output = run.text();
        let message = output
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("error: "));
        message.map_or_else(|| run.ending.to_string(), str::to_owned)
    })
}

#[derive(Debug, thiserror::Error)]
#[error("--vulkan cannot open a device: {0}")]
pub struct ProbeError(String);

/// A device that opens.
pub struct Probed {
    pub name: Option<String>,
    /// A shader that never ends cannot hang such a device for others.
    pub is_software: bool,
}

/// Opens a device in a child process. `choice` is the value of `--device`.
pub fn probe(choice: &str) -> Result<Probed, ProbeError> {
    let arguments = [SUBCOMMAND, "--list-devices", "--device", choice];
    let output = env::current_exe().and_then(|it| Command::new(it).args(arguments).output());
    let output = output.map_err(|error| ProbeError(error.to_string()))?;
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => {
            let listing = String::from_utf8_lossy(&output.stdout);
            Ok(Probed {
                name: device_in(&listing),
                is_software: listing.lines().any(|line| line == SOFTWARE),
            })
        }
        Some(_) => Err(ProbeError(
            message.trim().trim_start_matches("error: ").to_owned(),
        )),
        None => Err(ProbeError(format!(
            "the driver crashed with no shader ({})\n{message}",
            output.status
        ))),
    }
}

/// What a report shows of a bug in a driver.
pub struct Evidence {
    /// The device, and its driver's name and version.
    pub driver: Option<String>,
    /// For a wrong picture, two PNG files of one size in 8-bit RGBA: the original's or the interpreter's,
    /// then the shader's.
    pub pictures: Option<[Vec<u8>; 2]>,
}

impl Evidence {
    /// Runs the test once more, on `input`. `None`, at no cost, unless it is a test of `--vulkan` or `--through`.
    pub fn gather(
        test: &TestSettings,
        recording: &Recording,
        input: &Input,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Evidence>, TestError> {
        let is_comparison = test.sought() != Sought::Other;
        if !is_comparison && !test.command.is_own(SUBCOMMAND) {
            return Ok(None);
        }
        let scratch = Scratch::new(Temporaries::Remove)?;
        let files = ["expected.png", "actual.png"].map(|name| scratch.root().join(name));
        let mut command = test.command.clone();
        if is_comparison {
            for (flag, file) in ["--other-png", "--png"].into_iter().zip(&files) {
                command = command.with_options([flag.as_ref(), file.as_os_str()]);
            }
        }
        let settings = TestSettings {
            command,
            temporaries: Temporaries::Remove,
            ..test.clone()
        };
        let observation = CommandTest::new(settings, recording)?.run(&Request {
            input,
            baseline: None,
            time_limit: test.time_limit().for_run(None, 1),
            repetition: 0,
            stop,
        })?;
        Ok(observation.map(|observation| {
            let [expected, actual] = files.map(|file| fs::read(file).ok());
            Evidence {
                driver: device_in(&observation.run.text()),
                pictures: expected.zip(actual).map(Into::into),
            }
        }))
    }
}
