//! `spirv-shrink triage`

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint, value_parser};

use super::args::{EFFORT, RESULTS};
use super::console::{Console, count};
use super::shrink::{ReportArgs, check_deep, confirmation, interface};
use super::test_args::TestArgs;
use super::{Failure, print};
use crate::campaign::Settings;
use crate::campaign::triage::{self, INDEX_PAGE, Index, Shard, TriageError};
use crate::engine::{self, EarlierResults};
use crate::reduce::Interface;
use crate::spirv::Reading;
use crate::support::Cancellation;
use crate::test::TestSettings;

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink triage crashes --test 'spirv-cross -V {}' --crash -j 8
  spirv-shrink triage shader-dump --vulkan compile";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct TriageArgs {
    /// Searched, with its subfolders, for recordings, shaders (.spv, .spvasm) and Amber scripts
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Where to put the results. A second run does only what is left
    #[arg(short, long, value_name = "OUT", default_value = "triaged", value_hint = ValueHint::DirPath, help_heading = RESULTS)]
    output: PathBuf,
    /// Do only the Ith of N shares of the cases, I from 1 to N. A last run without it merges them
    #[arg(long, value_name = "I/N", help_heading = EFFORT)]
    shard: Option<Shard>,
    /// Go on to cut down each recording's shader itself, into minimal.spv
    #[arg(long, help_heading = EFFORT)]
    deep: bool,
    /// Keep every entry point, input, output, resource and specialisation constant as it is
    #[arg(long, help_heading = EFFORT)]
    keep_interface: bool,
    /// Do not test each result a second time
    #[arg(long, help_heading = EFFORT)]
    no_confirm: bool,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten)]
    test: TestArgs,
}

/// The flags of the commands that shrink many recordings.
#[derive(Args)]
pub struct BatchArgs {
    /// Run up to N tests at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256), help_heading = EFFORT)]
    jobs: u16,
    /// Stop each shrink after N runs of the test; a second run goes on from there
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = EFFORT)]
    max_tests: Option<u64>,
    /// Replace earlier results in OUT
    #[arg(long, help_heading = RESULTS)]
    force: bool,
    #[command(flatten)]
    report: ReportArgs,
}

impl BatchArgs {
    pub fn settings(&self, test: TestSettings, output: PathBuf) -> Settings {
        Settings {
            test,
            output,
            earlier_results: if self.force {
                EarlierResults::Replace
            } else {
                EarlierResults::Resume
            },
            deep: false,
            interface: Interface::Reduce,
            reading: Reading::Exact,
            engine: engine::Settings {
                jobs: self.jobs.into(),
                max_tests: self.max_tests,
                original: self.report.original(),
                ..engine::Settings::default()
            },
        }
    }
}

impl From<TriageError> for Failure {
    fn from(error: TriageError) -> Failure {
        Failure::Command {
            error: error.into(),
            status: 1,
        }
    }
}

pub fn run(
    args: TriageArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let mut settings = args.batch.settings(args.test.test(console)?, args.output);
    settings.engine.confirmation = confirmation(args.no_confirm);
    settings.deep = args.deep;
    settings.interface = interface(args.keep_interface);
    settings.reading = args.test.reading();
    if args.deep {
        check_deep(&settings.test, console);
    }
    cancellation.catch_signals();
    triage_folder(&args.folder, &settings, args.shard, console, cancellation)
}

/// Triages the cases under `folder`, which may lie in the output directory, and prints the groups.
pub fn triage_folder(
    folder: &Path,
    settings: &Settings,
    shard: Option<Shard>,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    let index = triage::triage(folder, settings, shard, cancellation, console)?;
    print(describe(&index, &settings.output, shard))?;
    if index.failed.len() == index.found {
        Err(TriageError::AllFailed.into())
    } else {
        Ok(())
    }
}

fn describe(index: &Index, output: &Path, shard: Option<Shard>) -> String {
    let mut lines = vec![];
    for alike in index.groups.chunk_by(|a, b| a.signature == b.signature) {
        lines.push(alike[0].signature.clone().unwrap_or("No signature".into()));
        for group in alike {
            let kinds = Vec::from_iter(group.kinds.iter().map(String::as_str)).join(", ");
            let has_recording = group.cases.iter().any(|it| it.recorded > 0);
            let cases = count(group.cases.len(), "case");
            lines.push(match &*kinds {
                "" if !has_recording => format!("  {cases}"),
                "" => format!("  {cases}: no kind but those that enable others"),
                _ => format!("  {cases}: {kinds}"),
            });
            let smallest = &group.cases[0];
            let place = output.join(&smallest.folder);
            lines.push(format!(
                "    {} ({} instructions)",
                place.display(),
                smallest.instructions
            ));
        }
    }
    lines.push(format!(
        "Of {}: {} interesting, in {}; {} not interesting; {} failed.",
        count(
            index.found,
            if index.recordings == index.found {
                "recording"
            } else {
                "case"
            }
        ),
        index
            .groups
            .iter()
            .map(|group| group.cases.len())
            .sum::<usize>(),
        count(index.groups.len(), "group"),
        index.not_interesting.len(),
        index.failed.len(),
    ));
    if !index.unfinished.is_empty() {
        let left = count(index.unfinished.len(), "case");
        let change = if shard.is_some() {
            ", without --shard,"
        } else {
            ""
        };
        lines.push(format!(
            "{left} left to finish. Run the same command again{change} to do so."
        ));
    }
    lines.push(format!(
        "Wrote {}, with triage.json beside it.\n",
        output.join(INDEX_PAGE).display()
    ));
    lines.join("\n")
}
