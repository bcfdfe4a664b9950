//! Removing commands, and lines in blocks.

use super::data::{values_of, with_values};
use super::declarations::declared;
use crate::amber::syntax::{FIRST_LINE, Line, Node};
use crate::reduce::script::Candidate;
use crate::reduce::script::cut::{Cut, Place, commands, places};

const REQUIREMENTS: [&str; 5] = [
    "DEVICE_FEATURE",
    "DEVICE_PROPERTY",
    "DEVICE_EXTENSION",
    "INSTANCE_EXTENSION",
    "SET",
];

/// Removes comments, blank lines and spare spaces, and puts data on fewer lines.
pub fn comments(candidate: &Candidate) -> Vec<Cut> {
    let bytes = |nodes: &[Node]| bstr::concat(nodes.iter().flat_map(Node::lines).map(Line::bytes));
    let cut = |(index, place): (usize, Place)| {
        let is_first_line =
            index == 0 && place.node.head.bytes().starts_with(FIRST_LINE.as_bytes());
        let tidy = match is_first_line {
            true => vec![Line::new(FIRST_LINE).into()],
            false => Vec::from_iter(tidied(place.node)),
        };
        (bytes(&tidy) != bytes(std::slice::from_ref(place.node))).then(|| place.replace(tidy))
    };
    commands(candidate.script())
        .enumerate()
        .filter_map(cut)
        .collect()
}

pub(super) fn tidied(node: &Node) -> Option<Node> {
    let tidy = |line: &Line| line.tidied(line.indent());
    if node.keyword().is_empty() {
        None
    } else if node.holds_text() {
        Some(Node::with_text(tidy(&node.head), &node.text()))
    } else if let Some(values) = values_of(node) {
        Some(with_values(node, &values))
    } else {
        Some(Node {
            head: tidy(&node.head),
            body: node.body.iter().filter_map(tidied).collect(),
            end: node.end.as_ref().map(tidy),
        })
    }
}

fn delete_all(candidate: &Candidate, is_wanted: impl Fn(&Place) -> bool) -> Vec<Cut> {
    let places = places(candidate.script()).into_iter();
    places.filter(is_wanted).map(|it| it.delete()).collect()
}

fn is_command(place: &Place) -> bool {
    !place.is_nested() || place.command.keyword() == "REPEAT"
}

pub fn expectations(candidate: &Candidate) -> Vec<Cut> {
    delete_all(candidate, |it| {
        is_command(it) && it.node.keyword() == "EXPECT"
    })
}

/// All that declare nothing, those that we do not know among them.
pub fn others(candidate: &Candidate) -> Vec<Cut> {
    delete_all(candidate, |place| {
        let keyword = place.node.keyword();
        let has_own_pass = ["", "EXPECT"].contains(&keyword) || REQUIREMENTS.contains(&keyword);
        is_command(place) && !has_own_pass && declared(place.node).is_none()
    })
}

pub fn requirements(candidate: &Candidate) -> Vec<Cut> {
    delete_all(candidate, |it| {
        !it.is_nested() && REQUIREMENTS.contains(&it.node.keyword())
    })
}

/// Puts the body of a `REPEAT` in its place.
pub fn repeats(candidate: &Candidate) -> Vec<Cut> {
    let repeats = commands(candidate.script()).filter(|it| it.node.keyword() == "REPEAT");
    let unindented = |node: &Node| match node.end {
        None => node.head.tidied(0).into(),
        Some(_) => node.clone(),
    };
    let unwrap = |place: Place| place.replace(place.node.body.iter().map(unindented).collect());
    repeats.map(unwrap).collect()
}

/// Shaders, bindings and state in pipelines, members of structs, and whatever other blocks hold.
pub fn block_lines(candidate: &Candidate) -> Vec<Cut> {
    delete_all(candidate, |place| {
        let holds_values = matches!(place.command.keyword(), "BUFFER" | "IMAGE");
        !is_command(place) && !place.command.holds_text() && !holds_values
    })
}
