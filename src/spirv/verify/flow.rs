//! The rules of control flow that hold even without structure.

use super::{Verified, ensure};
use crate::spirv::Cfg;
use crate::spirv::cfg::Header;
use crate::spirv::dominators::Node;

impl Cfg {
    pub(super) fn ensure(&self, holds: bool, block: Node, problem: &'static str) -> Verified {
        ensure(holds, self.labels[block], problem)
    }

    pub(super) fn verify_layout(&self) -> Verified {
        if self.labels.is_empty() {
            return Ok(());
        }
        self.ensure(
            self.backward.edges(0).is_empty(),
            0,
            "is the entry block, and a branch targets it",
        )?;
        let mut is_merge = vec![false; self.labels.len()];
        for &Header { merge, .. } in self.headers.iter().flatten() {
            let is_taken = std::mem::replace(&mut is_merge[merge], true);
            self.ensure(!is_taken, merge, "is the merge block of two headers")?;
        }
        let tree = self.dominators();
        tree.order().try_for_each(|block| {
            self.ensure(
                tree.parent(block) < Some(block),
                block,
                "comes before a block that dominates it",
            )
        })
    }
}
