//! A module's decorations, indexed.

use rustc_hash::FxHashMap;

use crate::spirv::{Decoration, Id, Module, Op, Section};

/// An id, or a member of a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target(pub Id, pub Option<u32>);

impl From<Id> for Target {
    fn from(id: Id) -> Target {
        Target(id, None)
    }
}

/// For each target, its decorations with their first operands.
pub struct Decorations(FxHashMap<Target, FxHashMap<Decoration, u32>>);

impl Decorations {
    pub fn new(module: &Module) -> Decorations {
        let mut all: FxHashMap<Target, FxHashMap<Decoration, u32>> = FxHashMap::default();
        for inst in module.section(Section::Annotations) {
            let (target, at) = match inst.op {
                Op::Decorate => (inst.id_at(0).into(), 1),
                Op::MemberDecorate => (Target(inst.id_at(0), Some(inst.word(1))), 2),
                Op::GroupDecorate | Op::GroupMemberDecorate => {
                    let group = all.get(&inst.id_at(0).into()).cloned().unwrap_or_default();
                    let has_members = inst.op == Op::GroupMemberDecorate;
                    for at in (1..inst.operands.len()).step_by(1 + usize::from(has_members)) {
                        let target = Target(inst.id_at(at), has_members.then(|| inst.word(at + 1)));
                        all.entry(target).or_default().extend(&group);
                    }
                    continue;
                }
                _ => continue,
            };
            let decoration = Decoration::from_u32(inst.word(at));
            all.entry(target)
                .or_default()
                .extend(decoration.map(|it| (it, inst.word(at + 1))));
        }
        Decorations(all)
    }

    pub fn get(&self, target: impl Into<Target>, decoration: Decoration) -> Option<u32> {
        self.0.get(&target.into())?.get(&decoration).copied()
    }

    pub fn has(&self, target: impl Into<Target>, decoration: Decoration) -> bool {
        self.get(target, decoration).is_some()
    }

    pub fn is_relaxed(&self, target: impl Into<Target>) -> bool {
        self.has(target, Decoration::RelaxedPrecision)
    }
}
