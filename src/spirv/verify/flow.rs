//! A function's branches and merge declarations, and the rules that hold even without structure.

use rustc_hash::FxHashMap;

use super::{Verdict, ensure};
use crate::spirv::cfg::Header;
use crate::spirv::dominators::{Dominators, Graph, Node};
use crate::spirv::{Block, Function, Id, Op};

/// Nodes are numbered in layout order.
pub struct Flow<'f> {
    pub blocks: Vec<&'f Block>,
    pub successors: Graph,
    pub predecessors: Graph,
    pub headers: Vec<Option<Header>>,
}

impl<'f> Flow<'f> {
    pub fn new(function: &'f Function) -> Flow<'f> {
        let nodes: FxHashMap<Id, Node> = function.blocks().map(Block::id).zip(0..).collect();
        let node = |id: Id| nodes.get(&id).copied();
        let successors = Graph::new(
            function
                .blocks()
                .map(|block| block.successors().filter_map(node)),
        );
        let header = |block: &Block| {
            Some(Header {
                merge: node(block.merge_block()?)?,
                continue_target: block.continue_target().and_then(node),
                is_switch: block.terminator().op == Op::Switch,
            })
        };
        Flow {
            blocks: function.blocks().collect(),
            predecessors: successors.reversed(),
            successors,
            headers: function.blocks().map(header).collect(),
        }
    }

    pub fn ensure(&self, holds: bool, block: Node, problem: &'static str) -> Verdict {
        ensure(holds, self.blocks[block].id(), problem)
    }

    pub fn verify_layout(&self) -> Verdict {
        if self.blocks.is_empty() {
            return Ok(());
        }
        self.ensure(
            self.predecessors.edges(0).is_empty(),
            0,
            "is the entry block, and a branch targets it",
        )?;
        let mut is_merge = vec![false; self.blocks.len()];
        for &Header { merge, .. } in self.headers.iter().flatten() {
            let is_taken = std::mem::replace(&mut is_merge[merge], true);
            self.ensure(!is_taken, merge, "is the merge block of two headers")?;
        }
        let tree = DominatorTree::new(&self.successors, &self.predecessors);
        tree.order.iter().try_for_each(|&block| {
            self.ensure(
                tree.parents[block] < Some(block),
                block,
                "comes before a block that dominates it",
            )
        })
    }
}

/// Dominance from the entry block, with immediate dominators.
pub struct DominatorTree {
    dominators: Dominators,
    /// The nodes that are reached, in reverse postorder.
    pub order: Vec<Node>,
    pub parents: Vec<Option<Node>>,
}

impl DominatorTree {
    pub fn new(forward: &Graph, backward: &Graph) -> DominatorTree {
        let dominators = Dominators::new(forward, backward, &[0]);
        let mut order = forward.postorder(&[0]);
        order.reverse();
        let mut parents: Vec<Option<Node>> = vec![None; forward.len()];
        for &node in order.iter().skip(1) {
            // The immediate dominator is above every predecessor, so any that is already placed will do.
            let placed = backward
                .edges(node)
                .iter()
                .copied()
                .find(|&it| it == 0 || parents[it].is_some());
            let mut above = std::iter::successors(placed, |&it| parents[it]);
            parents[node] = above.find(|&it| dominators.dominates(it, node));
        }
        DominatorTree {
            dominators,
            order,
            parents,
        }
    }

    pub fn dominates(&self, first: Node, second: Node) -> bool {
        self.dominators.dominates(first, second)
    }

    pub fn reaches(&self, node: Node) -> bool {
        self.dominates(node, node)
    }
}
