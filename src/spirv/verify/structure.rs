//! The rules of structured control flow (section 2.11 of the SPIR-V specification).
//!
//! Dominance and reachability here are structural: a header has an edge to its merge block and to
//! its continue target. Constructs that even so cannot be reached are not checked.

use rustc_hash::FxHashSet;

use super::Verified;
use crate::spirv::cfg::Header;
use crate::spirv::dominators::{Dominators, Graph, Node};
use crate::spirv::{Cfg, Function, Op};

pub struct Structure<'f> {
    pub cfg: &'f Cfg,
    pub tree: Dominators,
    edges: Graph,
    post_dominators: Dominators,
    /// For each merge block, its header.
    merged_from: Vec<Option<Node>>,
    /// For each loop header, the block that branches back to it.
    latches: Vec<Option<Node>>,
}

impl Cfg {
    pub(super) fn verify_structure(&self, function: &Function) -> Verified {
        if self.labels.is_empty() {
            return Ok(());
        }
        let structure = Structure::new(self)?;
        for (block, header) in self.headers.iter().enumerate() {
            match *header {
                Some(Header {
                    merge,
                    continue_target: Some(target),
                    ..
                }) => {
                    structure.verify_loop(block, merge, target)?;
                    structure.verify_continue(block, merge, target)?;
                }
                Some(header) => structure.verify_selection(block, header)?,
                None => {}
            }
        }
        structure.verify_choices_have_merges(function)
    }
}

impl<'f> Structure<'f> {
    /// Checks the back edges on the way.
    fn new(cfg: &'f Cfg) -> Verified<Structure<'f>> {
        let edges = cfg.structural_graph();
        let backward = edges.reversed();
        let tree = Dominators::new(&edges, &backward, &[0]);
        let mut merged_from = vec![None; edges.len()];
        for (block, header) in cfg.headers.iter().enumerate() {
            header.inspect(|header| merged_from[header.merge] = Some(block));
        }
        Ok(Structure {
            latches: find_latches(cfg, &edges, &backward, &tree)?,
            post_dominators: Dominators::new(&backward, &edges, &exits(&edges, &backward)),
            cfg,
            tree,
            edges,
            merged_from,
        })
    }

    fn verify_selection(&self, block: Node, header: Header) -> Verified {
        if !self.tree.reaches(block) {
            return Ok(());
        }
        self.verify_dominates_merge(block, header.merge)?;
        let is_inside = |it| !self.tree.dominates(header.merge, it);
        self.verify_construct(block, is_inside, |target| {
            self.selection_may_exit(block, header, target)
        })?;
        if header.is_switch {
            self.verify_cases(block, header)
        } else {
            Ok(())
        }
    }

    fn verify_loop(&self, header: Node, merge: Node, target: Node) -> Verified {
        let (cfg, tree) = (self.cfg, &self.tree);
        if !tree.reaches(header) {
            return Ok(());
        }
        self.verify_dominates_merge(header, merge)?;
        let is_inside = |it| !tree.dominates(merge, it) && !tree.dominates(target, it);
        let body =
            self.verify_construct(header, is_inside, |exit| exit == merge || exit == target)?;
        for &source in cfg.backward.edges(target) {
            let may_continue = body.contains(&source) || self.latches[target] == Some(source);
            let holds = may_continue || target == header || !tree.reaches(source);
            cfg.ensure(
                holds,
                source,
                "branches to the continue target of a loop that it is not in",
            )?;
        }
        Ok(())
    }

    fn verify_continue(&self, header: Node, merge: Node, target: Node) -> Verified {
        let (cfg, tree) = (self.cfg, &self.tree);
        if !tree.reaches(target) {
            return Ok(());
        }
        let Some(latch) = self.latches[header] else {
            return cfg.ensure(false, header, "heads a loop that has no back edge");
        };
        let leads_to_latch = |it| self.post_dominators.dominates(latch, it);
        cfg.ensure(
            tree.dominates(target, latch),
            target,
            "does not dominate its loop's back edge",
        )?;
        cfg.ensure(
            leads_to_latch(target),
            target,
            "is a continue target with a path that avoids the back edge",
        )?;
        let is_inside = |it| leads_to_latch(it) || !tree.dominates(latch, it);
        self.verify_construct(target, is_inside, |exit| exit == header || exit == merge)
            .map(drop)
    }

    fn verify_dominates_merge(&self, header: Node, merge: Node) -> Verified {
        let holds = header != merge && self.tree.dominates(header, merge);
        self.cfg
            .ensure(holds, header, "does not dominate its merge block")
    }

    /// Checks the ways into and out of the blocks that `entry` dominates and leads to without leaving
    /// `is_inside`, and returns those blocks.
    fn verify_construct(
        &self,
        entry: Node,
        is_inside: impl Fn(Node) -> bool,
        may_exit: impl Fn(Node) -> bool,
    ) -> Verified<FxHashSet<Node>> {
        let (cfg, tree) = (self.cfg, &self.tree);
        let (mut members, mut order, mut pending) = (FxHashSet::default(), vec![], vec![entry]);
        while let Some(block) = pending.pop() {
            if tree.dominates(entry, block) && is_inside(block) && members.insert(block) {
                order.push(block);
                pending.extend(self.edges.edges(block));
            }
        }
        for block in order {
            let leaves_well = cfg
                .forward
                .edges(block)
                .iter()
                .all(|it| members.contains(it) || may_exit(*it));
            cfg.ensure(
                leaves_well,
                block,
                "leaves its construct by neither a merge, a break nor a continue",
            )?;
            if block != entry {
                let mut sources = cfg
                    .backward
                    .edges(block)
                    .iter()
                    .filter(|&&it| tree.reaches(it));
                cfg.ensure(
                    sources.all(|it| members.contains(it)),
                    block,
                    "is entered from outside its construct",
                )?;
                let nests = cfg.headers[block].is_none_or(|inner| members.contains(&inner.merge));
                cfg.ensure(
                    nests,
                    block,
                    "has its merge block outside the construct that it is in",
                )?;
            }
        }
        Ok(members)
    }

    /// Whether a branch may go from the selection that `block` heads to `target`: its own merge block,
    /// that of the nearest switch unless it is a switch itself, or an exit of the nearest loop.
    pub fn selection_may_exit(&self, block: Node, header: Header, target: Node) -> bool {
        let outwards = |&inner: &Node| {
            let own_header =
                self.merged_from[inner].filter(|&it| it != inner && self.tree.dominates(it, inner));
            own_header.or(self.tree.parent(inner))
        };
        let above =
            std::iter::successors(outwards(&block), outwards).filter_map(|it| self.cfg.headers[it]);
        let mut may_break_switch = !header.is_switch;
        if target == header.merge {
            return true;
        }
        for outer in above.filter(|outer| !self.tree.dominates(outer.merge, block)) {
            if outer.continue_target.is_some() {
                return target == outer.merge || Some(target) == outer.continue_target;
            }
            if outer.is_switch && std::mem::take(&mut may_break_switch) && target == outer.merge {
                return true;
            }
        }
        false
    }

    /// Without a merge instruction, one arm of a branch must be a block that an earlier one named.
    fn verify_choices_have_merges(&self, function: &Function) -> Verified {
        let cfg = self.cfg;
        let mut named = vec![false; cfg.labels.len()];
        for block in self.tree.order() {
            let header = cfg.headers[block];
            for declared in header.into_iter().flat_map(Header::declared) {
                named[declared] = true;
            }
            let op = function.blocks[block].terminator().op;
            if op != Op::Branch {
                let targets = cfg.forward.edges(block).iter();
                let new = targets
                    .filter(|&&it| !std::mem::replace(&mut named[it], true))
                    .count();
                let is_selection = header.is_some_and(|it| it.continue_target.is_none());
                cfg.ensure(
                    is_selection || op != Op::Switch && new < 2,
                    block,
                    "needs an OpSelectionMerge",
                )?;
            }
        }
        Ok(())
    }
}

/// Finds the branches that close a cycle, reachable or not, and checks that they end loops.
fn find_latches(
    cfg: &Cfg,
    edges: &Graph,
    backward: &Graph,
    tree: &Dominators,
) -> Verified<Vec<Option<Node>>> {
    let all = 0..edges.len();
    let roots: Vec<Node> = all
        .clone()
        .filter(|&it| backward.edges(it).is_empty())
        .chain(all.clone())
        .collect();
    let mut finished = vec![0; edges.len()];
    edges
        .postorder(&roots)
        .into_iter()
        .enumerate()
        .for_each(|(time, block)| finished[block] = time);

    let mut latches = vec![None; edges.len()];
    for source in all {
        for &header in cfg
            .forward
            .edges(source)
            .iter()
            .filter(|&&it| finished[it] >= finished[source])
        {
            cfg.ensure(
                cfg.headers[header].is_some_and(|it| it.continue_target.is_some()),
                header,
                "has a back edge but heads no loop",
            )?;
            let is_only = latches[header]
                .replace(source)
                .is_none_or(|other| other == source);
            cfg.ensure(
                is_only || !tree.reaches(header),
                header,
                "heads a loop that has two back edges",
            )?;
        }
    }
    Ok(latches)
}

/// The blocks where the function ends. A cycle with no way out ends at its last block.
fn exits(edges: &Graph, backward: &Graph) -> Vec<Node> {
    let mut exits: Vec<Node> = (0..edges.len())
        .filter(|&it| edges.edges(it).is_empty())
        .collect();
    loop {
        let mut ends = vec![false; edges.len()];
        backward
            .postorder(&exits)
            .into_iter()
            .for_each(|block| ends[block] = true);
        match ends.iter().rposition(|&ends| !ends) {
            Some(endless) => exits.push(endless),
            None => return exits,
        }
    }
}
