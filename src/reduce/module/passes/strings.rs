//! Shortens strings: embedded source, file names, names and format strings.

use std::ops::Range;

use crate::reduce::module::prelude::*;

/// A string is halved, quartered and so on, down to this many parts.
const MOST_PARTS: usize = 8;
/// Parts of fewer bytes are not worth a run.
const SHORTEST_PART: usize = 8;

/// To nothing, or else by one of its parts.
pub fn shorten(analysis: &Analysis) -> Vec<Cut> {
    let sections = [Section::Sources, Section::Names, Section::Processes];
    let mut cuts = vec![];
    for inst in sections
        .into_iter()
        .flat_map(|it| analysis.module.section(it))
    {
        let start = match inst.op {
            Op::String | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => 0,
            Op::Name => 1,
            Op::MemberName => 2,
            Op::Source => 3,
            _ => continue,
        };
        let text = inst.string(start);
        for (rank, gone) in parts(&text) {
            let mut shorter = inst.clone();
            shorter.operands.truncate(start);
            let shorter = shorter.with_string(&[&text[..gone.start], &text[gone.end..]].concat());
            cuts.push(Cut::replacing(inst, shorter).rank(rank));
        }
    }
    cuts
}

/// The whole, its halves and so on, each with the number of halvings. None splits a character.
fn parts(text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
    let counts = (0..).map(|halvings| (halvings, 1 << halvings));
    counts
        .take_while(|&(_, count)| count <= MOST_PARTS && text.len() >= count * SHORTEST_PART)
        .flat_map(move |(halvings, count)| {
            let border = move |part: usize| text.floor_char_boundary(text.len() * part / count);
            (0..count).map(move |part| (halvings, border(part)..border(part + 1)))
        })
}
