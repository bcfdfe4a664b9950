//! Directed graphs and their dominator trees.
//!
//! The tree comes from Cooper, Harvey and Kennedy's iteration: in reverse postorder, each node's
//! parent becomes the common ancestor of its predecessors, until nothing changes. Each node is then
//! given the span that its subtree takes in a preorder walk, so that dominance is one comparison.

use std::ops::Range;

pub type Node = usize;

/// Adjacency lists, packed end to end.
pub struct Graph {
    starts: Vec<usize>,
    targets: Vec<Node>,
}

impl Graph {
    pub fn new(lists: impl Iterator<Item = impl Iterator<Item = Node>>) -> Graph {
        let mut starts = Vec::with_capacity(lists.size_hint().0 + 1);
        let mut targets = Vec::with_capacity(2 * starts.capacity());
        starts.push(0);
        for list in lists {
            targets.extend(list);
            starts.push(targets.len());
        }
        Graph { starts, targets }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edges(&self, node: Node) -> &[Node] {
        &self.targets[self.starts[node]..self.starts[node + 1]]
    }

    /// Each list of the result is in ascending order.
    pub fn reversed(&self) -> Graph {
        let mut starts = vec![0; self.starts.len()];
        self.targets.iter().for_each(|&target| starts[target] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut targets = vec![0; self.targets.len()];
        for source in (0..self.len()).rev() {
            for &target in self.edges(source) {
                starts[target] -= 1;
                targets[starts[target]] = source;
            }
        }
        Graph { starts, targets }
    }

    /// The nodes that `roots` lead to, each after those that a depth-first walk reaches through it.
    pub fn postorder(&self, roots: &[Node]) -> Vec<Node> {
        let mut order = Vec::with_capacity(self.len());
        let mut seen = vec![false; self.len()];
        let mut path = vec![(None, roots.iter())];
        while let Some((node, edges)) = path.last_mut() {
            if let Some(&next) = edges.find(|&&next| !seen[next]) {
                seen[next] = true;
                path.push((Some(next), self.edges(next).iter()));
            } else {
                order.extend(*node);
                path.pop();
            }
        }
        order
    }
}

pub struct Dominators {
    /// For each node, the span that its subtree takes in a preorder walk; empty if it is not reached.
    spans: Vec<Range<usize>>,
    /// Immediate dominators. A root has none, nor has a node that is not reached.
    parents: Vec<Option<Node>>,
    postorder: Vec<Node>,
}

impl Dominators {
    /// Several roots hang below a virtual node that leads to each.
    pub fn new(forward: &Graph, backward: &Graph, roots: &[Node]) -> Dominators {
        const UNKNOWN: usize = usize::MAX;
        let order = forward.postorder(roots);
        let top = order.len();
        let mut rank = vec![UNKNOWN; forward.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(at, &node)| rank[node] = at);

        // From here on nodes go by rank, and a parent outranks its children.
        let mut parent = vec![UNKNOWN; top];
        roots.iter().for_each(|&root| parent[rank[root]] = top);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in (0..top).rev() {
                let sources = backward.edges(order[at]).iter().map(|&source| rank[source]);
                let known =
                    sources.filter(|&source| source != UNKNOWN && parent[source] != UNKNOWN);
                let so_far = Some(parent[at]).filter(|&it| it != UNKNOWN);
                let common = so_far.into_iter().chain(known).reduce(|mut a, mut b| {
                    while a != b {
                        if a < b { a = parent[a] } else { b = parent[b] }
                    }
                    a
                });
                changed |= common != so_far;
                parent[at] = common.unwrap_or(UNKNOWN);
            }
        }

        let mut size = vec![1; top + 1];
        (0..top).for_each(|at| size[parent[at]] += size[at]);
        let mut next_free = vec![0; top + 1];
        let mut spans = vec![UNKNOWN..UNKNOWN; forward.len()];
        let mut parents = vec![None; forward.len()];
        for at in (0..top).rev() {
            debug_assert!(parent[at] > at, "a parent outranks its children");
            parents[order[at]] = order.get(parent[at]).copied();
            let start = next_free[parent[at]];
            next_free[parent[at]] += size[at];
            next_free[at] = start + 1;
            spans[order[at]] = start..start + size[at];
        }
        Dominators {
            spans,
            parents,
            postorder: order,
        }
    }

    pub fn parent(&self, node: Node) -> Option<Node> {
        self.parents[node]
    }

    /// The nodes that are reached, in reverse postorder.
    pub fn order(&self) -> impl Iterator<Item = Node> {
        self.postorder.iter().rev().copied()
    }

    pub fn reaches(&self, node: Node) -> bool {
        self.dominates(node, node)
    }

    pub fn dominates(&self, first: Node, second: Node) -> bool {
        self.spans[first].contains(&self.spans[second].start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// The definition: `second` is reached, but not once `first` is cut out.
    fn dominates_by_definition(
        lists: &[Vec<Node>],
        roots: &[Node],
        first: Node,
        second: Node,
    ) -> bool {
        let reached_avoiding = |avoid: Option<Node>| {
            let mut seen = vec![];
            let mut pending = roots.to_vec();
            while let Some(node) = pending.pop() {
                if Some(node) != avoid && !seen.contains(&node) {
                    seen.push(node);
                    pending.extend(&lists[node]);
                }
            }
            seen.contains(&second)
        };
        reached_avoiding(None) && !reached_avoiding(Some(first))
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn agrees_with_the_definition(lists in vec(vec(0..9usize, 0..3), 9), roots in vec(0..9usize, 1..3)) {
            let graph = Graph::new(lists.iter().map(|list| list.iter().copied()));
            let tree = Dominators::new(&graph, &graph.reversed(), &roots);
            for (a, b) in (0..9).flat_map(|a| (0..9).map(move |b| (a, b))) {
                prop_assert_eq!(tree.dominates(a, b), dominates_by_definition(&lists, &roots, a, b));
            }
        }
    }
}
