//! Making a function valid again after its edges have changed.
//!
//! Blocks that nothing leads to any more are dropped. Each `OpPhi` then gets exactly one input for
//! each predecessor. Last, an operand whose definition is gone, or no longer dominates the use, is
//! replaced by a placeholder of its type.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use crate::spirv::Cfg;

/// The blocks that branches and merge instructions lead to from the entry.
pub fn reached(module: &Module, function: &Function) -> FxHashSet<Id> {
    let mut pending: Vec<Id> = function.entry().map(Block::id).into_iter().collect();
    let mut reached = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(module.block(id).into_iter().flat_map(Block::named_blocks));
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
        // An unreachable block stays if it is to be kept, unless it names one that goes.
        let mut named_by: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
        for block in function
            .blocks()
            .filter(|block| self.kept.contains(&block.id()))
        {
            if staying.insert(block.id()) {
                for named in block.named_blocks() {
                    named_by.entry(named).or_default().push(block.id());
                }
            }
        }
        let blocks = function.blocks().map(Block::id);
        let mut going: Vec<Id> = blocks.clone().filter(|it| !staying.contains(it)).collect();
        while let Some(block) = going.pop() {
            staying.remove(&block);
            going.extend(named_by.remove(&block).unwrap_or_default());
        }
        let left = blocks.filter(|block| staying.contains(block)).collect();
        self.module
            .retain_blocks(function.id(), |block| staying.contains(&block));
        left
    }

    /// Gives each `OpPhi` one input for each predecessor.
    fn fit_phis(&mut self, block: Id) {
        let Some((found, cfg)) = self.module.block(block).zip(self.module.cfg(block)) else {
            return;
        };
        let (phis, predecessors) = (found.phis().to_vec(), cfg.distinct_predecessors(block));
        // An `OpPhi` that was wrong from the start may be the bug.
        let is_unchanged = |before: &Cfg| before.distinct_predecessors(block) == predecessors;
        if phis.is_empty() || self.analysis.module.cfg(block).is_some_and(is_unchanged) {
            return;
        } else if predecessors.is_empty() {
            self.module
                .edit_block(block, |body| drop(body.drain(..phis.len())));
            return;
        }
        let is_predecessor: FxHashSet<Id> = predecessors.iter().copied().collect();
        for (index, phi) in phis.iter().enumerate() {
            let mut inputs: Vec<_> = phi
                .phi_inputs()
                .filter(|(_, from)| is_predecessor.contains(from))
                .collect();
            let named: FxHashSet<Id> = inputs.iter().map(|&(_, from)| from).collect();
            for &from in predecessors.iter().filter(|from| !named.contains(from)) {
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
                    // A use that its definition never dominated may be the bug.
                    let was_wrong = || {
                        before.is_reachable(needed_at.block)
                            && before.in_same_function(def.block, needed_at.block)
                            && !before.dominates(def.block, needed_at.block)
                    };
                    !module.is_reachable(needed_at.block)
                        || module.dominates(def.block, needed_at.block)
                        || was_wrong()
                });
                lost.extend((!is_there).then_some((site, operand, ty, needed_at)));
            }
        }
        lost
    }
}
