//! Making cuts on a copy of the module.
//!
//! Cuts know instructions by their sites in the analysed module, so a removed instruction leaves a
//! tombstone until all cuts are made. Replacements of ids and joins of blocks wait too, and are made
//! in one walk, so that any number of cuts takes linear time. Each function whose edges changed is
//! repaired. Last, dead code goes, but only what the cuts killed: code that was unused before may
//! hold the bug.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Scope;
use super::liveness::{Liveness, describes_target};
use super::prelude::*;

/// Holds the place of a removed instruction until all cuts are made, so that sites stay put.
const TOMBSTONE: Op = Op(u32::MAX);

/// An instruction's opcode, result and operands.
type Wording = (Op, Id, SmallVec<[Operand; 4]>);

pub struct Editor<'a> {
    pub module: Module,
    /// The module before any cut.
    pub analysis: &'a Analysis<'a>,
    /// What stays although nothing uses it or leads to it.
    pub kept: FxHashSet<Id>,
    /// The blocks to join to their predecessors, where that changes no construct.
    pub joined: FxHashSet<Id>,
    /// The instructions that lose what is attached to them.
    pub bared: FxHashSet<Tag>,
    /// The results to remove that stand outside blocks and that nothing uses.
    pub discarded: FxHashSet<Id>,
    /// The undefined values and constants found so far, by opcode and type.
    pub(super) placeholders: FxHashMap<Op, FxHashMap<Id, Id>>,
    /// The functions that need repair, since their edges have changed.
    rewired: BTreeSet<Id>,
    replacements: FxHashMap<Id, Id>,
    restated: FxHashMap<Wording, Option<Instruction>>,
}

impl<'a> Editor<'a> {
    /// Makes the cuts, and repairs the result.
    pub fn new<'c>(analysis: &'a Analysis<'a>, cuts: impl IntoIterator<Item = &'c Cut>) -> Self {
        let mut editor = Editor {
            module: analysis.module.clone(),
            analysis,
            kept: analysis.unused.clone(),
            joined: FxHashSet::default(),
            bared: FxHashSet::default(),
            discarded: FxHashSet::default(),
            placeholders: FxHashMap::default(),
            rewired: BTreeSet::new(),
            replacements: FxHashMap::default(),
            restated: FxHashMap::default(),
        };
        cuts.into_iter().for_each(|cut| (cut.make)(&mut editor));
        editor.retain_in_blocks(|inst| inst.op != TOMBSTONE);
        editor.apply_replacements();
        for function in std::mem::take(&mut editor.rewired) {
            editor.repair(function);
        }
        editor.join_blocks();
        editor.apply_restatements();
        if !editor.bared.is_empty() || !editor.discarded.is_empty() {
            let (bared, discarded) = (
                std::mem::take(&mut editor.bared),
                std::mem::take(&mut editor.discarded),
            );
            editor.rewrite(|inst| {
                if bared.contains(&inst.tag()) {
                    inst.lines = None;
                }
                !discarded.contains(&inst.id)
            });
        }
        editor
    }

    fn retain_in_blocks(&mut self, keep: impl Fn(&Instruction) -> bool) {
        retain_in_blocks(&mut self.module, self.analysis.scope, keep);
    }

    /// The results in blocks that only the removed code needed, last first.
    pub fn dead_results(&self) -> Vec<Id> {
        let live = Liveness::of(&self.module, self.analysis.scope, &self.kept).live;
        let results = self
            .analysis
            .scope
            .functions(&self.module)
            .flat_map(Function::sites)
            .map(|(_, inst)| inst.id);
        let mut dead_results: Vec<Id> = results
            .filter(|id| id.is_some() && !live.contains(id))
            .collect();
        dead_results.reverse();
        dead_results
    }

    /// The module without what nothing needs any more, apart from `also_kept` and what that needs.
    pub fn without_dead_code(&self, also_kept: impl IntoIterator<Item = Id>) -> Module {
        let (scope, kept) = (
            self.analysis.scope,
            self.kept.iter().copied().chain(also_kept).collect(),
        );
        let live = Liveness::of(&self.module, scope, &kept).live;
        // What named a missing id from the start is for a cut of its own, since the bug may need it.
        let before = self.analysis.module;
        let was_missing = |id: Id| before.def(id).is_none() && self.module.def(id).is_none();
        let is_live = |id: Id| !id.is_some() || live.contains(&id) || was_missing(id);
        let mut cleaned = self.module.clone();
        if !scope.is_module() {
            retain_in_blocks(&mut cleaned, scope, |inst| is_live(inst.id));
            return cleaned;
        }
        let annotations = self.module.section(Section::Annotations).iter();
        let grouped = annotations
            .filter(|inst| !describes_target(inst))
            .flat_map(|inst| inst.ids().skip(1));
        grouped
            .filter(|&id| !is_live(id))
            .for_each(|id| cleaned.undecorate(id));
        let mut cleaned = cleaned.rewrite(|inst| {
            if inst.op == Op::EntryPoint {
                inst.operands
                    .retain(|operand| operand.id().is_none_or(is_live));
            }
            is_live(if describes_target(inst) {
                inst.id_at(0)
            } else {
                inst.id
            })
        });
        // An id keeps its meaning throughout a reduction.
        cleaned.reserve(Id(self.module.bound().saturating_sub(1)));
        cleaned
    }

    pub fn fresh_id(&mut self) -> Id {
        let id = Id(self.module.bound());
        self.module.reserve(id);
        id
    }

    pub fn remove(&mut self, site: Site) {
        self.module
            .edit(site, |inst| *inst = Instruction::effect(TOMBSTONE, []));
    }

    /// Replaces or removes an instruction outside functions, with any that are just like it.
    pub fn restate(&mut self, old: &Instruction, new: Option<Instruction>) {
        self.restated
            .entry((old.op, old.id, old.operands.clone()))
            .or_insert(new);
    }

    pub fn is_restated(&self, inst: &Instruction) -> bool {
        self.restated
            .contains_key(&(inst.op, inst.id, inst.operands.clone()))
    }

    fn apply_restatements(&mut self) {
        let restated = std::mem::take(&mut self.restated);
        for section in Section::ALL.into_iter().filter(|_| !restated.is_empty()) {
            self.module.edit_section(section, |all| {
                all.retain_mut(|inst| {
                    match restated.get(&(inst.op, inst.id, inst.operands.clone())) {
                        Some(Some(new)) => {
                            inst.clone_from(new);
                            true
                        }
                        found => found.is_none(),
                    }
                })
            });
        }
    }

    /// Has the code use `new` wherever it used `old`. The first replacement of an id stands.
    pub fn replace(&mut self, old: Id, new: Id) {
        let new = self.replacement(new);
        if new != old {
            self.replacements.entry(old).or_insert(new);
        }
    }

    /// The id that takes the place of `id` in the end, which may be itself.
    pub fn replacement(&mut self, id: Id) -> Id {
        let chain = std::iter::successors(Some(id), |link| self.replacements.get(link).copied());
        let mut chain: SmallVec<[Id; 4]> = chain.collect();
        let last = chain.pop().unwrap_or(id);
        self.replacements
            .extend(chain.into_iter().map(|link| (link, last)));
        last
    }

    /// Makes the replacements that are waiting. A cut that copies code must do this first.
    pub fn apply_replacements(&mut self) {
        if self.replacements.is_empty() {
            return;
        }
        // This shortens every chain to one link.
        for old in self.replacements.keys().copied().collect::<Vec<_>>() {
            self.replacement(old);
        }
        let replacements = std::mem::take(&mut self.replacements);
        for function in self.analysis.functions().map(Function::id) {
            self.module
                .rename_uses(function, |_, id| *replacements.get(&id).unwrap_or(&id));
        }
    }

    /// As [`Module::rewrite`], but the id bound stays.
    pub fn rewrite(&mut self, keep: impl FnMut(&mut Instruction) -> bool) {
        self.apply_replacements();
        self.placeholders.clear();
        let last = Id(self.module.bound().saturating_sub(1));
        self.module = self.module.rewrite(keep);
        self.module.reserve(last);
    }

    /// Replaces a block's merge instruction and terminator.
    pub fn set_ending(&mut self, block: Id, ending: impl IntoIterator<Item = Instruction>) {
        let Some(start) = self.module.block(block).map(|block| block.ending().index) else {
            return;
        };
        self.module
            .edit_block(block, |body| drop(body.splice(start.., ending)));
        self.rewire(block);
    }

    /// Has the function around `block` repaired once all cuts are made.
    pub fn rewire(&mut self, block: Id) {
        let function = self.module.function_of(block).map(Function::id);
        self.rewired.extend(function);
    }
}

fn retain_in_blocks(module: &mut Module, scope: Scope, keep: impl Fn(&Instruction) -> bool) {
    let blocks = scope.functions(module).flat_map(Function::blocks);
    for block in blocks
        .filter(|block| !block.body.iter().all(&keep))
        .map(Block::id)
        .collect::<Vec<_>>()
    {
        module.edit_block(block, |body| body.retain(&keep));
    }
}
