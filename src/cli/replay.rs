//! `spirv-shrink replay`

use std::path::PathBuf;

use clap::Args;

use super::Failure;
use super::args::RecordingArgs;
use super::console::{Console, count};
use super::outputs::refuse_shared_file;
use super::test_args::ValidationArgs;
use crate::engine::{Observer, validate};
use crate::recording::Opened;
use crate::replay::Variant;
use crate::sys::{refuse_to_overwrite, write_atomically};
use crate::test::Validator;

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink replay seq.pb -o variant.spv
  spirv-shrink replay variant.transformations --shader original.spv --range=10 -o early.spv";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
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

pub fn run(args: &ReplayArgs, console: &Console) -> Result<(), Failure> {
    let opened = args.recording.inputs().open()?;
    console.introduce(&opened);
    refuse_to_overwrite(
        opened.paths(),
        [&args.output].into_iter().chain(&args.applied),
    )?;
    refuse_shared_file(&[
        ("-o", Some(&args.output)),
        ("--applied", args.applied.as_ref()),
    ])?;
    let variant = replay(
        &opened,
        args.range,
        args.validation.validator(console)?.as_ref(),
        console,
    )?;

    let (shader, bundle) = (variant.binary(), variant.to_recording().to_bundle());
    let files = args
        .applied
        .iter()
        .map(|path| (path, &bundle[..]))
        .chain([(&args.output, &shader[..])]);
    write_atomically(&files.collect::<Vec<_>>())?;
    console.note(&format!(
        "applied {}; wrote {}",
        count(variant.steps().len(), "transformation"),
        args.output.display()
    ));
    Ok(())
}

/// Replays the first `range` transformations, or all but the last `-range`.
pub fn replay(
    opened: &Opened,
    range: Option<i64>,
    validator: Option<&Validator>,
    console: &Console,
) -> Result<Variant, Failure> {
    let total = opened.recording.len();
    let length = |range: i64| usize::try_from(range.unsigned_abs()).unwrap_or(usize::MAX);
    let wanted = range.map_or(total, |range| {
        if range < 0 {
            total.saturating_sub(length(range))
        } else {
            length(range)
        }
    });
    let (variant, fit) = Variant::replay(&opened.recording, wanted);
    fit.facts_warning(opened)
        .iter()
        .chain(&fit.skip_warning(opened))
        .for_each(|warning| console.warn(warning));
    if let Some(validator) = validator {
        validate(validator, opened, &variant, &|| false)?;
    }
    Ok(variant)
}
