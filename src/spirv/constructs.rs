//! How blocks nest in selections and loops.

use super::cfg::Header;
use super::dominators::{Graph, Node};

/// What lies around one block.
#[derive(Clone, Copy, Default)]
pub struct Construct {
    pub header: Option<Node>,
    pub loop_header: Option<Node>,
    pub switch_header: Option<Node>,
    /// Whether it is in the continue construct of its innermost loop.
    pub in_continue: bool,
    pub is_merge: bool,
}

/// Walks the blocks in an order where each construct is contiguous: its header, its body, its
/// continue construct, and then its merge block.
pub fn analyse(structured: &Graph, headers: &[Option<Header>]) -> Vec<Construct> {
    let order = if headers.is_empty() {
        vec![]
    } else {
        structured.postorder(&[0])
    };
    let header_at = |node: Option<Node>| headers[node?];

    let mut result = vec![Construct::default(); headers.len()];
    let mut outer = vec![];
    let mut current = Construct::default();
    for &node in order.iter().rev() {
        if header_at(current.header).is_some_and(|it| it.merge == node) {
            current = outer.pop().unwrap_or_default();
        }
        current.in_continue |=
            header_at(current.loop_header).is_some_and(|it| it.continue_target == Some(node));
        result[node] = current;
        let Some(header) = headers[node] else {
            continue;
        };
        outer.push(current);
        current.header = Some(node);
        if let Some(target) = header.continue_target {
            current.loop_header = Some(node);
            current.switch_header = None;
            current.in_continue = target == node;
            result[node].in_continue |= target == node;
        } else if header.is_switch {
            current.switch_header = Some(node);
        }
    }
    for header in order.iter().filter_map(|&node| headers[node]) {
        result[header.merge].is_merge = true;
    }
    result
}
