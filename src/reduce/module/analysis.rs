//! What the passes need to know of a module: who uses each id, and what is already unused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::interface::{is_bound, with_parts};
use super::liveness::{Liveness, describes_target, has_effect, references};
use super::prelude::*;
use super::repair::reached;
use crate::interpreter::Trace;

pub struct Analysis<'m> {
    pub module: &'m Module,
    pub scope: Scope,
    /// Definitions that nothing needs, less those that only such definitions need, and blocks that
    /// nothing leads to. The bug may lie in one, so they stay until a cut of their own removes them.
    pub unused: FxHashSet<Id>,
    /// What must stay as it is for the pipeline's sake.
    pub frozen: FxHashSet<Id>,
    /// What the module did, if it has been run.
    pub trace: Option<&'m Trace>,
    users: FxHashMap<Id, Vec<&'m Instruction>>,
}

impl<'m> Analysis<'m> {
    pub fn new(module: &'m Module, scope: Scope) -> Analysis<'m> {
        let sections = Section::ALL
            .into_iter()
            .filter(|_| scope.is_module())
            .flat_map(|it| module.section(it));
        let all: Vec<_> = sections
            .chain(scope.functions(module).flat_map(Function::instructions))
            .collect();
        let mut users: FxHashMap<Id, Vec<&Instruction>> = FxHashMap::default();
        for &inst in all.iter().filter(|inst| !describes_target(inst)) {
            let count = if inst.op == Op::EntryPoint {
                1
            } else {
                usize::MAX
            };
            references(inst)
                .take(count)
                .for_each(|id| users.entry(id).or_default().push(inst));
        }

        let removable = |inst: &&Instruction| {
            inst.id.is_some()
                && !(module.function_of(inst.id).is_some() && has_effect(module, inst))
        };
        let definitions: Vec<Id> = all
            .into_iter()
            .filter(removable)
            .map(|inst| inst.id)
            .collect();
        let nothing = FxHashSet::default();
        let mut liveness = Liveness::of(module, scope, &nothing);
        let mut unused = FxHashSet::default();
        // Whatever is left after those without users is part of a cycle.
        for &id in definitions
            .iter()
            .filter(|id| !users.contains_key(id))
            .chain(definitions.iter().rev())
        {
            if !liveness.live.contains(&id) {
                unused.insert(id);
                liveness.mark(vec![id]);
            }
        }
        for function in scope.functions(module) {
            let reached = reached(module, function);
            unused.extend(
                function
                    .blocks()
                    .map(Block::id)
                    .filter(|block| !reached.contains(block)),
            );
        }
        let frozen = if scope.keeps_interface() {
            with_parts(module, |it| is_bound(module, it))
        } else {
            FxHashSet::default()
        };
        Analysis {
            module,
            scope,
            unused,
            frozen,
            trace: None,
            users,
        }
    }

    pub fn with_trace(self, trace: Option<&'m Trace>) -> Analysis<'m> {
        Analysis { trace, ..self }
    }

    pub fn functions(&self) -> impl Iterator<Item = &'m Function> + use<'m> {
        self.scope.functions(self.module)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &'m Block> + use<'m> {
        self.functions().flat_map(Function::blocks)
    }

    pub fn sites(&self) -> impl Iterator<Item = (Site, &'m Instruction)> + use<'m> {
        self.blocks().flat_map(Block::sites)
    }

    /// Once for each use.
    pub fn users(&self, id: Id) -> &[&'m Instruction] {
        self.users.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The functions and computed values that only `inst` uses.
    pub fn dependants(&self, inst: &Instruction) -> Vec<Id> {
        let module = self.module;
        let is_code = |&id: &Id| {
            module.function(id).is_some()
                || module.site(id).is_some() && module.op(id) != Some(Op::Variable)
        };
        self.used_only_by(inst).filter(is_code).collect()
    }

    /// All that only `inst` uses, its type and other declarations included.
    pub fn used_only_by(&self, inst: &Instruction) -> impl Iterator<Item = Id> {
        let is_only_user =
            move |&id: &Id| self.users(id).iter().all(|user| std::ptr::eq(*user, inst));
        references(inst).filter(is_only_user)
    }
}
