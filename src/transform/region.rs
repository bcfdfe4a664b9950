//! Groups of blocks with one way in and one way out.

use rustc_hash::FxHashSet;

use super::prelude::*;

/// The blocks that `entry` dominates and `exit` post-dominates.
pub struct Region {
    pub function: Id,
    pub entry: Id,
    pub exit: Id,
    /// In layout order.
    pub blocks: Vec<Id>,
    members: FxHashSet<Id>,
}

impl Region {
    /// Requires that only `exit` branches out, and that no construct lies partly inside. Whether
    /// `exit` may itself be a header is for the caller to say.
    pub fn between(cx: &Context, entry: u32, exit: u32) -> Checked<Region> {
        let (entry, exit) = (cx.block(entry)?.id(), cx.block(exit)?.id());
        let function = cx.function_of(entry)?;
        let cfg = function.cfg();
        require!(
            cfg.dominates(entry, exit),
            entry,
            "does not dominate the region's exit"
        );
        require!(
            cfg.post_dominates(exit, entry),
            exit,
            "does not post-dominate the region's entry"
        );

        let is_inside =
            |&block: &Id| cfg.dominates(entry, block) && cfg.post_dominates(exit, block);
        let blocks: Vec<Id> = function.blocks().map(Block::id).filter(is_inside).collect();
        let region = Region {
            function: function.id(),
            entry,
            exit,
            members: blocks.iter().copied().collect(),
            blocks,
        };
        for block in function.blocks().filter(|block| block.id() != exit) {
            let inside = region.contains(block.id());
            let leaves = inside && !block.successors().all(|next| region.contains(next));
            require!(!leaves, block.id(), "branches out of the region");
            let mut declared = block
                .merge_block()
                .into_iter()
                .chain(block.continue_target());
            require!(
                declared.all(|it| region.contains(it) == inside),
                block.id(),
                "heads a construct that is only partly in the region",
            );
        }
        Ok(region)
    }

    pub fn contains(&self, block: Id) -> bool {
        self.members.contains(&block)
    }

    /// The region's blocks in `module`, in layout order.
    pub fn blocks_in<'m>(&self, module: &'m Module) -> impl Iterator<Item = &'m Block> {
        self.blocks.iter().filter_map(|&block| module.block(block))
    }
}
