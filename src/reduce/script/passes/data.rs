//! Making the contents of buffers and images shorter and plainer.

use crate::amber::export::{text_of, wrap};
use crate::amber::syntax::{Line, Node};
use crate::amber::{file_token, import_leniently};
use crate::pipeline::{Resource, Workload};
use crate::reduce::script::Candidate;
use crate::reduce::script::cut::{Cut, Place, commands};

/// The values of a buffer are set to zero in at most this many pieces at a time.
const PIECES: usize = 16;
/// A file with more bytes than this stays a file.
const LARGEST_INLINED: usize = 1 << 16;
/// Values that are shorter than this go on the command's own line.
const SHORT_DATA: usize = 60;

fn position_of(node: &Node, keyword: &str) -> Option<usize> {
    let at = node.head.words().skip(2).position(|word| word == keyword)?;
    matches!(node.keyword(), "BUFFER" | "IMAGE").then_some(at + 2)
}

/// The values between `DATA` and `END`.
pub fn values_of(node: &Node) -> Option<Vec<String>> {
    let values = node.tokens().skip(position_of(node, "DATA")? + 1);
    let mut values: Vec<String> = values.map(|token| token.text.clone()).collect();
    values.pop_if(|last| last == "END").map(|_| values)
}

/// The command with `text` in the place of its tokens from `first` on, and no body.
fn ending_in(node: &Node, first: usize, text: &str) -> Node {
    let end = node.head.tokens().len();
    node.head.splice(first..end, text).tidied(0).into()
}

fn with_data_from(node: &Node, first: usize, values: &[String]) -> Node {
    match &wrap(values.iter().cloned(), " ")[..] {
        [line] if line.len() < SHORT_DATA => ending_in(node, first, &format!("DATA {line} END")),
        lines => Node {
            body: lines.iter().map(|line| Line::new(line).into()).collect(),
            end: Some(Line::new("END")),
            ..ending_in(node, first, "DATA")
        },
    }
}

/// A command that has `DATA`, with other values.
pub fn with_values(node: &Node, values: &[String]) -> Node {
    position_of(node, "DATA").map_or_else(|| node.clone(), |at| with_data_from(node, at, values))
}

fn is_zero(value: &str) -> bool {
    value == "0" || value == "0.0"
}

fn workload_of(candidate: &Candidate) -> Workload {
    import_leniently(&candidate.source, &candidate.modules)
        .0
        .unwrap_or_default()
}

fn resource_of<'w>(workload: &'w Workload, node: &Node) -> Option<&'w Resource> {
    workload
        .resources
        .iter()
        .find(|it| it.name == node.head.word(1))
}

/// Each command that has `DATA`, with its values and the number of those in one element.
fn lists(candidate: &Candidate) -> Vec<(Place<'_>, Vec<String>, usize)> {
    let lists =
        commands(candidate.script()).filter_map(|place| Some((values_of(place.node)?, place)));
    let workload = workload_of(candidate);
    lists
        .map(|(values, place)| {
            let width = resource_of(&workload, place.node).map_or(1, |it| it.layout.scalars.len());
            (place, values, width)
        })
        .collect()
}

/// Fills a buffer with zeros.
pub fn contents(candidate: &Candidate) -> Vec<Cut> {
    let mut cuts = vec![];
    for (place, values, width) in lists(candidate) {
        let fill = match place.node.keyword() {
            "IMAGE" => "FILL 0".into(),
            _ => format!("SIZE {} FILL 0", values.len() / width),
        };
        let at = position_of(place.node, "DATA");
        cuts.extend(at.map(|at| place.replace(vec![ending_in(place.node, at, &fill)])));
    }
    for place in commands(candidate.script()).filter(|it| it.node.end.is_none()) {
        let position = |keyword| position_of(place.node, keyword);
        let fill = position("FILL").filter(|at| !is_zero(place.node.head.word(at + 1)));
        let file = position("SIZE").and(position("FILE"));
        let at = fill
            .or(position("SERIES_FROM"))
            .or(file)
            .filter(|_| position("DATA").is_none());
        cuts.extend(at.map(|at| place.replace(vec![ending_in(place.node, at, "FILL 0")])));
    }
    cuts
}

/// Moves the values of a file into the script, where the other passes reach them.
pub fn files(candidate: &Candidate) -> Vec<Cut> {
    let workload = workload_of(candidate);
    let inline = |place: Place| {
        let at = file_token(place.node).and(position_of(place.node, "SIZE"))?;
        let Resource { bytes, layout, .. } =
            resource_of(&workload, place.node).filter(|it| it.bytes.len() <= LARGEST_INLINED)?;
        let values = layout
            .scalars(bytes.len())
            .map(|(offset, number)| text_of(number, &bytes[offset..]));
        Some(place.replace(vec![with_data_from(
            place.node,
            at,
            &Vec::from_iter(values),
        )]))
    };
    commands(candidate.script()).filter_map(inline).collect()
}

/// `keep` is given the values of a buffer, and how many of them are to stay.
fn shorten(candidate: &Candidate, keep: fn(&[String], usize) -> &[String]) -> Vec<Cut> {
    let cut = |(place, values, width): (Place, Vec<String>, usize)| {
        place.lower(0, 1..(values.len() / width) as u64, move |node, count| {
            vec![with_values(node, keep(&values, count as usize * width))]
        })
    };
    let buffers = lists(candidate)
        .into_iter()
        .filter(|(place, ..)| place.node.keyword() == "BUFFER");
    buffers.map(cut).collect()
}

pub fn last_elements(candidate: &Candidate) -> Vec<Cut> {
    shorten(candidate, |values, count| &values[..count])
}

pub fn first_elements(candidate: &Candidate) -> Vec<Cut> {
    shorten(candidate, |values, count| &values[values.len() - count..])
}

/// Sets values to zero. The pieces get smaller as fewer values are left.
pub fn values(candidate: &Candidate) -> Vec<Cut> {
    let mut cuts = vec![];
    for (place, values, _) in lists(candidate) {
        let left = Vec::from_iter((0..values.len()).filter(|&at| !is_zero(&values[at])));
        for piece in left.chunks(left.len().div_ceil(PIECES).max(1)) {
            let (first, last) = (piece[0], piece[piece.len() - 1]);
            cuts.push(place.edit((first as u64) << 32 | last as u64, move |node| {
                let mut values = values_of(node).unwrap_or_default();
                values[first..=last].fill("0".into());
                with_values(node, &values)
            }));
        }
    }
    cuts
}
