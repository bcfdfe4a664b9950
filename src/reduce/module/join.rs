//! Joining any number of blocks to their predecessors in one walk.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;

/// The block that `block` can be appended to without changing any construct: its only predecessor,
/// if that leads nowhere else.
pub fn plain_predecessor(module: &Module, block: Id) -> Option<Id> {
    let cfg = module.cfg(block)?;
    let mut predecessors = cfg.predecessors(block);
    let only = predecessors.next().filter(|_| predecessors.len() == 0)?;
    let before = module.block(only)?;
    let is_plain = before.terminator().op == Op::Branch
        && before.merge().is_none()
        && !cfg.is_merge_or_continue(block)
        && module.block_position(only)?.1 < module.block_position(block)?.1;
    is_plain.then_some(only)
}

impl Editor<'_> {
    /// Joins those of [`Editor::joined`] that have a [`plain_predecessor`].
    pub(super) fn join_blocks(&mut self) {
        if self.joined.is_empty() {
            return;
        }
        for function in self.analysis.functions().map(Function::id) {
            // Each chain of blocks, by its first. The walk meets a block after its predecessor.
            let mut chains: FxHashMap<Id, Vec<Block>> = FxHashMap::default();
            let mut heads: FxHashMap<Id, Id> = FxHashMap::default();
            let blocks = self
                .module
                .function(function)
                .into_iter()
                .flat_map(Function::blocks);
            for block in blocks.filter(|block| self.joined.contains(&block.id())) {
                if let Some(before) = plain_predecessor(&self.module, block.id()) {
                    let head = *heads.get(&before).unwrap_or(&before);
                    heads.insert(block.id(), head);
                    chains.entry(head).or_default().push(block.clone());
                }
            }
            let gone: FxHashSet<Id> = heads.into_keys().collect();
            self.module
                .retain_blocks(function, |block| !gone.contains(&block));
            for (head, chain) in chains {
                self.append(head, chain);
            }
        }
        self.apply_replacements();
    }

    fn append(&mut self, head: Id, chain: Vec<Block>) {
        for block in &chain {
            self.replace(block.id(), head);
            // With one predecessor, an `OpPhi` is just its one value.
            block
                .phis()
                .iter()
                .for_each(|phi| self.replace(phi.id, phi.id_at(0)));
        }
        self.module.edit_block(head, |body| {
            for block in chain {
                let branch = body.pop();
                debug_assert!(branch.is_some_and(|it| it.op == Op::Branch));
                body.extend(block.body.into_iter().filter(|inst| inst.op != Op::Phi));
            }
        });
    }
}
