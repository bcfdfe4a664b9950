//! spirv-fuzz's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::Failure;
use super::console::{Console, count};
use super::record::{RecordError, USUAL_COUNT, any_seed};
use super::test_args::ValidationArgs;
use crate::engine::{
    self, Confirmation, EarlierResults, EngineError, Observer, Output, Settings, Status,
};
use crate::record::{Options, all_passes, force_red};
use crate::recording::{Inputs, Opened, Recording, read_shader, sequence_to_json};
use crate::reducer::{Reducer, Subject};
use crate::support::Cancellation;
use crate::sys;
use crate::test::{CommandLine, Role, TestSettings, Validator};

pub const NAME: &str = "spirv-fuzz";

#[derive(Args)]
#[command(version, args_override_self = true, group = ArgGroup::new("mode").args(["shrink", "replay", "donors", "force_render_red"]).required(true))]
pub struct DropInArgs {
    /// The original shader. Its facts are read from the file beside it with the extension .facts
    #[arg(value_name = "INPUT.spv")]
    input: PathBuf,
    /// With --shrink, the test and its arguments. The candidate's path comes last
    #[arg(value_name = "TEST", conflicts_with_all = ["replay", "donors", "force_render_red"])]
    test: Vec<OsString>,
    /// Where to write the result, with OUT.transformations and OUT.transformations_json beside it
    #[arg(short, value_name = "OUT.spv")]
    output: PathBuf,
    /// Shrink this sequence
    #[arg(long, value_name = "SEQ", requires = "test")]
    shrink: Option<PathBuf>,
    /// Replay this sequence
    #[arg(long, value_name = "SEQ")]
    replay: Option<PathBuf>,
    /// Write only OUT.spv: the fragment shader, drawing red, with its code behind a guard that is false
    #[arg(long, conflicts_with = "replay_validation")]
    force_render_red: bool,
    /// Replay only the first N transformations, or all but the last -N; 0 means all
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        allow_negative_numbers = true
    )]
    replay_range: i64,
    /// Validate the variant too, and not only the original
    #[arg(long)]
    replay_validation: bool,
    /// Stop after N runs of the test beyond the first [default: no limit]
    #[arg(long, value_name = "N")]
    shrinker_step_limit: Option<u32>,
    /// End a run of the test after this long [default: ten times the first run, plus 2 s]
    #[arg(long, value_name = "SECS", value_parser = super::test_args::seconds)]
    timeout: Option<std::time::Duration>,
    /// Write candidates to PREFIX0001.spv and so on
    #[arg(long, value_name = "PREFIX", default_value = "temp_")]
    shrinker_temp_file_prefix: OsString,
    /// Record a new sequence, with functions from the shaders that this file lists, one on each line
    #[arg(long, value_name = "FILE")]
    donors: Option<PathBuf>,
    /// The seed to record with [default: a random one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Record with every pass, and not a subset that the seed picks
    #[arg(long)]
    enable_all_passes: bool,
    /// Validate the recorded variant too, and not only the original
    #[arg(long)]
    fuzzer_pass_validation: bool,
    /// Accepted and ignored: passes are always chosen at random
    #[arg(long, value_name = "NAME", value_parser = ["looped", "random", "simple"])]
    repeated_pass_strategy: Option<String>,
    /// The rules that variants keep to
    #[arg(long, value_name = "NAME", value_parser = ["spir-v"])]
    fuzzing_target: Option<String>,
    #[command(flatten)]
    validation: ValidationArgs,
}

pub fn run(
    args: DropInArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let donors = args.donors.as_deref().map(read_donor_list).transpose();
    // The shader goes last, because callers take its existence for success.
    let outputs = [
        args.output.with_extension("transformations"),
        args.output.with_extension("transformations_json"),
        args.output.clone(),
    ];
    clear_output(&args, donors.iter().flatten().flatten(), &outputs)?;
    let donors = donors?.unwrap_or_default();
    let opened = match args.shrink.as_ref().or(args.replay.as_ref()) {
        Some(sequence) => {
            let opened = Inputs {
                sequence,
                shader: Some(&args.input),
                facts: None,
            }
            .open()?;
            console.introduce(&opened);
            opened
        }
        None => super::record::open(&args.input, None, console)?,
    };
    // As in spirv-fuzz, only the original has to be valid unless more is asked for.
    let mut validator = args.validation.validator(console)?;
    if let Some(validator) =
        validator.take_if(|_| !args.replay_validation && !args.fuzzer_pass_validation)
    {
        engine::validate_original(&validator, &opened, &|| cancellation.is_cancelled())?;
    }
    if args.force_render_red {
        let red = force_red(&opened.recording).map_err(|error| Failure::Command {
            error: format!("{}: it cannot be made to draw red: {error}. Name a fragment shader with one vec4 output", args.input.display()).into(),
            status: 1,
        })?;
        return Ok(sys::write_atomically(&[(
            &args.output,
            &red.to_bytes()[..],
        )])?);
    }
    let result = if args.shrink.is_some() {
        run_shrink(args, &opened, validator, console, cancellation)?
    } else if args.donors.is_some() {
        let donors: Vec<_> = donors
            .iter()
            .map(|path| read_shader(path))
            .collect::<Result<_, _>>()?;
        let passes = args
            .enable_all_passes
            .then(|| all_passes().collect::<Vec<_>>());
        let seed = args.seed.unwrap_or_else(any_seed);
        console.note(&format!("recording with --seed={seed}"));
        let options = Options {
            seed,
            count: USUAL_COUNT as usize,
            donors: &donors,
            passes: passes.as_deref(),
        };
        Some(super::record::record(
            &opened,
            &options,
            validator.as_ref(),
            console,
            cancellation,
        )?)
    } else {
        let range = Some(args.replay_range).filter(|&range| range != 0);
        Some(super::replay::replay(&opened, range, validator.as_ref(), console)?.to_recording())
    };
    if let Some(result) = result {
        let contents = [
            result.to_sequence(),
            sequence_to_json(&result.steps).into_bytes(),
            result.replay(),
        ];
        sys::write_atomically(
            &outputs
                .iter()
                .zip(contents.iter().map(Vec::as_slice))
                .collect::<Vec<_>>(),
        )?;
        engine::discard(&progress_folder(&outputs[2]));
        console.note(&format!(
            "wrote {}, with {}",
            outputs[2].display(),
            count(result.len(), "transformation")
        ));
    }
    Ok(())
}

/// Removes earlier outputs, which a caller would take for this run's if that failed.
fn clear_output<'a>(
    args: &'a DropInArgs,
    donors: impl Iterator<Item = &'a PathBuf>,
    outputs: &[PathBuf; 3],
) -> Result<(), sys::OutputError> {
    let facts = args.input.with_extension("facts");
    let lists = [&args.shrink, &args.replay, &args.donors]
        .into_iter()
        .flatten();
    let mut inputs = Vec::from_iter(donors.chain(lists).map(PathBuf::as_path));
    inputs.extend([&*args.input, &facts]);
    inputs.extend(args.test.iter().map(Path::new));
    sys::refuse_to_overwrite(inputs, outputs)?;
    // A device such as /dev/null stays, and so does a link, which is written through.
    let is_file = |path: &&PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_file());
    let written = &outputs[if args.force_render_red { 2 } else { 0 }..];
    (written.iter().rev().filter(is_file))
        .try_for_each(|path| std::fs::remove_file(path).map_err(sys::OutputError::writing(path)))
}

/// As in spirv-fuzz, the paths are relative to the working directory.
fn read_donor_list(path: &Path) -> Result<Vec<PathBuf>, RecordError> {
    let list = std::fs::read(path).map_err(|error| RecordError::DonorList {
        path: path.into(),
        error,
    })?;
    let (list, ..) = encoding_rs::UTF_8.decode(&list);
    Ok(list
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(PathBuf::from)
        .collect())
}

/// Kept until the result is written, so that the same command goes on after an interruption.
fn progress_folder(output: &Path) -> PathBuf {
    output.with_extension("shrinking")
}

/// `None` if it was interrupted.
fn run_shrink(
    args: DropInArgs,
    opened: &Opened,
    validator: Option<Validator>,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<Option<Recording>, Failure> {
    // spirv-fuzz hands its words to a shell, so callers may pass a whole command line as one.
    let command = match &args.test[..] {
        [whole] => CommandLine::parse(Role::Test, whole)?,
        _ => CommandLine::new(Role::Test, args.test)?,
    };
    let test = TestSettings {
        timeout: args.timeout,
        candidate_prefix: Some(args.shrinker_temp_file_prefix.into()),
        validator,
        ..TestSettings::new(command)
    };
    let folder = progress_folder(&args.output);
    let shrink = |earlier_results| {
        let settings = Settings {
            jobs: 1,
            max_tests: args.shrinker_step_limit.map(|limit| u64::from(limit) + 1),
            confirmation: Confirmation::Skipped,
            output: Some(Output {
                folder: folder.clone(),
                earlier_results,
            }),
            ..Settings::default()
        };
        let opened = opened.clone();
        Reducer::new(Subject::Recording { opened, deep: None })
            .settings(settings)
            .cancelled_by(cancellation.clone())
            .observed_by(console)
            .run_test(&test)
    };
    cancellation.catch_signals();
    let outcome = match shrink(EarlierResults::Resume) {
        Err(EngineError::CannotResume { .. }) => shrink(EarlierResults::Replace)?,
        outcome => outcome?,
    };
    console.end_progress();
    match outcome.summary.status {
        Status::Interrupted => {
            console.note(&format!(
                "interrupted; the best result so far is in {}, and the same command goes on from it",
                folder.display()
            ));
            return Ok(None);
        }
        Status::TestLimit => {
            console.warn("the step limit was reached, so the result may not be minimal")
        }
        _ if outcome.summary.original_is_interesting => {
            console.note("the original shader alone is interesting")
        }
        _ => {}
    }
    super::shrink::warn_of_doubts(&outcome.summary, console);
    Ok(outcome.shaders.map(|it| it.reduced.to_recording()))
}
