//! The cases of a structured switch, and how they may fall through.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Verified;
use super::structure::Structure;
use crate::spirv::cfg::Header;
use crate::spirv::dominators::Node;

impl Structure<'_> {
    pub fn verify_cases(&self, switch: Node, header: Header) -> Verified {
        let cfg = self.cfg;
        let targets = cfg.forward.edges(switch);
        let Some((&default, listed)) = targets.split_first() else {
            return Ok(());
        };
        let cases: FxHashSet<Node> = targets
            .iter()
            .copied()
            .filter(|&it| it != header.merge)
            .collect();

        let (mut falls_to, mut entered) = (FxHashMap::default(), FxHashSet::default());
        let mut visited = FxHashSet::default();
        for &case in targets
            .iter()
            .filter(|&&it| it != header.merge && visited.insert(it))
        {
            cfg.ensure(
                self.tree.dominates(switch, case),
                case,
                "is a case that its switch does not dominate",
            )?;
            if let Some(next) = self.fall_through(switch, header, case, &cases)? {
                cfg.ensure(
                    entered.insert(next),
                    next,
                    "is a case that two others fall through to",
                )?;
                falls_to.insert(case, next);
            }
        }

        // A default that is not also listed has no place in the order, so a case falls through it.
        let is_default_listed = listed.contains(&default);
        let mut runs = listed
            .chunk_by(|a, b| a == b)
            .filter_map(<[Node]>::first)
            .peekable();
        while let Some(case) = runs.next() {
            let next = match falls_to.get(case) {
                Some(next) if *next == default && !is_default_listed => falls_to.get(next),
                other => other,
            };
            let is_in_order = next.is_none() || next == runs.peek().copied();
            cfg.ensure(
                is_in_order,
                *case,
                "falls through to a case that is not the next one",
            )?;
        }
        Ok(())
    }

    /// The other case that `case` branches to, if any.
    fn fall_through(
        &self,
        switch: Node,
        header: Header,
        case: Node,
        cases: &FxHashSet<Node>,
    ) -> Verified<Option<Node>> {
        let cfg = self.cfg;
        let (mut next, mut seen, mut pending) =
            (None, FxHashSet::from_iter([header.merge]), vec![case]);
        while let Some(block) = pending.pop() {
            if !seen.insert(block) {
                continue;
            }
            if self.tree.dominates(case, block) {
                pending.extend(cfg.forward.edges(block));
            } else if cases.contains(&block) {
                cfg.ensure(
                    next.replace(block).is_none(),
                    case,
                    "falls through to two cases",
                )?;
            } else {
                let may_exit = self.selection_may_exit(switch, header, block);
                cfg.ensure(
                    may_exit,
                    case,
                    "is a case that branches into the middle of another",
                )?;
            }
        }
        Ok(next)
    }
}
