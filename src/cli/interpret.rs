//! `spirv-shrink interpret`

use std::fmt::Display;
use std::path::PathBuf;

use clap::{Args, ValueHint, value_parser};

use super::console::Console;
use super::workload::{
    Answer, FileArgs, Input, SetupArgs, conclude, failure_in, report_expectations,
};
use super::{Failure, print};
use crate::interpreter::{self, Cost, Domains, NOT_DEFINED_STATUS, Options, Outcome};
use crate::pipeline::{Purpose, Results};
use crate::support::Cancellation;
use crate::test::vulkan::DIFFERENT;

const AFTER_HELP: &str = "\
Each float has the range that Vulkan's precision rules allow. Results differ where their ranges are apart, and with \
--tolerance or --outliers only where they are also further apart than those allow.

Exit status: 0 it is well defined, and any expectations hold; 1 it is well defined, but the results differ or an \
expectation fails; 2 usage or bad input; 3 it uses something that the interpreter does not support; 5 it is not well \
defined.

Examples:
  spirv-shrink interpret shader.spv --size 64x64 --png expected.png
  spirv-shrink interpret variant.spv --compare original.spv
  spirv-shrink interpret case.amber";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct InterpretArgs {
    /// An Amber script, or a fragment, vertex or compute shader
    #[arg(value_name = "SHADER.spv|CASE.amber", value_hint = ValueHint::FilePath)]
    shader: PathBuf,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    setup: SetupArgs,
    /// Take an invocation that runs more instructions than this for one that never ends
    #[arg(long, value_name = "N", default_value_t = Cost::DEFAULT_LIMITS.steps, value_parser = value_parser!(u64).range(1..))]
    step_limit: u64,
    /// Count an operation outside its domain even if its value is never used
    #[arg(long)]
    strict: bool,
}

pub fn run(
    args: InterpretArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let options = Options {
        limits: Cost {
            steps: args.step_limit,
            ..Cost::DEFAULT_LIMITS
        },
        domains: if args.strict {
            Domains::Strict
        } else {
            Domains::WhenUsed
        },
        cancelled: &|| cancellation.is_cancelled(),
        ..Options::default()
    };
    conclude(load_and_run(&args, &options, console))
}

pub fn not_defined(input: &Input, why: impl Display) -> Failure {
    failure_in(
        &input.path,
        format!("it is not well defined: {why}"),
        NOT_DEFINED_STATUS,
    )
}

pub fn interpret(input: &Input, options: &Options) -> Result<Outcome, Failure> {
    interpreter::run(&input.workload, options).map_err(|error| match error.is_not_defined() {
        true => not_defined(input, error),
        false => failure_in(&input.path, &error, error.status()),
    })
}

fn load_and_run(
    args: &InterpretArgs,
    options: &Options,
    console: &Console,
) -> Result<Answer, Failure> {
    let inputs = args
        .files
        .load(&args.shader, &args.setup, Purpose::Run, console)?;
    let main = (&inputs.main, interpret(&inputs.main, options)?);
    let other = inputs
        .other
        .as_ref()
        .map(|it| interpret(it, options).map(|outcome| (it, outcome)))
        .transpose()?;
    let results = Results::new(&main.0.workload, main.1.contents());
    let expected = other
        .as_ref()
        .map(|(input, outcome)| Results::new(&input.workload, outcome.contents()));
    args.files
        .save(&inputs, &results, expected.as_ref(), args.setup.tolerance())?;

    // What is known is worth comparing, even if some is not.
    let mut answer = Answer::Good;
    if let Some(((_, outcome), expected)) = other.as_ref().zip(expected) {
        let is_tolerated = args.setup.has_tolerance()
            && results
                .differences(&expected, args.setup.tolerance())
                .is_empty();
        let mismatches = if is_tolerated {
            vec![]
        } else {
            outcome.compare(&main.1)
        };
        if !mismatches.is_empty() {
            answer = Answer::Bad;
            print(format!(
                "{DIFFERENT}\n{}",
                String::from_iter(mismatches.iter().map(|it| format!("  {it}\n")))
            ))?;
        } else if main.1.doubt().or(outcome.doubt()).is_some() {
            print("the results agree where they are known\n")?;
        } else {
            print("the results agree\n")?;
        }
    }
    for (input, outcome) in [&main].into_iter().chain(&other) {
        if let Some(doubt) = outcome.doubt() {
            return Err(not_defined(input, doubt));
        }
    }
    print("it is well defined\n")?;
    Ok(match report_expectations(main.0, main.1.unmet())? {
        Answer::Good => answer,
        Answer::Bad => Answer::Bad,
    })
}
