//! Decorations and names.

use super::{Decoration, Id, Instruction, Module, Op, Operand, Section};

fn applies_group(inst: &Instruction) -> bool {
    matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate)
}

/// The ids that an annotation decorates.
pub(super) fn targets(inst: &Instruction) -> impl Iterator<Item = Id> {
    let (skip, count) = if applies_group(inst) {
        (1, usize::MAX)
    } else {
        (0, 1)
    };
    inst.ids().skip(skip).take(count)
}

impl Module {
    pub fn is_decorated(&self, id: Id) -> bool {
        self.annotated.get(id) != (0, 0)
    }

    fn annotations_of(&self, id: Id) -> impl Iterator<Item = &Instruction> {
        let (start, end) = self.annotated.get(id);
        self.section(Section::Annotations)[start as usize..end as usize]
            .iter()
            .filter(move |inst| targets(inst).any(|target| target == id))
    }

    /// The instructions that decorate `id` or its members, directly or through a group.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = &Instruction> {
        self.annotations_of(id).flat_map(|inst| {
            let (direct, group) = if applies_group(inst) {
                (None, inst.id_at(0))
            } else {
                (Some(inst), Id::NONE)
            };
            direct.into_iter().chain(self.annotations_of(group))
        })
    }

    /// The first instruction that gives `id`, or one of its members, this decoration.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<&Instruction> {
        self.decorations(id).find(|inst| {
            let on_member = matches!(inst.op, Op::MemberDecorate | Op::MemberDecorateString);
            inst.word(1 + usize::from(on_member)) == decoration as u32
        })
    }

    pub fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// Whether the type is the struct of a uniform, storage or interface block.
    pub fn is_interface_block(&self, ty: Id) -> bool {
        self.has_decoration(ty, Decoration::Block)
            || self.has_decoration(ty, Decoration::BufferBlock)
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration) {
        let inst = Instruction::effect(Op::Decorate, [id]).with_literals([decoration as u32]);
        self.add(Section::Annotations, inst);
    }

    /// Removes the names and decorations of `id`.
    pub fn strip(&mut self, id: Id) {
        if !id.is_some() {
            return;
        }
        if self
            .section(Section::Names)
            .iter()
            .any(|name| name.id_at(0) == id)
        {
            self.edit_section(Section::Names, |names| {
                names.retain(|name| name.id_at(0) != id)
            });
        }
        self.undecorate(id);
    }

    /// Removes the decorations of `id`.
    pub fn undecorate(&mut self, id: Id) {
        if !self.is_decorated(id) {
            return;
        }
        self.edit_section(Section::Annotations, |annotations| {
            annotations.retain_mut(|inst| {
                if !applies_group(inst) {
                    return inst.id_at(0) != id;
                }
                let width = if inst.op == Op::GroupDecorate { 1 } else { 2 };
                let mut entries: Vec<_> = inst
                    .operands
                    .get(1..)
                    .unwrap_or_default()
                    .chunks(width)
                    .collect();
                // As in spirv-opt, the last target fills the gap.
                while let Some(at) = entries.iter().position(|entry| entry[0] == Operand::Id(id)) {
                    entries.swap_remove(at);
                }
                inst.operands = inst
                    .operands
                    .iter()
                    .take(1)
                    .chain(entries.concat().iter())
                    .copied()
                    .collect();
                inst.operands.len() > 1
            });
        });
    }

    /// Passes the ids in names and decorations through `rename`.
    pub fn rename_annotated(&mut self, rename: impl Fn(Id) -> Id) {
        for section in [Section::Names, Section::Annotations] {
            if self
                .section(section)
                .iter()
                .flat_map(Instruction::ids)
                .any(|id| rename(id) != id)
            {
                self.edit_section(section, |all| {
                    all.iter_mut().for_each(|inst| inst.map_ids(&rename))
                });
            }
        }
    }
}
