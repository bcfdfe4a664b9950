//! The main command.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint, value_parser};

use super::args::{EFFORT, RESULTS, RecordingArgs};
use super::console::{Console, count};
use super::test_args::TestArgs;
use super::{Failure, print};
use crate::engine::{
    Confirmation, EarlierResults, MINIMAL_SHADER, OTHER_BUGS, Observer, Original, Output, Settings,
    Status, Summary,
};
use crate::reduce::Interface;
use crate::reducer::{Reducer, Subject};
use crate::support::Cancellation;
use crate::test::reference::Sought;
use crate::test::{ORIGINAL, TestSettings};

/// A longer list of what remains is left to `show`.
const MOST_LISTED: usize = 30;

#[derive(Args)]
pub struct ShrinkArgs {
    #[command(flatten)]
    pub recording: RecordingArgs,
    /// Go on to cut down the shader itself, into minimal.spv. That no longer computes what the
    /// original does. For a wrong result, use it with --vulkan image, --vulkan wrong, --through or --keep-defined
    #[arg(long, help_heading = EFFORT)]
    deep: bool,
    /// With --deep, keep every entry point, input, output, resource and specialisation constant as it is
    #[arg(long, requires = "deep", help_heading = EFFORT)]
    keep_interface: bool,
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub test: TestArgs,
}

#[derive(Args)]
pub struct RunArgs {
    /// Where to put the results
    #[arg(short, long, value_name = "DIR", default_value = "shrunk", value_hint = ValueHint::DirPath, help_heading = RESULTS)]
    pub output: PathBuf,
    /// Run up to N tests at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256), help_heading = EFFORT)]
    jobs: u16,
    /// Stop after N runs of the test, with the best result so far
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = EFFORT)]
    max_tests: Option<u64>,
    /// Go on from the checkpoint in DIR, without repeating finished tests
    #[arg(long, help_heading = RESULTS)]
    resume: bool,
    /// Replace earlier results in DIR
    #[arg(long, conflicts_with = "resume", help_heading = RESULTS)]
    force: bool,
    /// Do not test the result a second time
    #[arg(long, help_heading = EFFORT)]
    no_confirm: bool,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Args)]
pub struct ReportArgs {
    /// Put the unreduced shader and its recording into the report, even after `reduce` or --deep
    #[arg(long, help_heading = RESULTS)]
    attach_original: bool,
}

impl ReportArgs {
    pub fn original(&self) -> Original {
        match self.attach_original {
            true => Original::Attached,
            false => Original::Withheld,
        }
    }
}

impl RunArgs {
    /// Reduces `subject` into the output folder, and writes the report.
    pub fn reduce(
        &self,
        subject: Subject,
        test: &TestSettings,
        console: &Console,
        cancellation: &Cancellation,
    ) -> Result<Summary, Failure> {
        let earlier_results = match (self.resume, self.force) {
            (true, _) => EarlierResults::Resume,
            (_, true) => EarlierResults::Replace,
            _ => EarlierResults::Refuse,
        };
        let settings = Settings {
            jobs: self.jobs.into(),
            max_tests: self.max_tests,
            confirmation: confirmation(self.no_confirm),
            original: self.report.original(),
            output: Some(Output {
                folder: self.output.clone(),
                earlier_results,
            }),
        };
        cancellation.catch_signals();
        let reducer = Reducer::new(subject)
            .settings(settings)
            .cancelled_by(cancellation.clone())
            .observed_by(console);
        let test = &reducer.with_shader_job(test);
        let outcome = reducer.run_test(test)?;
        if let Some(receipt) = reducer.report(&outcome, test) {
            console.end_with(receipt.to_string());
        }
        console.end_progress();
        Ok(outcome.summary)
    }
}

/// What `--no-confirm` asks for.
pub fn confirmation(no_confirm: bool) -> Confirmation {
    match no_confirm {
        true => Confirmation::Skipped,
        false => Confirmation::Required,
    }
}

/// What `--keep-interface` asks for.
pub fn interface(keep_interface: bool) -> Interface {
    match keep_interface {
        true => Interface::Keep,
        false => Interface::Reduce,
    }
}

pub fn run(
    args: ShrinkArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let opened = args.recording.inputs().open()?;
    console.introduce(&opened);
    let test = args.test.test(console)?;
    if args.deep {
        check_deep(&test, console);
    }
    let deep = args.deep.then(|| interface(args.keep_interface));
    let subject = Subject::Recording { opened, deep };
    let summary = args.run.reduce(subject, &test, console, cancellation)?;
    print(describe(&summary, &args.run.output))?;
    warn_of_doubts(&summary, console);
    Ok(())
}

fn describe(summary: &Summary, folder: &Path) -> String {
    let Summary {
        transformations,
        instructions,
        tests,
        seconds,
        ..
    } = summary;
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
            summary
                .remaining
                .iter()
                .map(|it| format!("{:>7}  {}: {}", it.index, it.kind, it.description)),
        );
    }
    if summary.original_is_interesting {
        lines.push("The original shader alone is interesting: the bug needs no transformation, or the test accepts anything.".into());
    }
    if let Some(minimal) = summary.minimal {
        let path = folder.join(MINIMAL_SHADER);
        lines.push(match minimal.instructions {
            size if size < instructions.reduced => {
                format!(
                    "Cut the shader itself down to {size} instructions, in {}.",
                    path.display()
                )
            }
            _ => format!("{} is no smaller than the reduced variant.", path.display()),
        });
    }
    lines.extend(caveats(summary));
    lines.push(format!(
        "Wrote {}, with reduced.pb and summary.json beside it.\n",
        folder.join("reduced.spv").display()
    ));
    lines.join("\n")
}

/// A deep shrink changes what the shader computes, which satisfies any test that compares it with the
/// original. Our own such test turns to the interpreter instead.
pub fn check_deep(test: &TestSettings, console: &Console) {
    if test.command.mentions(ORIGINAL) && test.sought() == Sought::Other {
        console.warn("the test is given the original, but minimal.spv will not compute the same. If the test compares their results, minimal.spv will show no bug");
    }
}

/// What the user should know about the results.
pub fn caveats(summary: &Summary) -> impl Iterator<Item = String> {
    let meaning = summary.minimal.filter(|_| summary.diagnosis.is_none()).map(|_| {
        "minimal.spv is not equivalent to the original: it can show a crash or a compile error, but not a wrong result."
    });
    let emptiness = summary
        .minimal
        .filter(|minimal| minimal.is_empty)
        .map(|_| "It has no code left, so check that the test does not accept anything.");
    let stop = match summary.status {
        Status::TestLimit => Some(
            "Stopped at the --max-tests limit, so this may not be minimal. Add --resume to go on.",
        ),
        Status::Interrupted => {
            Some("Interrupted, so this may not be minimal. Add --resume to go on.")
        }
        _ => None,
    };
    let flags = summary.flags.as_ref().map(|flags| match flags.is_empty() {
        true => "The bug needs none of the flags.".into(),
        false => format!("Flags that remain: {}", flags.join(" ")),
    });
    let rate = summary
        .hit_rate
        .map(|it| format!("The result showed the bug in {it}."));
    let others = Some(summary.other_bugs.len())
        .filter(|&it| it > 0)
        .map(|it| {
            let failures = count(it, "other failure");
            format!("Met {failures} on the way; see {OTHER_BUGS}/ in the output folder.")
        });
    let fixed = [meaning, emptiness, stop].map(|it| it.map(String::from));
    let diagnosis = summary.diagnosis.as_ref().map(ToString::to_string);
    [diagnosis, flags, rate, others]
        .into_iter()
        .chain(fixed)
        .flatten()
}

pub fn warn_of_doubts(summary: &Summary, console: &Console) {
    if summary.tests.refuted > 0 && summary.hit_rate.is_none() {
        console.warn(
            "the test contradicted itself, so the search went back and on from a candidate that held. If it is flaky, \
             the result may not be minimal: add --flaky --resume",
        );
    }
    if summary.tests.skipped > 0 {
        let candidates = count(summary.tests.skipped, "candidate");
        console.warn(&format!("the test could not tell about {candidates}, so a smaller result may exist. --resume asks again"));
    }
    if summary.tests.invalid > 0 {
        let candidates = count(summary.tests.invalid, "interesting candidate");
        console.note(&format!(
            "the validator rejected {candidates}; with --no-validate the result may be smaller"
        ));
    }
    if summary.tests.timed_out > 0 {
        let runs = count(summary.tests.timed_out, "candidate");
        console.warn(&format!("{runs} timed out, which counts as not interesting. If the test was only slow, go on with a longer --timeout"));
    }
}
