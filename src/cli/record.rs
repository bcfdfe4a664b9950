//! `spirv-shrink record`

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, value_parser};

use super::Failure;
use super::console::{Console, count};
use super::outputs::refuse_shared_file;
use super::test_args::ValidationArgs;
use crate::engine::{
    Interrupt, Observer, refuse_to_overwrite, validate_original, write_atomically,
};
use crate::record::{self, Options, Pass};
use crate::recording::{InputError, Opened, Recording, read_shader};
use crate::replay::Variant;
use crate::spirv::Module;
use crate::test::{Scratch, Validator};

pub const USUAL_COUNT: u32 = 500;

#[derive(Args)]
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
    recipe: RecipeArgs,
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
        "{}: the validator rejects the variant of seed {seed}, which is a bug in spirv-shrink. Please report it \
         with the shader, and use another seed meanwhile. The validator says:\n{complaint}",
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

pub fn run(args: RecordArgs, console: &Console, interrupt: &Interrupt) -> Result<(), Failure> {
    let start = open(&args.shader, args.facts.as_deref(), console)?;
    let donors = args.recipe.donors(std::slice::from_ref(&start))?;
    let inputs = start
        .paths()
        .chain(args.recipe.donors.iter().map(PathBuf::as_path));
    refuse_to_overwrite(inputs, [&args.output].into_iter().chain(&args.variant))?;
    refuse_shared_file(&[
        ("-o", Some(&args.output)),
        ("--variant", args.variant.as_ref()),
    ])?;

    let (seed, passes) = (args.seed.unwrap_or_else(any_seed), args.recipe.passes());
    let recipe = Options {
        seed,
        count: args.recipe.count as usize,
        donors: &donors,
        passes: passes.as_deref(),
    };
    let recording = record(
        &start,
        &recipe,
        args.validation.validator(console)?.as_ref(),
        console,
        interrupt,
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
    let opened = Opened::shader_alone(shader, facts)?;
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

/// Records, validating the shader before and the variant after.
pub fn record(
    start: &Opened,
    recipe: &Options,
    validator: Option<&Validator>,
    console: &Console,
    interrupt: &Interrupt,
) -> Result<Recording, Failure> {
    let scratch = Scratch::new(false)?;
    if let Some(validator) = validator {
        validate_original(validator, start, &scratch, interrupt)?;
    }
    let recording = record::record(&start.recording, recipe);
    if recording.is_empty() {
        return Err(RecordError::NothingToDo(start.shader.clone()).into());
    }
    if recording.len() < recipe.count {
        console.warn(&format!(
            "the passes found nothing more to do after {}",
            count(recording.len(), "transformation")
        ));
    }
    let has_kind_of = |pass: &&Pass| recording.steps.iter().any(|step| step.name() == pass.name);
    if recipe
        .passes
        .is_some_and(|passes| !passes.iter().any(has_kind_of))
    {
        console.warn(
            "the recording only prepares for the passes named, and has none of their kinds. Raise --count",
        );
    }
    if let Some(validator) = validator
        && let Some(Err(complaint)) = validator.check(&recording.replay(), &scratch, &|| false)?
    {
        return Err(RecordError::InvalidVariant {
            shader: start.shader.clone(),
            seed: recipe.seed,
            complaint,
        }
        .into());
    }
    Ok(recording)
}
