//! Removing what cannot matter to a run, so that it takes no test.

use bstr::ByteSlice;

use super::commands::tidied;
use super::declarations::{Kind, declared, mentions};
use crate::amber::Source;
use crate::amber::syntax::{FIRST_LINE, Line, Node, Script};

/// Without its comments, and without the shaders and virtual files that nothing uses.
pub fn stripped(source: &Source) -> Source {
    let commands = source.script.nodes.iter().filter_map(tidied);
    let mut source = source.with_script(Script {
        nodes: Vec::from_iter([Line::new(FIRST_LINE).into()].into_iter().chain(commands)),
        ..source.script.clone()
    });
    // A file may be included only by one that has just gone.
    loop {
        let (nodes, mentions) = (&source.script.nodes, mentions(&source.script));
        let is_included = |file: &Node, name: &str| {
            let others = nodes.iter().filter(|&it| !std::ptr::eq(it, file));
            let mut texts = others.filter(|it| it.holds_text()).map(Node::text);
            let base = name.rsplit('/').next().unwrap_or(name);
            let includes = |text: &[u8]| {
                let mut lines = text.lines();
                lines.any(|line| line.contains_str("include") && line.contains_str(base))
            };
            texts.any(|it| includes(it.as_bytes())) || source.files.values().any(|it| includes(it))
        };
        let is_used =
            |node: &&Node| match declared(node).map(|(kind, at)| (kind, node.head.word(at))) {
                Some(it @ (Kind::Shader, _)) => mentions.contains(&it),
                Some(it @ (Kind::VirtualFile, name)) => {
                    mentions.contains(&it) || is_included(node, name)
                }
                _ => true,
            };
        let used = Vec::from_iter(nodes.iter().filter(is_used).cloned());
        if used.len() == nodes.len() {
            return source;
        }
        source = source.with_script(Script {
            nodes: used,
            ..source.script.clone()
        });
    }
}
