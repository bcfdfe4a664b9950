//! `spirv-shrink amber`

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::console::{Console, count};
use super::vulkan::DriverArgs;
use super::workload::{FileArgs, failure_in};
use super::{Failure, print};
use crate::amber::Source;
use crate::amber::export::{Expected, Export};
use crate::engine::Observer;
use crate::pipeline::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS, Purpose};
use crate::sys::{refuse_to_overwrite, write_atomically};

const AFTER_HELP: &str = "\
The script is written before the shader runs, so it is there, without EXPECT lines, even if the driver crashes.

Exit status: 0 done; 1 or 2 bad input or usage; 3 there is no driver, or the device or Amber lacks something that the \
shader needs; 4 the driver reported a failure.

Example:
  spirv-shrink amber shader.spv --size 64x64 -o case.amber";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct AmberArgs {
    /// A fragment, vertex or compute shader. With --no-run, a geometry or tessellation shader too
    #[arg(value_name = "SHADER.spv", value_hint = ValueHint::FilePath)]
    shader: PathBuf,
    /// Where to write the script
    #[arg(short, long, value_name = "CASE.amber", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The values of uniforms [default: SHADER.facts, if there is one]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    facts: Option<PathBuf>,
    /// Do not run the shader, and write no EXPECT lines: for a crash, or where there is no driver
    #[arg(long)]
    no_run: bool,
    #[command(flatten)]
    driver: DriverArgs,
}

pub fn run(args: &AmberArgs, console: &Console) -> Result<(), Failure> {
    let (shader, output, driver) = (&args.shader, &args.output, &args.driver);
    if Source::is_script(shader) {
        let error = "it is a script already. To run it, use `spirv-shrink vulkan`";
        return Err(failure_in(shader, error, BAD_INPUT_STATUS));
    }
    let beside = ["facts", "json"].map(|extension| shader.with_extension(extension));
    let inputs = [shader].into_iter().chain(&args.facts).chain(&beside);
    refuse_to_overwrite(inputs.map(PathBuf::as_path), [output])?;

    let files = FileArgs::with_facts(args.facts.clone());
    let purpose = if args.no_run {
        Purpose::Crash
    } else {
        Purpose::Run
    };
    let mut workload = files
        .load(shader, &driver.setup, purpose, console)?
        .main
        .workload;
    driver.set_robustness(&mut workload);

    let export = Export::fit(workload);
    let name = shader.file_name().unwrap_or_default().display();
    let script = |expected| {
        let script = export.script(&format!("{name}, with generated inputs."), expected);
        script.map_err(|error| failure_in(shader, error, CANNOT_RUN_STATUS))
    };
    let mut text = script(Expected::Nothing)?;
    // A pipe would get both versions.
    let is_file = output.metadata().map_or(true, |it| it.is_file());
    if is_file || args.no_run {
        write_atomically(&[(output, text.as_bytes())])?;
    }
    if !args.no_run {
        let contents = driver
            .run(shader, export.workload(), console)
            .inspect_err(|_| {
                if is_file {
                    console.note(&format!(
                        "{} is written, but has no EXPECT lines",
                        output.display()
                    ));
                }
            })?;
        text = script(Expected::Contents(&contents, driver.setup.tolerance()))?;
        write_atomically(&[(output, text.as_bytes())])?;
    }
    let expectations = text.lines().filter(|it| it.starts_with("EXPECT")).count();
    let (lines, expectations) = (
        count(text.lines().count(), "line"),
        count(expectations, "expectation"),
    );
    match is_file {
        true => print(format!(
            "Wrote {}: {lines}, with {expectations}.\n",
            output.display()
        )),
        false => Ok(()),
    }
}
