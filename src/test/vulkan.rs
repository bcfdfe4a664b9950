//! `spirv-shrink vulkan` as a shrink's test. It runs in a child process, which a driver may crash.

use std::process::Command;
use std::{env, fs};

use regex::bytes::Regex;

use crate::recording::Recording;
use crate::test::{
    CommandLine, Ending, FACTS, Judge, JudgeError, Matchers, ORIGINAL, Run, Scratch, Test,
};
use crate::vulkan::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS};

pub const SUBCOMMAND: &str = "vulkan";
/// Starts the line of output that names the device and its driver.
pub const DEVICE_LABEL: &str = "device: ";
/// The line of output for results that differ. A driver may also exit with [`DIFFERENT_STATUS`].
pub const DIFFERENT: &str = "the results differ";
pub const DIFFERENT_STATUS: u8 = 1;

/// What to look for on a driver.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Bug {
    /// The driver crashes, fails to compile the shader or loses the device
    Crash,
    /// The picture or the buffers differ from the original's
    Image,
}

impl Bug {
    pub fn command(self) -> Result<CommandLine, JudgeError> {
        let run = CommandLine::own("test")?.with_arguments([SUBCOMMAND, "{}", "--facts", FACTS]);
        Ok(match self {
            Bug::Crash => run,
            Bug::Image => run.with_arguments(["--compare", ORIGINAL]),
        })
    }

    /// Completes the matchers that the user gave.
    pub fn matchers(self, given: Matchers) -> Matchers {
        match self {
            Bug::Crash => Matchers {
                crash: given.crash || !given.hang,
                ..given
            },
            Bug::Image => Matchers {
                grep: given.grep.or_else(|| Regex::new(DIFFERENT).ok()),
                exit_code: Some(DIFFERENT_STATUS.into()),
                ..given
            },
        }
    }
}

/// Why a test of `--vulkan` can say nothing of an original's variants, given its `run` on that original.
pub fn obstacle(command: &CommandLine, run: &Run) -> Option<String> {
    let is_refused = [BAD_INPUT_STATUS, CANNOT_RUN_STATUS]
        .map(|it| Ending::Exited(it.into()))
        .contains(&run.ending);
    // Every comparison starts by running the original.
    let spoils_comparisons = command.mentions(ORIGINAL) && run.ending != Ending::Exited(0);
    (command.is_own(SUBCOMMAND) && (is_refused || spoils_comparisons)).then(|| {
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

/// Opens a device in a child process.
pub fn probe(device: usize) -> Result<(), ProbeError> {
    let arguments = [
        SUBCOMMAND,
        "--list-devices",
        "--device",
        &device.to_string(),
    ];
    let output =
        env::current_exe().and_then(|program| Command::new(program).args(arguments).output());
    let output = output.map_err(|error| ProbeError(error.to_string()))?;
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(()),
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
    /// For a wrong picture, two PNG files of one size in 8-bit RGBA: the original's, then the shader's.
    pub pictures: Option<[Vec<u8>; 2]>,
}

impl Evidence {
    /// Runs the test once more, on `shader`. `None`, at no cost, unless it is a test of `--vulkan`.
    pub fn gather(
        test: &Test,
        recording: &Recording,
        shader: &[u8],
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Evidence>, JudgeError> {
        if !test.command.is_own(SUBCOMMAND) {
            return Ok(None);
        }
        let scratch = Scratch::new(false)?;
        let files = ["expected.png", "actual.png"].map(|name| scratch.root().join(name));
        let mut command = test.command.clone();
        if command.mentions(ORIGINAL) {
            for (flag, file) in ["--other-png", "--png"].into_iter().zip(&files) {
                command = command.with_arguments([flag.as_ref(), file.as_os_str()]);
            }
        }
        let judge = Judge::new(
            Test {
                command,
                keep_temps: false,
                ..test.clone()
            },
            recording,
            None,
        )?;
        Ok(judge.assess(shader, stop)?.map(|assessment| {
            let output = assessment.run.text();
            let [expected, actual] = files.map(|file| fs::read(file).ok());
            Evidence {
                driver: output
                    .lines()
                    .find_map(|line| line.strip_prefix(DEVICE_LABEL))
                    .map(str::to_owned),
                pictures: expected.zip(actual).map(Into::into),
            }
        }))
    }
}
