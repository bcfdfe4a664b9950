//! `spirv-shrink reduce`

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::console::{Console, count};
use super::shrink::{RunArgs, caveats, check_deep, interface, warn_of_doubts};
use super::test_args::TestArgs;
use super::{Failure, print};
use crate::engine::{MINIMAL_SHADER, Observer, Summary};
use crate::recording::Opened;
use crate::reducer::Subject;
use crate::support::Cancellation;

#[derive(Args)]
pub struct ReduceArgs {
    /// A shader that crashes something or fails to compile, binary or assembly
    #[arg(value_hint = ValueHint::FilePath)]
    shader: PathBuf,
    /// The values of its uniforms, for --vulkan and {facts} [default: SHADER's name with .facts]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    facts: Option<PathBuf>,
    /// Keep every entry point, input, output, resource and specialisation constant as it is
    #[arg(long)]
    keep_interface: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    test: TestArgs,
}

pub fn run(
    args: ReduceArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let opened = Opened::shader_alone(&args.shader, args.facts.as_deref(), args.test.reading())?;
    opened
        .warnings
        .iter()
        .for_each(|warning| console.warn(warning));
    let test = args.test.test(console)?;
    check_deep(&test, console)?;
    let interface = interface(args.keep_interface);
    let subject = Subject::Module { opened, interface };
    let summary = args.run.reduce(subject, &test, console, cancellation)?;

    let Summary {
        instructions,
        tests,
        seconds,
        ..
    } = &summary;
    let mut lines = vec![format!(
        "Reduced {} instructions to {} in {} and {seconds:.1} s.",
        instructions.original,
        summary
            .minimal
            .as_ref()
            .map_or(instructions.original, |minimal| minimal.instructions),
        count(tests.runs, "test run"),
    )];
    lines.extend(caveats(&summary));
    lines.push(format!(
        "Wrote {}, with summary.json beside it.\n",
        args.run.output.join(MINIMAL_SHADER).display()
    ));
    print(lines.join("\n"))?;
    warn_of_doubts(&summary, console);
    Ok(())
}
