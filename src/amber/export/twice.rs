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
    let [mut script, again] =
        [variant, reference].map(|it| with_targets(super::without_expectations(it)));
    let mut bytes = script.to_bytes();
    bytes.extend(b"\n# The same again, with the reference shader\n");
    let mut prefix = String::from("reference_");
    let words = || script.lines().flat_map(Line::words);
    while words().any(|word| word.starts_with(&prefix)) {
        prefix.push('_');
    }
    let copy_of = |name: &str| quote(&format!("{prefix}{name}"));
    let is_copied = |node: &&Node| node.keyword() == "REPEAT" || !names(&node.head).is_empty();
    script.nodes = again
        .nodes
        .iter()
        .filter(is_copied)
        .map(|it| copy(it, &copy_of))
        .collect();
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

/// Amber gives all pipelines with no colour target the same one, which no command can name unless it
/// is declared.
fn with_targets(mut script: Script) -> Script {
    let is_target = |it: &Node| it.keyword() == "BIND" && it.head.word(4) == "color";
    let lacks_one = |it: &Node| {
        it.keyword() == "PIPELINE"
            && it.head.word(1) == "graphics"
            && !it.body.iter().any(is_target)
    };
    let Some(first) = script.nodes.iter().position(lacks_one) else {
        return script;
    };
    let binding = Line::new(&format!(
        "  BIND BUFFER {DEFAULT_TARGET} AS color LOCATION 0"
    ));
    for pipeline in script.nodes.iter_mut().filter(|it| lacks_one(it)) {
        pipeline.body.push(binding.clone().into());
    }
    let declares_it =
        |it: &Node| matches!(it.keyword(), "BUFFER" | "IMAGE") && it.head.word(1) == DEFAULT_TARGET;
    let declaration = match script.nodes.iter().position(declares_it) {
        Some(at) if at < first => return script,
        Some(at) => script.nodes.remove(at),
        None => Line::new(&format!("BUFFER {DEFAULT_TARGET} FORMAT B8G8R8A8_UNORM")).into(),
    };
    script.nodes.insert(first, declaration);
    script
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

fn copy(node: &Node, copy_of: &dyn Fn(&str) -> String) -> Node {
    let rename = |line: Line, at: usize| line.splice(at..at + 1, &copy_of(line.word(at)));
    let places = names(&node.head).into_iter();
    let places = places.filter(|&at| at < node.head.tokens().len());
    let mut copied = node.clone();
    copied.head = places.fold(node.head.clone(), rename);
    if matches!(node.keyword(), "PIPELINE" | "DERIVE_PIPELINE" | "REPEAT") {
        copied.body = node.body.iter().map(|it| copy(it, copy_of)).collect();
    }
    copied
}
