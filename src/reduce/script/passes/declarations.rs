//! Removing what is declared, once nothing names it.

use std::collections::HashSet;

use crate::amber::syntax::{Node, Script};
use crate::reduce::script::Candidate;
use crate::reduce::script::cut::{Cut, Place, commands};

/// Each has names of its own, so a shader and a pipeline may share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Shader,
    Pipeline,
    /// A buffer, an image, a sampler or an acceleration structure.
    Resource,
    Struct,
    VirtualFile,
}

/// What a top-level command declares, and which of its tokens is the name.
pub fn declared(node: &Node) -> Option<(Kind, usize)> {
    Some(match node.keyword() {
        "SHADER" => (Kind::Shader, 2),
        "PIPELINE" => (Kind::Pipeline, 2),
        "DERIVE_PIPELINE" => (Kind::Pipeline, 1),
        "BUFFER" | "IMAGE" | "SAMPLER" => (Kind::Resource, 1),
        "ACCELERATION_STRUCTURE" => (Kind::Resource, 2),
        "STRUCT" => (Kind::Struct, 1),
        "VIRTUAL_FILE" => (Kind::VirtualFile, 1),
        _ => return None,
    })
}

/// What the words of a line may name. One that we do not know may name anything.
fn kinds_named_by(keyword: &str) -> &'static [Kind] {
    use Kind::*;
    match keyword {
        "ATTACH" | "SHADER_GROUP" | "SHADER_OPTIMIZATION" | "SUBGROUP" | "COMPILE_OPTIONS" => {
            &[Shader]
        }
        "RUN" | "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" | "DERIVE_PIPELINE" => {
            &[Pipeline]
        }
        "EXPECT" | "COPY" | "BIND" | "VERTEX_DATA" | "INDEX_DATA" => &[Resource],
        "BUFFER" | "IMAGE" => &[Struct],
        "SHADER" => &[VirtualFile],
        "SAMPLER" => &[],
        _ => &[Shader, Pipeline, Resource, Struct, VirtualFile],
    }
}

/// Each word that may name a declaration, once for each time that it does.
pub(super) fn mentions(script: &Script) -> Vec<(Kind, &str)> {
    let mut mentions = vec![];
    for node in &script.nodes {
        let own_name = declared(node).map_or(0, |(_, token)| token + 1);
        let holds_values = matches!(node.keyword(), "BUFFER" | "IMAGE");
        let lines = node
            .lines()
            .into_iter()
            .take(if holds_values { 1 } else { usize::MAX });
        for (index, line) in lines.enumerate() {
            for word in line.words().skip(if index == 0 { own_name } else { 0 }) {
                mentions.extend(
                    kinds_named_by(line.word(0))
                        .iter()
                        .map(|&kind| (kind, word)),
                );
            }
        }
    }
    mentions
}

pub fn unused(candidate: &Candidate) -> Vec<Cut> {
    let script = candidate.script();
    let mentioned: HashSet<_> = mentions(script).into_iter().collect();
    let is_unused = |place: &Place| {
        let declaration = declared(place.node).map(|(kind, at)| (kind, place.node.head.word(at)));
        declaration.is_some_and(|it| !mentioned.contains(&it))
    };
    commands(script)
        .filter(is_unused)
        .map(|it| it.delete())
        .collect()
}

/// Gives a derived pipeline the lines of a parent that nothing else names, which can then go.
pub fn derived_pipelines(candidate: &Candidate) -> Vec<Cut> {
    let script = candidate.script();
    let mentions = mentions(script);
    let merge = |place: Place| {
        let child = Some(place.node).filter(|it| it.keyword() == "DERIVE_PIPELINE")?;
        let (name, parent_name) = (child.head.word(1), child.head.word(3));
        let uses = mentions
            .iter()
            .filter(|&&it| it == (Kind::Pipeline, parent_name));
        let earlier = script
            .nodes
            .iter()
            .take_while(|&node| !std::ptr::eq(node, child));
        let (parent, at) = earlier
            .filter_map(|node| Some((node, declared(node)?)))
            .find_map(|(node, (kind, at))| {
                (kind == Kind::Pipeline && node.head.word(at) == parent_name).then_some((node, at))
            })?;
        let mut words: Vec<&str> = parent.head.words().collect();
        *words.get_mut(at)? = name;
        let merged = Node {
            head: child
                .head
                .splice(0..child.head.tokens().len(), &words.join(" ")),
            body: [&parent.body[..], &child.body].concat(),
            end: child.end.clone(),
        };
        (uses.count() == 1).then(|| place.replace(vec![merged]))
    };
    commands(script).filter_map(merge).collect()
}
