//! Cutting the text of a shader by lines, in whatever language it is.
//!
//! A cut takes lines whose brackets balance, with `#if` and `#endif` counted as brackets. Cuts are
//! listed from the last line to the first, so that the uses of a name go before its declaration.

use std::ops::RangeInclusive;

use crate::amber::shader::{Language, ShaderCommand};
use crate::amber::syntax::Node;
use crate::reduce::script::Candidate;
use crate::reduce::script::cut::{Cut, Place, commands};

/// Moves the text of a file or a virtual file into its `SHADER` command.
pub fn shader_files(candidate: &Candidate) -> Vec<Cut> {
    let inline = |place: Place| {
        let node = Some(place.node).filter(|it| it.keyword() == "SHADER" && it.end.is_none())?;
        let shader = ShaderCommand::read(node).ok()?;
        let has_text = !matches!(shader.language, Language::Binary | Language::Passthrough);
        let text = shader
            .text(&candidate.source)
            .ok()
            .filter(|text| has_text && !text.contains("END"))?;
        let count = node.head.tokens().len();
        Some(place.replace(vec![Node::with_text(
            node.head.splice(count - 2..count, ""),
            &text,
        )]))
    };
    commands(candidate.script()).filter_map(inline).collect()
}

/// The blocks of text that are ours to cut, each with its lines.
fn texts(candidate: &Candidate) -> impl Iterator<Item = (Place<'_>, Vec<String>)> {
    let is_printed =
        |node: &Node| node.keyword() == "SHADER" && candidate.printed.contains(node.head.word(2));
    let blocks =
        commands(candidate.script()).filter(move |it| it.node.holds_text() && !is_printed(it.node));
    blocks.map(|place| {
        let lines = place
            .node
            .body
            .iter()
            .map(|it| String::from_utf8_lossy(it.head.bytes()).into());
        let lines = lines.collect();
        (place, lines)
    })
}

/// The change in the depth of brackets at each one in a line.
fn steps(line: &str) -> Vec<i32> {
    let code = line.split("//").next().unwrap_or_default().trim_start();
    let directive = code
        .strip_prefix('#')
        .map(str::trim_start)
        .unwrap_or_default();
    let step = |character| match character {
        '(' | '[' | '{' => Some(1),
        ')' | ']' | '}' => Some(-1),
        _ => None,
    };
    match directive {
        _ if directive.starts_with("if") => vec![1],
        _ if directive.starts_with("el") => vec![-1, 1],
        _ if directive.starts_with("endif") => vec![-1],
        _ => {
            let comments = line
                .matches("/*")
                .map(|_| 1)
                .chain(line.matches("*/").map(|_| -1));
            comments.chain(code.chars().filter_map(step)).collect()
        }
    }
}

/// For each line that starts one, the shortest run of lines that balances. A `{` that opens a line
/// belongs to the line before.
fn balanced_runs(lines: &[String]) -> Vec<RangeInclusive<usize>> {
    let steps: Vec<_> = lines.iter().map(|line| steps(line)).collect();
    let run = |first: usize| {
        let mut depth = 0;
        for last in first..lines.len() {
            for step in &steps[last] {
                depth = Some(depth + step).filter(|&depth| depth >= 0)?;
            }
            let next = lines.get(last + 1).map_or("", |line| line.trim_start());
            let goes_on =
                next.starts_with('{') && !lines[last].trim_end().ends_with([';', '}', '{']);
            if depth == 0 && !goes_on {
                return Some(first..=last);
            }
        }
        None
    };
    (0..lines.len()).rev().filter_map(run).collect()
}

/// Removes the lines with these indices, by the numbers that they keep while others go.
fn remove(place: &Place, indices: impl Iterator<Item = usize>) -> Cut {
    let numbers: Vec<u32> = indices
        .map(|at| place.node.body[at].head.position().line)
        .collect();
    place.edit(numbers[0].into(), move |node| {
        let mut node = node.clone();
        node.body
            .retain(|line| numbers.binary_search(&line.head.position().line).is_err());
        node
    })
}

/// Removes a line, or a whole block.
pub fn balanced_lines(candidate: &Candidate) -> Vec<Cut> {
    let cuts = texts(candidate).flat_map(|(place, lines)| {
        balanced_runs(&lines)
            .into_iter()
            .map(move |run| remove(&place, run))
    });
    cuts.collect()
}

/// Removes the lines that open, divide (as `} else {` does) and close a block, and keeps what is in it.
pub fn brackets(candidate: &Candidate) -> Vec<Cut> {
    let mut cuts = vec![];
    for (place, lines) in texts(candidate) {
        for run in balanced_runs(&lines) {
            let mut depth = 0;
            let reaches_outside = |&at: &usize| {
                let mut lowest = depth;
                for step in steps(&lines[at]) {
                    depth += step;
                    lowest = lowest.min(depth);
                }
                lowest == 0
            };
            let outline = Vec::from_iter(run.clone().filter(reaches_outside));
            if outline.len() < run.count() {
                cuts.push(remove(&place, outline.into_iter()));
            }
        }
    }
    cuts
}
