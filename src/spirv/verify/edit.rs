//! Checking only what an edit of a valid function can have broken.
//!
//! Snapshots share the blocks that an edit left alone, and the control-flow graph if it changed no
//! edge. The types in a shared block are as right as before. Its uses and the function's structure
//! need another look only if an edge has changed or a definition has left its block.

use std::ptr;

use super::{Verified, blocks, scope};
use crate::spirv::{Block, Id, Instruction, Module, Op};

impl Module {
    /// As [`Module::verify_function`], if that holds in `before`, a snapshot from which this module was
    /// made by edits that give no id another type.
    pub fn verify_edit(&self, before: &Module, id: Id) -> Verified {
        let (Some(old), Some(new)) = (before.function(id), self.function(id)) else {
            return self.verify_function(id);
        };
        let is_shared = |block: &Block| {
            before
                .block(block.id())
                .is_some_and(|it| ptr::eq(it, block))
        };
        let keeps_definitions = |block: &Block| {
            let stays = |inst: &Instruction| {
                !inst.id.is_some() || self.site(inst.id).is_some_and(|it| it.block == block.id())
            };
            before
                .block(block.id())
                .is_none_or(|it| it.body.iter().all(stays))
        };
        self.verify_signature(new)?;
        let changed = Vec::from_iter(new.blocks().filter(|block| !is_shared(block)));
        for block in &changed {
            blocks::verify_outline(self, new, block)?;
            self.verify_body(new, block)?;
        }
        let is_local = ptr::eq(old.cfg(), new.cfg())
            && old.params == new.params
            && changed.into_iter().all(keeps_definitions);
        if is_local {
            return Ok(());
        }
        for block in new.blocks().filter(|block| is_shared(block)) {
            blocks::verify_targets(self, new, block)?;
            for (site, inst) in block.sites() {
                let is_defined = inst.ids().all(|id| self.def(id).is_some());
                if !is_defined || inst.op == Op::Phi {
                    self.verify_site(new, site, inst)?;
                } else {
                    scope::verify_availability(self, new, site, inst)?;
                }
            }
        }
        self.verify_flow(new)
    }
}
