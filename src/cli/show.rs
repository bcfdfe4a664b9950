//! `spirv-shrink show`

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use clap::Args;

use super::args::RecordingArgs;
use super::console::{Console, count};
use super::{Failure, print};
use crate::engine::Observer;
use crate::recording::{Sequence, Step, sequence_to_json};
use crate::replay::Variant;
use crate::transform::Refusal;

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink show shrunk/reduced.pb
  spirv-shrink show seq.pb --json > seq.json";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct ShowArgs {
    #[command(flatten)]
    pub recording: RecordingArgs,
    /// Print the sequence as protobuf JSON instead
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &ShowArgs, console: &Console) -> Result<(), Failure> {
    let inputs = args.recording.inputs();
    let sequence = Sequence::read(inputs.sequence)?;
    let has_shader = sequence.bundled.is_some() || inputs.find_shader().is_ok();
    if args.json || !has_shader {
        sequence
            .warnings
            .iter()
            .for_each(|warning| console.warn(warning));
        if args.json {
            return print(sequence_to_json(&sequence.steps));
        }
        console
            .note("no original shader was found; name it with --shader to see which transformations apply");
        return print(listing(&sequence.steps, &HashMap::new()));
    }
    let opened = inputs.complete(sequence)?;
    console.introduce(&opened);
    let (_, fit) = Variant::replay(&opened.recording, opened.recording.len());
    fit.facts_warning(&opened)
        .iter()
        .chain(&fit.skip_warning(&opened))
        .for_each(|warning| console.warn(warning));
    print(listing(
        &opened.recording.steps,
        &fit.skipped.into_iter().collect(),
    ))
}

fn listing(steps: &[Step], skipped: &HashMap<usize, Refusal>) -> String {
    let mut lines = vec![];
    let mut by_kind = BTreeMap::new();
    for (index, step) in steps.iter().enumerate() {
        *by_kind.entry(step.name()).or_insert(0) += 1;
        let fate = skipped
            .get(&index)
            .map(|refusal| format!(" [skipped: {refusal}]"))
            .unwrap_or_default();
        lines.push(format!(
            "{index:>6}  {}: {}{fate}",
            step.name(),
            step.describe()
        ));
    }
    let of_skipped = if skipped.is_empty() {
        String::new()
    } else {
        format!(", {} skipped", skipped.len())
    };
    lines.push(format!(
        "\n{} of {}{of_skipped}",
        count(steps.len(), "transformation"),
        count(by_kind.len(), "kind")
    ));
    let mut by_kind: Vec<(&str, usize)> = by_kind.into_iter().collect();
    by_kind.sort_by_key(|&(_, total)| Reverse(total));
    lines.extend(
        by_kind
            .iter()
            .map(|(kind, total)| format!("{total:>6}  {kind}")),
    );
    lines.join("\n") + "\n"
}
