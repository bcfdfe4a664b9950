//! The main command.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint, value_parser};

use super::args::RecordingArgs;
use super::console::{Console, count};
use super::test_args::TestArgs;
use super::{Failure, catch_signals, print};
use crate::judge::Test;
use crate::shrink::{self, EarlierResults, Interrupt, Observer, Settings, Status, Summary};

/// A longer list of what remains is left to `show`.
const MOST_LISTED: usize = 30;

#[derive(Args)]
pub struct ShrinkArgs {
    #[command(flatten)]
    pub recording: RecordingArgs,
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub test: TestArgs,
}

#[derive(Args)]
pub struct RunArgs {
    /// Where to put the results
    #[arg(short, long, value_name = "DIR", default_value = "shrunk", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// Run up to N tests at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Stop after N runs of the test, with the best result so far
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_tests: Option<u64>,
    /// Go on from the checkpoint in DIR, without repeating finished tests
    #[arg(long)]
    resume: bool,
    /// Replace earlier results in DIR
    #[arg(long, conflicts_with = "resume")]
    force: bool,
    /// Do not test the result a second time
    #[arg(long)]
    no_confirm: bool,
}

impl RunArgs {
    pub fn settings(self, test: Test) -> Settings {
        let earlier_results = match (self.resume, self.force) {
            (true, _) => EarlierResults::Resume,
            (_, true) => EarlierResults::Replace,
            _ => EarlierResults::Refuse,
        };
        Settings {
            test,
            output: self.output,
            earlier_results,
            jobs: self.jobs.into(),
            max_tests: self.max_tests,
            confirm: !self.no_confirm,
        }
    }
}

pub fn run(args: ShrinkArgs, console: &Console, interrupt: &Interrupt) -> Result<(), Failure> {
    let opened = args.recording.inputs().open()?;
    console.introduce(&opened);
    let settings = args.run.settings(args.test.test(console)?);
    catch_signals(interrupt);
    let summary = shrink::shrink(&opened, &settings, interrupt, console)?.summary;
    console.end_progress();
    print(describe(&summary, &settings.output))?;
    warn_of_doubts(&summary, console);
    Ok(())
}

fn describe(summary: &Summary, folder: &Path) -> String {
    let Summary { transformations, instructions, tests, seconds, .. } = summary;
    let mut lines = vec![format!(
        "Shrunk {} to {}, and {} instructions to {} (the original has {}), in {} and {seconds:.1} s.",
        count(transformations.recorded, "transformation"),
        transformations.remaining,
        instructions.variant,
        instructions.reduced,
        instructions.original,
        count(tests.runs, "test run"),
    )];
    if summary.remaining.len() <= MOST_LISTED {
        lines.extend(
            summary.remaining.iter().map(|it| format!("{:>7}  {}: {}", it.index, it.kind, it.description)),
        );
    }
    if summary.original_is_interesting {
        lines.push("The original shader alone is interesting: the bug needs no transformation, or the test accepts anything.".into());
    }
    match summary.status {
        Status::TestLimit => lines.push(
            "Stopped at the --max-tests limit, so this may not be minimal. Add --resume to go on.".into(),
        ),
        Status::Interrupted => {
            lines.push("Interrupted, so this may not be minimal. Add --resume to go on.".into())
        }
        _ => {}
    }
    lines.push(format!(
        "Wrote {}, with reduced.pb and summary.json beside it.\n",
        folder.join("reduced.spv").display()
    ));
    lines.join("\n")
}

pub fn warn_of_doubts(summary: &Summary, console: &Console) {
    if summary.confirmed == Some(false) {
        console.warn(
            "the test is flaky: it found the result interesting once, but not a second time, so the result may be neither \
             reliable nor minimal. Shrink again with --repeat 3 or more, and --force",
        );
    }
    if summary.tests.timed_out > 0 {
        let runs = count(summary.tests.timed_out, "candidate");
        console.warn(&format!("{runs} timed out, which counts as not interesting. If the test was only slow, pass a longer --timeout with --resume"));
    }
}
