//! Which ids a module needs.
//!
//! This is the mark phase of a mark and sweep. The roots are the entry points and whatever must be
//! kept. A live function keeps each of its instructions that has an effect, and a live instruction
//! keeps all that it names. Names, decorations and interface lists keep nothing alive.

use rustc_hash::FxHashSet;

use super::Scope;
use super::interface::is_bound;
use super::prelude::*;

/// The ids that an instruction names, and those attached to it.
pub fn references(inst: &Instruction) -> impl Iterator<Item = Id> {
    [inst].into_iter().chain(inst.attached()).flat_map(|inst| {
        // In an instruction that we cannot decode, any word may be an id.
        let is_decoded = inst.op.known().is_some();
        let operands = inst.operands.iter().filter_map(move |it| {
            if is_decoded {
                it.id()
            } else {
                Some(Id(it.word()))
            }
        });
        [inst.ty]
            .into_iter()
            .chain(operands)
            .filter(|id| id.is_some())
    })
}

/// Whether an instruction in a block matters even if nothing uses its result.
pub fn has_effect(module: &Module, inst: &Instruction) -> bool {
    let is_passive = match inst.op {
        Op::Variable | Op::Load | Op::ImageTexelPointer => true,
        Op::ExtInst => module.ty(inst.ty) != Some(Type::Void),
        op => {
            op.is_pure()
                || (Op::SampledImage..=Op::ImageQuerySamples).contains(&op)
                || (Op::DPdx..=Op::FwidthCoarse).contains(&op)
        }
    };
    !inst.id.is_some() || !is_passive
}

/// Whether it only says something about its first operand, and so goes when that does.
pub fn describes_target(inst: &Instruction) -> bool {
    use Op as O;
    matches!(inst.op, O::Name | O::MemberName | O::TypeForwardPointer)
        || matches!(
            inst.op,
            O::Decorate
                | O::DecorateId
                | O::DecorateString
                | O::MemberDecorate
                | O::MemberDecorateString
        )
}

pub struct Liveness<'m> {
    module: &'m Module,
    scope: Scope,
    kept: &'m FxHashSet<Id>,
    pub live: FxHashSet<Id>,
}

impl<'m> Liveness<'m> {
    /// A `kept` id is live without a use, unless it is in a function that is not.
    pub fn of(module: &'m Module, scope: Scope, kept: &'m FxHashSet<Id>) -> Self {
        let mut liveness = Liveness {
            module,
            scope,
            kept,
            live: FxHashSet::default(),
        };
        liveness.mark(match scope {
            Scope::Body { function, .. } => vec![function],
            Scope::Module(_) | Scope::Defined(_) => liveness.roots(),
        });
        liveness
    }

    fn roots(&self) -> Vec<Id> {
        let module = self.module;
        let mut roots: Vec<Id> = self
            .kept
            .iter()
            .copied()
            .filter(|&id| module.function_of(id).is_none())
            .collect();
        roots.extend(module.trailing().iter().flat_map(references));
        for inst in Section::ALL
            .into_iter()
            .flat_map(|section| module.section(section))
        {
            match inst.op {
                Op::EntryPoint | Op::GroupDecorate | Op::GroupMemberDecorate => {
                    roots.extend(inst.ids().take(1))
                }
                _ if describes_target(inst) => roots.extend(inst.ids().skip(1)),
                _ if !inst.id.is_some() => roots.extend(references(inst)),
                // A constant can be the size of the workgroup.
                op if op.is_constant() && module.has_decoration(inst.id, Decoration::BuiltIn) => {
                    roots.push(inst.id)
                }
                _ if self.scope.keeps_interface() && is_bound(module, inst) => roots.push(inst.id),
                _ => {}
            }
        }
        let functions = module
            .functions()
            .map(Function::id)
            .filter(|_| self.scope.keeps_interface());
        roots.extend(
            functions.filter(|&id| module.has_decoration(id, Decoration::LinkageAttributes)),
        );
        roots
    }

    pub fn mark(&mut self, mut pending: Vec<Id>) {
        let module = self.module;
        while let Some(id) = pending.pop() {
            if !self.live.insert(id) {
                continue;
            }
            let Some(function) = module.function(id) else {
                pending.extend(module.def(id).into_iter().flat_map(references));
                continue;
            };
            let is_root =
                |inst: &&Instruction| has_effect(module, inst) || self.kept.contains(&inst.id);
            for root in function
                .instructions()
                .filter(|_| self.scope.covers(id))
                .filter(is_root)
            {
                pending.extend(
                    [root.id]
                        .into_iter()
                        .filter(|id| id.is_some())
                        .chain(references(root)),
                );
            }
        }
    }
}
