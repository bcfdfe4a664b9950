//! A user's script that runs twice, with a variant and with its reference, and expects the same results.
//!
//! The second run has copies of all shaders, pipelines and buffers under new names, so that it starts
//! from the same contents. Samplers, structs, files and features are shared.

use std::ops::Range;

use super::Unwritable;
use super::comparison::{Pair, equalities};
use crate::amber::import::DEFAULT_TARGET;
use crate::amber::syntax::{Line, Node, Script, quote};
use crate::pipeline::{Number, Tolerance, Workload};

/// `variant` and `reference` differ in one shader, and `workload` is what either does. `pictures` is
/// as for [`super::Comparison::script`].
pub fn run_twice(
    [variant, reference]: [&Script; 2],
    workload: &Workload,
    pictures: Option<[&[u8]; 2]>,
    tolerance: Tolerance,
) -> Result<Vec<u8>, Unwritable> {
    let mut script = super::without_expectations(variant);
    let mut bytes = script.to_bytes();
    bytes.extend(b"\n# The same again, with the reference shader\n");
    let declares_target = |node: &Node| {
        matches!(node.keyword(), "BUFFER" | "IMAGE") && node.head.word(1) == DEFAULT_TARGET
    };
    let mut resources = workload.resources.iter();
    if resources.any(|it| it.name == DEFAULT_TARGET) && !script.nodes.iter().any(declares_target) {
        let name = copy_of(DEFAULT_TARGET);
        bytes.extend(format!("BUFFER {name} FORMAT B8G8R8A8_UNORM\n").bytes());
    }
    let again = super::without_expectations(reference).nodes;
    let is_copied = |node: &&Node| node.keyword() == "REPEAT" || !names(&node.head).is_empty();
    script.nodes = again.iter().filter(is_copied).map(copy).collect();
    bytes.extend(script.to_bytes());

    let pairs = workload.results().map(|(_, resource)| Pair {
        reference: copy_of(&resource.name),
        variant: quote(&resource.name),
        is_picture: matches!(resource.layout.scalars[..], [(_, Number::COLOUR), ..]),
    });
    bytes.push(b'\n');
    for line in equalities(pairs, pictures, tolerance)? {
        bytes.extend(line.bytes().chain(*b"\n"));
    }
    Ok(bytes)
}

fn copy_of(name: &str) -> String {
    quote(&format!("reference_{name}"))
}

/// Which of a line's tokens name a shader, a pipeline or a buffer.
fn names(line: &Line) -> Vec<usize> {
    let until_as = || line.words().position(|it| it == "AS").unwrap_or(0);
    let all = |range: Range<usize>| range.collect();
    match (line.word(0), line.word(1)) {
        ("SHADER" | "PIPELINE", _) | ("BIND", "BUFFER") | ("RUN", "TIMED_EXECUTION") => vec![2],
        ("BIND", "BUFFER_ARRAY") => all(2..until_as()),
        ("DERIVE_PIPELINE" | "COPY", _) => vec![1, 3],
        ("BUFFER" | "IMAGE" | "VERTEX_DATA" | "INDEX_DATA", _)
        | ("ATTACH" | "SHADER_OPTIMIZATION" | "SUBGROUP" | "COMPILE_OPTIONS", _)
        | ("RUN" | "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL", _) => vec![1],
        _ => vec![],
    }
}

fn copy(node: &Node) -> Node {
    let rename = |line: Line, at: usize| line.splice(at..at + 1, &copy_of(line.word(at)));
    let places = names(&node.head).into_iter();
    let places = places.filter(|&at| at < node.head.tokens().len());
    let mut copied = node.clone();
    copied.head = places.fold(node.head.clone(), rename);
    if matches!(node.keyword(), "PIPELINE" | "DERIVE_PIPELINE" | "REPEAT") {
        copied.body = node.body.iter().map(copy).collect();
    }
    // Amber gives all pipelines with no colour target the same one.
    let has_target = |it: &Node| it.keyword() == "BIND" && it.head.word(4) == "color";
    if node.head.word(1) == "graphics"
        && node.keyword() == "PIPELINE"
        && !node.body.iter().any(has_target)
    {
        let binding = format!(
            "  BIND BUFFER {} AS color LOCATION 0",
            copy_of(DEFAULT_TARGET)
        );
        copied.body.push(Line::new(&binding).into());
    }
    copied
}
