//! `spirv-shrink record`

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::builder::PossibleValuesParser;
use clap::{Args, value_parser};

use super::Failure;
use super::console::{Console, count};
use super::outputs::refuse_shared_file;
use super::test_args::ValidationArgs;
use crate::engine::{EngineError, Observer, validate_original};
use crate::record::{self, Dropped, Options, Pass, Supervisor};
use crate::recording::{InputError, Opened, Recording, read_shader};
use crate::replay::Variant;
use crate::spirv::{Module, Reading};
use crate::support::Cancellation;
use crate::sys::{refuse_to_overwrite, write_atomically};
use crate::test::{Check, Validator};

pub const USUAL_COUNT: u32 = 500;
/// How often a long recording shows its progress.
const HEARTBEAT: Duration = Duration::from_secs(5);

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink record shader.spv --seed 7 -o seq.pb";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct RecordArgs {
    /// The shader to transform
    #[arg(value_name = "SHADER.spv")]
    shader: PathBuf,
    /// Where to write the recording, as a bundle that holds the shader and its facts too
    #[arg(short, long, value_name = "SEQ.pb")]
    output: PathBuf,
    /// Also write the transformed shader
    #[arg(long, value_name = "OUT.spv")]
    variant: Option<PathBuf>,
    /// The same seed gives the same recording on every machine [default: a random one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Facts about the shader [default: its path with the extension .facts]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    #[command(flatten)]
    options: RecipeArgs,
    #[command(flatten)]
    validation: ValidationArgs,
}

#[derive(Args)]
pub struct RecipeArgs {
    /// How many transformations a recording has
    #[arg(long, value_name = "N", default_value_t = USUAL_COUNT, value_parser = value_parser!(u32).range(1..))]
    pub count: u32,
    /// A shader to copy functions from; may be repeated [default: the shaders being transformed]
    #[arg(long = "donor", value_name = "FILE")]
    pub donors: Vec<PathBuf>,
    /// Use only these passes, separated by commas: kinds of transformation such as add_dead_block,
    /// families such as synonyms, or all [default: a subset that the seed picks]
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(record::pass_names()))]
    passes: Vec<String>,
}

impl RecipeArgs {
    pub fn passes(&self) -> Option<Vec<&'static Pass>> {
        (!self.passes.is_empty()).then(|| record::passes_named(&self.passes))
    }

    /// The donors that were named, or else the shaders themselves.
    pub fn donors(&self, shaders: &[Opened]) -> Result<Vec<Module>, InputError> {
        if self.donors.is_empty() {
            return Ok(shaders
                .iter()
                .map(|shader| shader.recording.module())
                .collect());
        }
        self.donors.iter().map(|path| read_shader(path)).collect()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(
        "{}: no pass found anything to transform. Check that the shader is valid and has a function, or name \
         more passes with --passes",
        .0.display()
    )]
    NothingToDo(PathBuf),
    #[error(
        "{}: the validator rejects every change to the shader with seed {seed}. Check the validator's command and \
         flags. It says:\n{complaint}",
        shader.display()
    )]
    InvalidVariant {
        shader: PathBuf,
        seed: u64,
        complaint: String,
    },
    #[error("{}: cannot read the list of donors: {error}. It is a text file with a shader's path on each line", path.display())]
    DonorList {
        path: PathBuf,
        error: std::io::Error,
    },
}

impl From<RecordError> for Failure {
    fn from(error: RecordError) -> Failure {
        Failure::Command {
            error: Box::new(error),
            status: 1,
        }
    }
}

pub fn run(
    args: RecordArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let start = open(&args.shader, args.facts.as_deref(), console)?;
    let donors = args.options.donors(std::slice::from_ref(&start))?;
    let inputs = start
        .paths()
        .chain(args.options.donors.iter().map(PathBuf::as_path));
    refuse_to_overwrite(inputs, [&args.output].into_iter().chain(&args.variant))?;
    refuse_shared_file(&[
        ("-o", Some(&args.output)),
        ("--variant", args.variant.as_ref()),
    ])?;

    let (seed, passes) = (args.seed.unwrap_or_else(any_seed), args.options.passes());
    let options = Options {
        seed,
        count: args.options.count as usize,
        donors: &donors,
        passes: passes.as_deref(),
    };
    let recording = record(
        &start,
        &options,
        args.validation.validator(console)?.as_ref(),
        console,
        cancellation,
    )?;
    let (bundle, variant) = (recording.to_bundle(), recording.replay());
    let files = args
        .variant
        .iter()
        .map(|path| (path, &variant[..]))
        .chain([(&args.output, &bundle[..])]);
    write_atomically(&files.collect::<Vec<_>>())?;
    let length = count(recording.len(), "transformation");
    console.note(&format!(
        "recorded {length} with --seed {seed}; wrote {}",
        args.output.display()
    ));
    Ok(())
}

/// A shader with its facts, as a recording of no transformations.
pub fn open(shader: &Path, facts: Option<&Path>, console: &Console) -> Result<Opened, InputError> {
    let opened = Opened::shader_alone(shader, facts, Reading::SpirvFuzz)?;
    let (_, fit) = Variant::replay(&opened.recording, 0);
    opened
        .warnings
        .iter()
        .chain(&fit.facts_warning(&opened))
        .for_each(|warning| console.warn(warning));
    Ok(opened)
}

/// Short enough to type again, and to pass to spirv-fuzz's command line.
pub fn any_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

/// Records, validating the shader before and leaving out the steps that make it invalid.
pub fn record(
    start: &Opened,
    options: &Options,
    validator: Option<&Validator>,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<Recording, Failure> {
    if let Some(validator) = validator {
        validate_original(validator, start, &|| cancellation.is_cancelled())?;
    }
    let mut watch = Watch {
        validator,
        cancellation,
        console,
        spoke: Instant::now(),
        count: options.count,
    };
    let (recording, dropped) = record::record_supervised(&start.recording, options, &mut watch)?;
    if let Some(Dropped { kind, complaint }) = dropped.first() {
        if recording.replay() == start.recording.original() {
            return Err(RecordError::InvalidVariant {
                shader: start.shader.clone(),
                seed: options.seed,
                complaint: complaint.clone(),
            }
            .into());
        }
        console.warn(&format!(
            "left out {} that the validator rejects. The first, {kind}: {}",
            count(dropped.len(), "transformation"),
            complaint.lines().next().unwrap_or_default()
        ));
    }
    if recording.is_empty() {
        return Err(RecordError::NothingToDo(start.shader.clone()).into());
    }
    if recording.len() < options.count {
        console.warn(&format!(
            "the passes found nothing more to do after {}",
            count(recording.len(), "transformation")
        ));
    }
    let has_kind_of = |pass: &&Pass| recording.steps.iter().any(|step| step.name() == pass.name);
    if options
        .passes
        .is_some_and(|passes| !passes.iter().any(has_kind_of))
    {
        console.warn(
            "the recording only prepares for the passes named, and has none of their kinds. Raise --count",
        );
    }
    Ok(recording)
}

/// Validates variants, obeys Ctrl-C, and says how far a long recording has come.
struct Watch<'a> {
    validator: Option<&'a Validator>,
    cancellation: &'a Cancellation,
    console: &'a Console,
    spoke: Instant,
    count: usize,
}

impl Supervisor for Watch<'_> {
    type Stop = Failure;

    fn proceed(&mut self, recorded: usize) -> Result<(), Failure> {
        if self.cancellation.is_cancelled() {
            return Err(EngineError::Cancelled.into());
        }
        if self.spoke.elapsed() > HEARTBEAT {
            self.console
                .note(&format!("recorded {recorded} of {} so far", self.count));
            self.spoke = Instant::now();
        }
        Ok(())
    }

    fn complaint(&mut self, variant: &[u8]) -> Result<Option<String>, Failure> {
        let Some(validator) = self.validator else {
            return Ok(None);
        };
        match validator.validate(variant, &|| self.cancellation.is_cancelled())? {
            None => Err(EngineError::Cancelled.into()),
            Some(Check::Passed) => Ok(None),
            Some(Check::Rejected { complaint }) => Ok(Some(complaint)),
        }
    }
}
