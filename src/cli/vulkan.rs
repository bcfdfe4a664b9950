//! `spirv-shrink vulkan`

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum, ValueHint, value_parser};

use super::console::{Console, count};
use super::results_cache;
use super::workload::{
    Answer, FileArgs, Input, SetupArgs, conclude, failure_in, flag_words, report_comparison,
    report_expectations,
};
use super::{Failure, print, wrong};
use crate::engine::Observer;
use crate::pipeline::{
    CANNOT_RUN_STATUS, DEFAULT_WAIT, Purpose, ROBUST_BUFFER_ACCESS, Results, Workload,
};
use crate::support::Cancellation;
use crate::test::SHARED_FOLDER;
use crate::test::vulkan::{self, DEVICE_LABEL};
use crate::vulkan::{AtUnmet, Choice, Device, DeviceError, Loader, RunError};

const AFTER_HELP: &str = "\
Exit status: 0 it ran, any expectations hold, and any results agree; 1 an expectation fails, or the results differ; \
2 usage or bad input; 3 there is no driver, something that it needs is missing, or there is nothing to compare; 4 the \
driver reported a failure, or did not finish; 5 with --against-interpreter, it is not well defined. \
A driver that crashes takes the process with it.

Examples:
  spirv-shrink vulkan shader.spv --png got.png
  spirv-shrink vulkan shader.spv --compile-only --device llvmpipe
  spirv-shrink vulkan case.amber";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct VulkanArgs {
    /// An Amber script, or a fragment, vertex or compute shader. With --compile-only, a shader of any stage
    #[arg(value_name = "SHADER.spv|CASE.amber", required_unless_present = "list_devices", value_hint = ValueHint::FilePath)]
    shader: Option<PathBuf>,
    #[command(flatten)]
    files: FileArgs,
    /// Create the pipelines, and run nothing
    #[arg(long, conflicts_with_all = ["png", "buffers", "compare"])]
    compile_only: bool,
    /// Compare the results with the interpreter's ranges, in the place of any expectations. A shader that is not well
    /// defined is not run
    #[arg(long, group = "compared", conflicts_with = "compile_only")]
    against_interpreter: bool,
    /// Print the devices and their numbers. With --device, first name that one, and check that it opens
    #[arg(long, conflicts_with = "shader")]
    list_devices: bool,
    #[command(flatten)]
    driver: DriverArgs,
}

/// The flags that `--vulkan` passes on.
#[derive(Args)]
#[command(next_help_heading = "On a Vulkan driver")]
pub struct DriverArgs {
    /// The device's number or a part of its name, as `spirv-shrink vulkan --list-devices` shows them [default: 0]
    #[arg(long, value_name = "N|NAME")]
    pub device: Option<Choice>,
    /// Whether an access outside a buffer or an image is made harmless (robustBufferAccess) [default: on for a
    /// shader; for a script, as it says]
    #[arg(long, value_name = "WHETHER")]
    robustness: Option<Switch>,
    /// Give up on a draw or a dispatch after so many seconds [default: what a script says, else 300; under --vulkan,
    /// the test's own time limit]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    wait: Option<u64>,
    #[command(flatten)]
    pub setup: SetupArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

impl DriverArgs {
    /// The flags that were given.
    pub fn words(&self) -> Vec<String> {
        let robustness = self.robustness.and_then(|it| it.to_possible_value());
        [
            flag_words("--device", self.device.as_ref()),
            flag_words("--robustness", robustness.as_ref().map(|it| it.get_name())),
            flag_words("--wait", self.wait),
            self.setup.words(),
        ]
        .concat()
    }

    /// Those of them that only a driver has a use for.
    pub fn device_words(&self) -> Vec<String> {
        let mut words = self.words();
        words.truncate(words.len() - self.setup.words().len());
        words
    }

    /// Requires that the device opens. Otherwise a search would just find nothing interesting.
    pub fn probe(&self) -> Result<vulkan::Probed, Failure> {
        let device = self.device.clone().unwrap_or_default();
        vulkan::probe(&device.to_string()).map_err(|error| Failure::Command {
            error: error.into(),
            status: 1,
        })
    }

    /// Runs a workload that was made from the file at `path`, and gives the final contents of its resources.
    pub fn run(
        &self,
        path: &Path,
        workload: &Workload,
        console: &Console,
    ) -> Result<Vec<Vec<u8>>, Failure> {
        let choice = self.device.clone().unwrap_or_default();
        with_device(&choice, &Loader::open(&[])?, console, |device| {
            let finished = device.run(workload, self.time_limit(workload), AtUnmet::GoOn);
            Ok(finished.map_err(|error| run_failure(path, error))?.contents)
        })
    }

    pub fn set_robustness(&self, workload: &mut Workload) {
        if let Some(switch) = self.robustness {
            let features = &mut workload.requirements.features;
            features.retain(|name| name != ROBUST_BUFFER_ACCESS);
            features.extend((switch == Switch::On).then(|| ROBUST_BUFFER_ACCESS.into()));
        }
    }

    fn time_limit(&self, workload: &Workload) -> Duration {
        match self.wait {
            Some(seconds) => Duration::from_secs(seconds),
            // A test is ended from outside, and only then counts as a hang.
            None if env::var_os(SHARED_FOLDER).is_some() => Duration::MAX,
            None => workload.time_limit.unwrap_or(DEFAULT_WAIT),
        }
    }
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Failure {
        Failure::Command {
            error: error.into(),
            status: CANNOT_RUN_STATUS,
        }
    }
}

/// Blames the input, unless there is no device to run it on.
fn run_failure(path: &Path, error: RunError) -> Failure {
    match error {
        RunError::Device(error) => error.into(),
        error => failure_in(path, &error, error.status()),
    }
}

pub fn run(args: VulkanArgs, console: &Console, _: &Cancellation) -> Result<(), Failure> {
    conclude(match &args.shader {
        Some(path) => load_and_run(path, &args, console),
        None => list_devices(args.driver.device.as_ref(), console).map(|()| Answer::Good),
    })
}

/// Says which device is in use, and hands it to `work`.
fn with_device<T>(
    choice: &Choice,
    loader: &Loader,
    console: &Console,
    work: impl FnOnce(&Device) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let devices = loader.devices()?;
    let device = devices.choose(choice)?;
    // At once, since the driver may not let us live to say it later.
    print(format!("{DEVICE_LABEL}{device}\n"))?;
    if let Some(warning) = devices.warning(device) {
        console.warn(&warning);
    }
    work(device)
}

fn list_devices(choice: Option<&Choice>, console: &Console) -> Result<(), Failure> {
    let loader = Loader::open(&[])?;
    if let Some(choice) = choice {
        with_device(choice, &loader, console, |device| {
            if device.is_software() {
                print(format!("{}\n", vulkan::SOFTWARE))?;
            }
            device.check_opens().map_err(|error| Failure::Command {
                status: error.status(),
                error: error.into(),
            })
        })?;
    }
    print(loader.devices()?.listing() + "\n")
}

fn load_and_run(path: &Path, args: &VulkanArgs, console: &Console) -> Result<Answer, Failure> {
    let purpose = if args.compile_only {
        Purpose::Compile
    } else {
        Purpose::Run
    };
    let driver = &args.driver;
    let mut inputs = args.files.load(path, &driver.setup, purpose, console)?;
    for input in [&mut inputs.main].into_iter().chain(&mut inputs.other) {
        driver.set_robustness(&mut input.workload);
    }
    let reference = args
        .against_interpreter
        .then(|| wrong::expected_of(&inputs.main))
        .transpose()?;
    let all = [&inputs.main].into_iter().chain(&inputs.other);
    let extensions = all.flat_map(|it| &it.workload.requirements.instance_extensions);
    let loader = Loader::open(&Vec::from_iter(extensions.map(String::as_str)))?;

    with_device(
        &driver.device.clone().unwrap_or_default(),
        &loader,
        console,
        |device| {
            let main = &inputs.main;
            if purpose == Purpose::Compile {
                let created = device
                    .compile(&main.workload)
                    .map_err(|it| run_failure(path, it))?;
                return print(format!("created {}\n", count(created, "pipeline")))
                    .map(|()| Answer::Good);
            }
            let is_compared = inputs.other.is_some() || reference.is_some();
            let at_unmet = if is_compared {
                AtUnmet::GoOn
            } else {
                AtUnmet::Stop
            };
            let run = |input: &Input| {
                let finished = device.run(
                    &input.workload,
                    driver.time_limit(&input.workload),
                    at_unmet,
                );
                finished.map_err(|error| run_failure(&input.path, error))
            };
            let expected = inputs
                .other
                .as_ref()
                .map(|other| results_cache::get_or_run(device, other, || Ok(run(other)?.contents)));
            let expected = expected.transpose()?;
            let finished = run(main)?;
            if let Some(expected) = &reference {
                let compare =
                    |contents| wrong::Comparison::with_device(&inputs, expected, contents);
                let is_right_if_exact = || {
                    let Some(exact) = main.workload.exact() else {
                        return Ok(false);
                    };
                    let finished = device.run(&exact, driver.time_limit(&exact), at_unmet);
                    let finished = finished.map_err(|error| run_failure(path, error))?;
                    Ok(compare(finished.contents).faults(&driver.setup).is_none())
                };
                return compare(finished.contents).report(
                    &args.files,
                    &driver.setup,
                    is_right_if_exact,
                );
            }
            let (results, tolerance) = (
                Results::new(&main.workload, finished.contents),
                driver.setup.tolerance(),
            );
            args.files
                .save(&inputs, &results, expected.as_ref(), tolerance)?;
            let answer = report_expectations(main, finished.unmet.as_ref())?;
            match expected
                .map(|it| report_comparison(&results, &it, tolerance))
                .transpose()?
            {
                Some(Answer::Bad) => Ok(Answer::Bad),
                _ => Ok(answer),
            }
        },
    )
}
