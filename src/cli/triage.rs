//! `spirv-shrink triage`

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint, value_parser};

use super::console::{Console, count};
use super::shrink::check_deep;
use super::test_args::TestArgs;
use super::{Failure, catch_signals, print};
use crate::shrink::{Deep, EarlierResults, Interrupt, Settings};
use crate::triage::{self, INDEX_PAGE, Index, Shard, TriageError};

#[derive(Args)]
pub struct TriageArgs {
    /// Searched, with its subfolders, for bundles and for sequences beside their shaders
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Where to put the results. A second run does only what is left
    #[arg(short, long, value_name = "OUT", default_value = "triaged", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// Run up to N tests at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Do only the Ith of N shares of the cases, I from 1 to N. A last run without it merges them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Go on to cut down each shader itself, into minimal.spv. For crashes and compile errors only
    #[arg(long)]
    deep: bool,
    /// With --deep, keep every entry point, input, output, resource and specialisation constant as it is
    #[arg(long, requires = "deep")]
    keep_interface: bool,
    /// Stop each case after N runs of the test; a second run goes on from there
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_tests: Option<u64>,
    /// Replace earlier results in OUT
    #[arg(long)]
    force: bool,
    /// Do not test each result a second time
    #[arg(long)]
    no_confirm: bool,
    #[command(flatten)]
    test: TestArgs,
}

pub fn run(args: TriageArgs, console: &Console, interrupt: &Interrupt) -> Result<(), Failure> {
    let settings = Settings {
        test: args.test.test(console)?,
        output: args.output,
        earlier_results: if args.force { EarlierResults::Replace } else { EarlierResults::Resume },
        jobs: args.jobs.into(),
        max_tests: args.max_tests,
        confirm: !args.no_confirm,
        deep: args.deep.then_some(Deep { keep_interface: args.keep_interface }),
    };
    check_deep(&settings, console)?;
    catch_signals(interrupt);
    triage_folder(&args.folder, &settings, args.shard, console, interrupt)
}

/// Triages the recordings under `folder`, which may lie in the output directory, and prints the groups.
pub fn triage_folder(
    folder: &Path,
    settings: &Settings,
    shard: Option<Shard>,
    console: &Console,
    interrupt: &Interrupt,
) -> Result<(), Failure> {
    let failure = |error: TriageError| Failure::Command { error: error.into(), status: 1 };
    let index = triage::triage(folder, settings, shard, interrupt, console).map_err(failure)?;
    print(describe(&index, &settings.output))?;
    if index.failed.len() == index.found { Err(failure(TriageError::AllFailed)) } else { Ok(()) }
}

fn describe(index: &Index, output: &Path) -> String {
    let mut lines = vec![];
    for alike in index.groups.chunk_by(|a, b| a.signature == b.signature) {
        lines.push(alike[0].signature.clone().unwrap_or("No signature".into()));
        for group in alike {
            let kinds = Vec::from_iter(group.kinds.iter().map(String::as_str)).join(", ");
            let kinds = if kinds.is_empty() { "no kind but those that enable others" } else { &kinds };
            lines.push(format!("  {}: {kinds}", count(group.cases.len(), "case")));
            let smallest = &group.cases[0];
            let place = output.join(&smallest.folder);
            lines.push(format!("    {} ({} instructions)", place.display(), smallest.instructions));
        }
    }
    lines.push(format!(
        "Of {}: {} interesting, in {}; {} not interesting; {} failed.",
        count(index.found, "recording"),
        index.groups.iter().map(|group| group.cases.len()).sum::<usize>(),
        count(index.groups.len(), "group"),
        index.not_interesting.len(),
        index.failed.len(),
    ));
    if !index.unfinished.is_empty() {
        let left = count(index.unfinished.len(), "case");
        lines.push(format!("{left} left to finish. Run the same command again, without --shard, to do so."));
    }
    lines.push(format!("Wrote {}, with triage.json beside it.\n", output.join(INDEX_PAGE).display()));
    lines.join("\n")
}
