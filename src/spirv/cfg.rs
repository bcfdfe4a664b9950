//! A function's control-flow graph, with the analyses over it computed on first use.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::constructs::{self, Construct};
use super::dominators::{Dominators, Graph, Node};
use super::{Function, Id, Op};

/// What makes a block a header. Nodes are numbered in layout order.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub merge: Node,
    pub continue_target: Option<Node>,
    pub is_switch: bool,
}

impl Header {
    /// The merge block, and then the continue target.
    pub fn declared(self) -> impl Iterator<Item = Node> {
        [self.merge].into_iter().chain(self.continue_target)
    }
}

/// Questions about a block of another function are answered with `false` or nothing.
pub struct Cfg {
    pub(super) labels: Vec<Id>,
    nodes: FxHashMap<Id, Node>,
    pub(super) forward: Graph,
    pub(super) backward: Graph,
    pub(super) headers: Vec<Option<Header>>,
    dominators: OnceCell<Dominators>,
    post_dominators: OnceCell<Dominators>,
    constructs: OnceCell<Vec<Construct>>,
    declarers: OnceCell<Graph>,
}

impl Cfg {
    pub(super) fn new(function: &Function) -> Cfg {
        let labels: Vec<Id> = function.blocks().map(|block| block.id()).collect();
        let nodes: FxHashMap<Id, Node> = labels.iter().copied().zip(0..).collect();
        let node = |id: Id| nodes.get(&id).copied();
        let forward = Graph::new(
            function
                .blocks()
                .map(|block| block.successors().filter_map(node)),
        );
        let headers = function.blocks().map(|block| {
            Some(Header {
                merge: node(block.merge_block()?)?,
                continue_target: block.continue_target().and_then(node),
                is_switch: block.terminator().op == Op::Switch,
            })
        });
        Cfg {
            headers: headers.collect(),
            backward: forward.reversed(),
            forward,
            labels,
            nodes,
            dominators: OnceCell::new(),
            post_dominators: OnceCell::new(),
            constructs: OnceCell::new(),
            declarers: OnceCell::new(),
        }
    }

    fn node(&self, block: Id) -> Option<Node> {
        self.nodes.get(&block).copied()
    }

    /// The branches, with an edge from each header to its merge block and its continue target.
    pub(super) fn structural_graph(&self) -> Graph {
        Graph::new(self.headers.iter().enumerate().map(|(node, header)| {
            let declared = header.iter().flat_map(|header| header.declared());
            declared.chain(self.forward.edges(node).iter().copied())
        }))
    }

    pub(super) fn dominators(&self) -> &Dominators {
        self.dominators
            .get_or_init(|| Dominators::new(&self.forward, &self.backward, &[0]))
    }

    /// In layout order, once for each edge, unreachable ones included.
    pub fn predecessors(&self, block: Id) -> impl ExactSizeIterator<Item = Id> + Clone {
        let nodes = self
            .node(block)
            .map_or(&[][..], |node| self.backward.edges(node));
        nodes.iter().map(|&node| self.labels[node])
    }

    /// As [`Cfg::predecessors`], but each block once.
    pub fn distinct_predecessors(&self, block: Id) -> Vec<Id> {
        let mut blocks: Vec<Id> = self.predecessors(block).collect();
        blocks.dedup();
        blocks
    }

    pub fn is_reachable(&self, block: Id) -> bool {
        self.dominates(block, block)
    }

    /// A block dominates itself, but an unreachable one takes no part in dominance.
    pub fn dominates(&self, first: Id, second: Id) -> bool {
        let (Some(first), Some(second)) = (self.node(first), self.node(second)) else {
            return false;
        };
        self.dominators().dominates(first, second)
    }

    /// Whether every path from `earlier` out of the function passes `later`. A block with no such
    /// path takes no part.
    pub fn post_dominates(&self, later: Id, earlier: Id) -> bool {
        let (Some(later), Some(earlier)) = (self.node(later), self.node(earlier)) else {
            return false;
        };
        let tree = self.post_dominators.get_or_init(|| {
            let exits = (0..self.labels.len()).filter(|&node| self.forward.edges(node).is_empty());
            Dominators::new(&self.backward, &self.forward, &exits.collect::<Vec<_>>())
        });
        tree.dominates(later, earlier)
    }

    /// The headers whose merge block is `block`, reachable or not. A valid module has at most one.
    pub fn headers_merging_at(&self, block: Id) -> impl Iterator<Item = Id> {
        self.headers_naming(block, |header| Some(header.merge))
    }

    /// The loop headers whose continue target is `block`, reachable or not.
    pub fn headers_continuing_at(&self, block: Id) -> impl Iterator<Item = Id> {
        self.headers_naming(block, |header| header.continue_target)
    }

    fn headers_naming(
        &self,
        block: Id,
        role: fn(Header) -> Option<Node>,
    ) -> impl Iterator<Item = Id> {
        let declarers = self.declarers.get_or_init(|| {
            let declared = self
                .headers
                .iter()
                .map(|it| it.iter().flat_map(|it| it.declared()));
            Graph::new(declared).reversed()
        });
        let node = self.node(block);
        // A header that gives the block both roles is listed twice.
        let runs = node
            .map_or(&[][..], |node| declarers.edges(node))
            .chunk_by(|a, b| a == b);
        runs.map(|run| run[0])
            .filter(move |&header| self.headers[header].and_then(role) == node)
            .map(|header| self.labels[header])
    }

    /// Whether any merge instruction names `block`.
    pub fn is_merge_or_continue(&self, block: Id) -> bool {
        self.headers_merging_at(block)
            .chain(self.headers_continuing_at(block))
            .next()
            .is_some()
    }

    // The rest concerns blocks that are reached when merge and continue declarations count as
    // edges. A header is outside its own construct.

    fn construct(&self, block: Id) -> Construct {
        let all = self
            .constructs
            .get_or_init(|| constructs::analyse(&self.structural_graph(), &self.headers));
        self.node(block).map(|node| all[node]).unwrap_or_default()
    }

    /// The header of the innermost construct around `block`.
    pub fn enclosing_header(&self, block: Id) -> Option<Id> {
        self.construct(block).header.map(|node| self.labels[node])
    }

    /// The header of the innermost loop around `block`.
    pub fn enclosing_loop(&self, block: Id) -> Option<Id> {
        self.construct(block)
            .loop_header
            .map(|node| self.labels[node])
    }

    /// The header of the innermost switch around `block`, unless a loop lies between them.
    pub fn enclosing_switch(&self, block: Id) -> Option<Id> {
        self.construct(block)
            .switch_header
            .map(|node| self.labels[node])
    }

    /// The merge block of the innermost construct around `block`.
    pub fn enclosing_merge(&self, block: Id) -> Option<Id> {
        Some(self.labels[self.headers[self.construct(block).header?]?.merge])
    }

    /// The merge block of the innermost loop around `block`.
    pub fn enclosing_loop_merge(&self, block: Id) -> Option<Id> {
        Some(self.labels[self.headers[self.construct(block).loop_header?]?.merge])
    }

    /// The continue target of the innermost loop around `block`.
    pub fn enclosing_continue_target(&self, block: Id) -> Option<Id> {
        Some(self.labels[self.headers[self.construct(block).loop_header?]?.continue_target?])
    }

    /// Whether `block` is in the continue construct of any loop around it.
    pub fn is_in_continue_construct(&self, block: Id) -> bool {
        std::iter::successors(Some(block), |&inner| self.enclosing_loop(inner))
            .any(|block| self.construct(block).in_continue)
    }

    /// Whether `block` is the merge block of a header that is itself reached.
    pub fn is_merge_block(&self, block: Id) -> bool {
        self.construct(block).is_merge
    }
}
