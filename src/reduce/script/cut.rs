//! One way to make a script smaller.

use std::ops::Range;
use std::rc::Rc;

use crate::amber::syntax::{Line, Node, Script};

/// Names a cut from one candidate to the next. Lines keep the numbers that they have in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub pass: &'static str,
    command_line: u32,
    line: u32,
    detail: u64,
}

/// A node, and the indices that lead to it from the top of the script.
#[derive(Clone)]
pub struct Place<'s> {
    pub node: &'s Node,
    /// The top-level command that it is, or is in.
    pub command: &'s Node,
    path: Vec<usize>,
}

type Edit = dyn Fn(&Node, u64) -> Vec<Node>;

/// Each cut lowers a number, such as a count or a size. For most that is from 1 to 0: they are made or not.
pub struct Cut {
    path: Vec<usize>,
    key: Key,
    /// The values that it may be given. The end of the range is the value that it has.
    pub targets: Range<u64>,
    /// The nodes that take the place of one, for a target.
    edit: Rc<Edit>,
}

/// Every node, each before those in its body.
pub fn places(script: &Script) -> Vec<Place<'_>> {
    fn visit<'s>(place: Place<'s>, all: &mut Vec<Place<'s>>) {
        all.push(place.clone());
        for (index, node) in place.node.body.iter().enumerate() {
            let path = [&place.path[..], &[index]].concat();
            visit(
                Place {
                    node,
                    path,
                    ..place
                },
                all,
            );
        }
    }
    let mut all = vec![];
    commands(script).for_each(|place| visit(place, &mut all));
    all
}

/// The nodes at the top level.
pub fn commands(script: &Script) -> impl Iterator<Item = Place<'_>> {
    script.nodes.iter().enumerate().map(|(index, node)| Place {
        node,
        command: node,
        path: vec![index],
    })
}

impl Place<'_> {
    pub fn is_nested(&self) -> bool {
        self.path.len() > 1
    }

    /// `detail` tells a pass's cuts of one node apart. In a group, the higher is made first.
    pub fn lower(
        &self,
        detail: u64,
        targets: Range<u64>,
        edit: impl Fn(&Node, u64) -> Vec<Node> + 'static,
    ) -> Cut {
        Cut {
            path: self.path.clone(),
            key: Key {
                pass: "",
                command_line: self.command.head.position().line,
                line: self.node.head.position().line,
                detail,
            },
            targets,
            edit: Rc::new(edit),
        }
    }

    pub fn edit(&self, detail: u64, edit: impl Fn(&Node) -> Node + 'static) -> Cut {
        self.lower(detail, 0..1, move |node, _| vec![edit(node)])
    }

    /// No other cut in its group may be of this node, or of one in it.
    pub fn replace(&self, nodes: Vec<Node>) -> Cut {
        self.lower(0, 0..1, move |_, _| nodes.clone())
    }

    pub fn delete(&self) -> Cut {
        self.replace(vec![])
    }

    /// Puts `text` in the place of some tokens of the node's first line.
    pub fn splice(&self, tokens: Range<usize>, text: &'static str) -> Cut {
        self.edit(tokens.start as u64, move |node| {
            with_head(node, node.head.splice(tokens.clone(), text))
        })
    }
}

pub fn with_head(node: &Node, head: Line) -> Node {
    Node {
        head,
        ..node.clone()
    }
}

impl Cut {
    pub fn key(&self, pass: &'static str) -> Key {
        Key { pass, ..self.key }
    }
}

/// Makes each cut, with its target. They are made from the end of the script, so that paths stay right.
pub fn apply(script: &Script, mut cuts: Vec<(&Cut, u64)>) -> Script {
    // Amber does not take a file with a byte-order mark for AmberScript.
    let mut script = Script {
        has_byte_order_mark: false,
        ..script.clone()
    };
    cuts.sort_by_key(|(cut, _)| (&cut.path, cut.key.detail));
    for (cut, target) in cuts.into_iter().rev() {
        let (&index, parents) = cut.path.split_last().expect("a path is never empty");
        let siblings = (parents.iter()).fold(&mut script.nodes, |nodes, &at| &mut nodes[at].body);
        let replacement = (cut.edit)(&siblings[index], target);
        siblings.splice(index..=index, replacement);
    }
    script
}
