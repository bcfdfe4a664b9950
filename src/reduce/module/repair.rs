//! Making a function valid again after its edges have changed.
//!
//! Blocks that nothing leads to any more are dropped. Each `OpPhi` then gets exactly one input for
//! each predecessor. Last, an operand whose definition is gone, or no longer dominates the use, is
//! replaced by a placeholder of its type.

use rustc_hash::FxHashSet;

use super::prelude::*;

fn named_blocks(block: &Block) -> impl Iterator<Item = Id> {
    block
        .successors()
        .chain(block.merge_block())
        .chain(block.continue_target())
}

/// The blocks that branches and merge instructions lead to from the entry.
pub fn reached(module: &Module, function: &Function) -> FxHashSet<Id> {
    let mut pending: Vec<Id> = function.entry().map(Block::id).into_iter().collect();
    let mut reached = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(module.block(id).into_iter().flat_map(named_blocks));
        }
    }
    reached
}

impl Editor<'_> {
    pub fn repair(&mut self, function: Id) {
        for block in self.drop_lost_blocks(function) {
            self.fit_phis(block);
        }
        self.replace_lost_values(function);
    }

    /// Returns the blocks that stay.
    fn drop_lost_blocks(&mut self, function: Id) -> Vec<Id> {
        let Some(function) = self.module.function(function) else {
            return vec![];
        };
        let mut staying = reached(&self.module, function);
        staying.extend(
            function
                .blocks()
                .map(Block::id)
                .filter(|block| self.kept.contains(block)),
        );
        while let Some(dangling) = function.blocks().find(|block| {
            staying.contains(&block.id())
                && !named_blocks(block).all(|named| staying.contains(&named))
        }) {
            staying.remove(&dangling.id());
        }
        let (kept, lost): (Vec<Id>, Vec<Id>) = function
            .blocks()
            .map(Block::id)
            .partition(|it| staying.contains(it));
        // The entry goes only if it names a block that never existed, which the verifier reports.
        for &block in lost.iter().rev().filter(|_| !kept.is_empty()) {
            self.module.take_block(block);
        }
        kept
    }

    /// Gives each `OpPhi` one input for each predecessor.
    fn fit_phis(&mut self, block: Id) {
        let Some((found, cfg)) = self.module.block(block).zip(self.module.cfg(block)) else {
            return;
        };
        let (phis, predecessors) = (found.phis().to_vec(), cfg.distinct_predecessors(block));
        if predecessors.is_empty() {
            self.module
                .edit_block(block, |body| drop(body.drain(..phis.len())));
            return;
        }
        for (index, phi) in phis.iter().enumerate() {
            let mut inputs: Vec<_> = phi
                .phi_inputs()
                .filter(|(_, from)| predecessors.contains(from))
                .collect();
            for &from in predecessors.iter().filter(|&&from| !phi.uses(from)) {
                let end = self.module.block(from).map(Block::ending);
                inputs.extend(
                    end.and_then(|end| self.placeholder(phi.ty, end))
                        .map(|value| (value, from)),
                );
            }
            let operands = Instruction::phi(phi.ty, phi.id, inputs).operands;
            self.module
                .edit(Site { block, index }, |phi| phi.operands = operands);
        }
    }

    /// Finds placeholders for the operands that are gone, or no longer dominate their use.
    fn replace_lost_values(&mut self, function: Id) {
        let mut lost = self.lost_values(function);
        let variables = |module: &Module| Some(module.function(function)?.entry()?.body.len());
        while let Some((site, operand, ty, needed_at)) = lost.pop() {
            let before = variables(&self.module);
            let Some(value) = self.placeholder(ty, needed_at) else {
                return;
            };
            if variables(&self.module) == before {
                self.module.edit(site, |inst| inst.set_id(operand, value));
            } else {
                // A new variable has moved the sites in the entry block.
                lost = self.lost_values(function);
            }
        }
    }

    /// Each one's user, position and type, and where a placeholder must be available.
    fn lost_values(&self, function: Id) -> Vec<(Site, usize, Id, Site)> {
        let (module, before) = (&self.module, self.analysis.module);
        let mut lost = vec![];
        for (site, inst) in module
            .function(function)
            .into_iter()
            .flat_map(Function::sites)
        {
            for (operand, id) in
                (0..inst.operands.len()).map(|operand| (operand, inst.id_at(operand)))
            {
                let Some(ty) = before.site(id).and(before.type_id_of(id)) else {
                    continue;
                };
                let from = module
                    .block(inst.id_at(operand + 1))
                    .filter(|_| inst.op == Op::Phi);
                let needed_at = from.map_or(site, Block::ending);
                let is_there = module.site(id).is_some_and(|def| {
                    !module.is_reachable(needed_at.block)
                        || module.dominates(def.block, needed_at.block)
                });
                lost.extend((!is_there).then_some((site, operand, ty, needed_at)));
            }
        }
        lost
    }
}
