//! `spirv-shrink reduce`

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::args::EFFORT;
use super::console::{Console, count};
use super::shrink::{RunArgs, caveats, check_deep, interface, warn_of_doubts};
use super::test_args::TestArgs;
use super::{Failure, print};
use crate::amber::Source;
use crate::engine::{MINIMAL_SCRIPT, MINIMAL_SHADER, Observer, Summary};
use crate::recording::Opened;
use crate::reducer::Subject;
use crate::support::Cancellation;
use crate::test::reference::Sought;

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink reduce shader.spv --test 'spirv-cross -V {}' --crash
  spirv-shrink reduce shader.spv --test 'spirv-opt {flags} {} -o /dev/null' --flags=-O --crash
  spirv-shrink reduce shader.spv --vulkan wrong
  spirv-shrink reduce case.amber --vulkan crash";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct ReduceArgs {
    /// A shader that shows a bug, binary or assembly, or an Amber script
    #[arg(value_name = "SHADER|CASE.amber", value_hint = ValueHint::FilePath)]
    shader: PathBuf,
    /// The values of its uniforms, for --vulkan, --through, --keep-defined and {facts} [default: SHADER's name with .facts]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    facts: Option<PathBuf>,
    /// Keep every entry point, input, output, resource and specialisation constant as it is
    #[arg(long, help_heading = EFFORT)]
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
    if Source::is_script(&args.shader) {
        return reduce_script(args, console, cancellation);
    }
    let opened = Opened::shader_alone(&args.shader, args.facts.as_deref(), args.test.reading())?;
    opened
        .warnings
        .iter()
        .for_each(|warning| console.warn(warning));
    let test = args.test.test(console)?;
    if test.sought() == Sought::Difference {
        return Err(Failure::Usage(
            "`reduce` changes what the shader draws, so every candidate would pass --vulkan image. Pass --vulkan wrong, \
             which compares the driver's results with the interpreter's".into(),
        ));
    }
    check_deep(&test, console);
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

fn reduce_script(
    args: ReduceArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let usage = |message: &str| Err(Failure::Usage(message.into()));
    let source = Source::read(&args.shader)?;
    let test = args.test.test(console)?;
    if args.facts.is_some() || test.pipeline.is_some() {
        return usage(
            "a script has its own pipeline and values, so it takes neither --facts nor --pipeline",
        );
    }
    if test.sought() == Sought::Difference {
        return usage(
            "reducing a script changes what it draws, so every candidate would pass --vulkan image. Pass --vulkan \
             wrong, or shrink a recording in it with --pipeline",
        );
    }
    if test.sought() == Sought::WrongTool {
        return usage(
            "--through gives a tool one SPIR-V shader. To run that in this script, pass the shader and --pipeline",
        );
    }
    let test = test.for_script(&args.shader);
    let interface = interface(args.keep_interface);
    let subject = Subject::Script { source, interface };
    let summary = args.run.reduce(subject, &test, console, cancellation)?;

    let mut lines = vec![];
    if let Some(script) = summary.script {
        lines.push(format!(
            "Reduced {} to {}, and {} to {}, in {} and {:.1} s.",
            count(script.original_lines, "line"),
            script.lines,
            count(summary.instructions.original, "instruction"),
            summary.instructions.reduced,
            count(summary.tests.runs, "test run"),
            summary.seconds,
        ));
        let empty = "It has no command left, so check that the test does not accept anything.";
        lines.extend(script.is_empty.then(|| empty.into()));
    }
    lines.extend(caveats(&summary));
    let path = args.run.output.join(MINIMAL_SCRIPT);
    lines.push(format!(
        "Wrote {}, with summary.json beside it.\n",
        path.display()
    ));
    print(lines.join("\n"))?;
    warn_of_doubts(&summary, console);
    Ok(())
}
