//! `spirv-shrink vulkan`

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::console::{Console, count};
use super::outputs::refuse_shared_file;
use super::results_cache::run_once;
use super::{Failure, print};
use crate::engine::Observer;
use crate::proto::FactSequence;
use crate::recording::{read_facts, read_shader};
use crate::support::Cancellation;
use crate::sys::{refuse_to_overwrite, write_atomically};
use crate::test::vulkan::{self, DEVICE_LABEL, DIFFERENT, DIFFERENT_STATUS};
use crate::vulkan::{BAD_INPUT_STATUS, Job, Loader, Results, Setup, Size, Tolerance, VulkanError};

/// What GraphicsFuzz's shaders are written for.
const DEFAULT_SIZE: Size = Size {
    width: 256,
    height: 256,
};
const DEFAULT_TOLERANCE: f64 = 0.01;

const AFTER_HELP: &str = "\
Exit status: 0 it ran, and the results agree; 1 the results differ; 2 usage or bad input; 3 no driver, a \
feature is missing, or there is nothing to compare; 4 the driver reported a failure. A driver that crashes takes the process with it.";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct VulkanArgs {
    /// A fragment, vertex or compute shader
    #[arg(value_name = "SHADER.spv", required_unless_present = "list_devices", value_hint = ValueHint::FilePath)]
    shader: Option<PathBuf>,
    /// The values of uniforms [default: SHADER.facts, else OTHER.facts, if there is one]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Save the first picture, or with --compare the first that differs
    #[arg(long, value_name = "OUT")]
    png: Option<PathBuf>,
    /// Save the values in the buffers, as JSON
    #[arg(long, value_name = "OUT")]
    buffers: Option<PathBuf>,
    /// Run this shader too, on the same inputs, and compare the results
    #[arg(long, value_name = "OTHER.spv")]
    compare: Option<PathBuf>,
    /// Save the other shader's picture
    #[arg(long, value_name = "OUT", requires = "compare")]
    other_png: Option<PathBuf>,
    /// Print the devices and their numbers. With --device, check that this one opens
    #[arg(long, conflicts_with = "shader")]
    list_devices: bool,
    #[command(flatten)]
    driver: DriverArgs,
}

/// The flags that `--vulkan` passes on.
#[derive(Args)]
#[command(next_help_heading = "On a Vulkan driver")]
#[group(id = "driver")]
pub struct DriverArgs {
    /// The device's number, as `spirv-shrink vulkan --list-devices` shows it [default: 0]
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// The size of the picture, and of storage images [default: 256x256]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// How many workgroups of a compute shader to run [default: 1x1x1]
    #[arg(long, value_name = "XxYxZ", value_parser = groups)]
    groups: Option<[u32; 3]>,
    /// The entry point [default: main, else the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Colours agree within this share of their range, and floats within this share of the larger, or
    /// of 1. Integers must be equal [default: 0.01, which is 2 of a colour's 255 steps]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    tolerance: Option<f64>,
    /// Let N pixels or values of each picture or buffer lie outside the tolerance [default: 0]
    #[arg(long, value_name = "N")]
    outliers: Option<usize>,
}

impl DriverArgs {
    /// The flags that were given.
    pub fn words(&self) -> Vec<String> {
        let flags = [
            ("--device", self.device.map(|it| it.to_string())),
            ("--size", self.size.map(|it| it.to_string())),
            (
                "--groups",
                self.groups.map(|[x, y, z]| format!("{x}x{y}x{z}")),
            ),
            ("--entry", self.entry.clone()),
            ("--tolerance", self.tolerance.map(|it| it.to_string())),
            ("--outliers", self.outliers.map(|it| it.to_string())),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten()
            .collect()
    }

    /// Requires that the device opens. Otherwise a search would just find nothing interesting.
    pub fn probe(&self) -> Result<Option<String>, Failure> {
        vulkan::probe(&self.device.unwrap_or(0).to_string()).map_err(|error| Failure::Command {
            error: error.into(),
            status: 1,
        })
    }

    fn setup(&self, facts: FactSequence) -> Setup {
        Setup {
            facts,
            size: self.size.unwrap_or(DEFAULT_SIZE),
            groups: self.groups.unwrap_or([1; 3]),
            entry: self.entry.clone(),
        }
    }

    fn tolerance(&self) -> Tolerance {
        Tolerance {
            share: self.tolerance.unwrap_or(DEFAULT_TOLERANCE),
            outliers: self.outliers.unwrap_or(0),
        }
    }
}

fn groups(text: &str) -> Result<[u32; 3], &'static str> {
    let counts: Option<Vec<u32>> = text
        .split(['x', 'X'])
        .map(|it| it.parse().ok().filter(|&it| it > 0))
        .collect();
    let counts = counts
        .filter(|it| it.len() <= 3)
        .ok_or("expected one to three positive numbers, such as 4 or 8x8")?;
    Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("expected a number from 0 to below 1, such as 0.02")
}

impl From<VulkanError> for Failure {
    fn from(error: VulkanError) -> Failure {
        Failure::Command {
            status: error.status(),
            error: error.into(),
        }
    }
}

pub fn run(args: VulkanArgs, console: &Console, _: &Cancellation) -> Result<(), Failure> {
    let agrees = match &args.shader {
        Some(shader) => run_and_compare(shader, &args, console),
        None => list_devices(args.driver.device).map(|()| true),
    };
    match agrees {
        Ok(true) => Ok(()),
        // As with cmp, this is an answer and no error.
        Ok(false) => std::process::exit(DIFFERENT_STATUS.into()),
        Err(failure) if failure.status() == DIFFERENT_STATUS => Err(Failure::Command {
            error: failure.into(),
            status: BAD_INPUT_STATUS,
        }),
        Err(failure) => Err(failure),
    }
}

fn list_devices(chosen: Option<usize>) -> Result<(), Failure> {
    let loader = Loader::open()?;
    chosen.map(|number| loader.device(number)).transpose()?;
    print(loader.listing()? + "\n")
}

/// Returns whether the results agree.
fn run_and_compare(path: &Path, args: &VulkanArgs, console: &Console) -> Result<bool, Failure> {
    let shaders = || [path].into_iter().chain(args.compare.as_deref());
    let facts = args.facts.clone().or_else(|| {
        shaders()
            .map(|it| it.with_extension("facts"))
            .find(|it| it.exists())
    });
    let outputs = [
        ("--png", &args.png),
        ("--other-png", &args.other_png),
        ("--buffers", &args.buffers),
    ]
    .map(|(flag, file)| (flag, file.as_ref()));
    refuse_to_overwrite(
        shaders().chain(facts.as_deref()),
        outputs.iter().filter_map(|(_, file)| *file),
    )?;
    refuse_shared_file(&outputs)?;
    let mut warnings = vec![];
    let setup = args.driver.setup(
        facts
            .as_ref()
            .map(|it| read_facts(it, &mut warnings))
            .transpose()?
            .unwrap_or_default(),
    );
    let plan = |path: &Path| {
        Ok::<_, Failure>(Job::plan(read_shader(path)?, &setup).map_err(|it| it.in_file(path))?)
    };
    let (job, other_job) = (plan(path)?, args.compare.as_deref().map(plan).transpose()?);
    if let Some(facts) = facts.filter(|_| job.stray_facts > 0) {
        let stray = count(job.stray_facts, "fact");
        warnings.push(format!(
            "{}: ignoring {stray} about uniforms that {} does not have",
            facts.display(),
            path.display()
        ));
    }
    if job.memories.results().next().is_none() {
        if other_job
            .as_ref()
            .is_some_and(|other| other.memories.results().next().is_none())
        {
            return Err(VulkanError::NothingToCompare(path.to_owned()).into());
        }
        warnings.push(format!(
            "{}: it has no output and no storage, so it leaves no results",
            path.display()
        ));
    }
    warnings.iter().for_each(|warning| console.warn(warning));

    let loader = Loader::open()?;
    let device = loader.device(args.driver.device.unwrap_or(0))?;
    // At once, since the driver may not let us live to say it later.
    print(format!("{DEVICE_LABEL}{device}\n"))?;
    let mut expected = None;
    if let Some((other_path, other_job)) = args.compare.as_deref().zip(other_job.as_ref()) {
        let results = run_once(&device, other_job, &setup).map_err(|it| it.in_file(other_path))?;
        expected = Some((other_path, results));
    }
    let results = device.run(&job).map_err(|it| it.in_file(path))?;
    print_lines(results.summary())?;
    if let Some(file) = &args.buffers {
        write_atomically(&[(file, results.buffers_json().as_bytes())])?;
    }
    let Some((other_path, expected)) = expected else {
        return save_picture(&results, None, path, args.png.as_deref()).map(|()| true);
    };
    let tolerance = args.driver.tolerance();
    let differing = results.differing_picture(&expected, tolerance);
    save_picture(&expected, differing, other_path, args.other_png.as_deref())?;
    save_picture(&results, differing, path, args.png.as_deref())?;
    compare(&results, &expected, tolerance)
}

fn save_picture(
    results: &Results,
    name: Option<&str>,
    shader: &Path,
    file: Option<&Path>,
) -> Result<(), Failure> {
    let Some(file) = file else { return Ok(()) };
    let png = results
        .png(name)
        .ok_or_else(|| VulkanError::NoPicture(shader.to_owned()))?;
    Ok(write_atomically(&[(file, &png)])?)
}

fn compare(results: &Results, expected: &Results, tolerance: Tolerance) -> Result<bool, Failure> {
    let differences = results.differences(expected, tolerance);
    let (agrees, Tolerance { share, outliers }) = (differences.is_empty(), tolerance);
    let verdict = if agrees {
        "the results agree"
    } else {
        DIFFERENT
    };
    let details = differences.into_iter().chain([format!(
        "tolerance {share}, with {} allowed",
        count(outliers, "outlier")
    )]);
    print_lines(
        [verdict.to_owned()]
            .into_iter()
            .chain(details.map(|line| format!("  {line}"))),
    )?;
    Ok(agrees)
}

fn print_lines(lines: impl IntoIterator<Item = String>) -> Result<(), Failure> {
    print(
        lines
            .into_iter()
            .map(|line| line + "\n")
            .collect::<String>(),
    )
}
