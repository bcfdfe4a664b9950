//! Choosing values and pointers for a new instruction to use.

use super::hazards::{is_listed, is_plain, may_be_undefined};
use super::recorder::Recorder;
use crate::spirv::{Id, Instruction, Op, Site, StorageClass, Type};

#[derive(Clone, Copy)]
pub struct Value {
    pub id: Id,
    pub ty: Id,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Id,
}

impl Recorder<'_> {
    /// A definition in scope that suits. The function's own are favoured, since a compiler folds
    /// constants away before they reach much of it.
    fn in_scope(&self, site: Site, suits: impl Fn(&Instruction) -> bool) -> Option<&Instruction> {
        let (module, function) = (self.module(), self.module().function_of(site.block)?);
        let suits = |inst: &&Instruction| inst.ty.is_some() && suits(inst);
        let earlier = function
            .blocks()
            .filter(|block| function.cfg().dominates(block.id(), site.block));
        let code = earlier.flat_map(|block| {
            block.body.iter().take(if block.id() == site.block {
                site.index
            } else {
                usize::MAX
            })
        });
        let local = self
            .rng
            .pick(function.params.iter().chain(code).filter(suits));
        let global = || self.rng.pick(module.globals().iter().filter(suits));
        local
            .filter(|_| self.rng.percent(80))
            .or_else(global)
            .or(local)
    }

    /// Plain data that is available before `site`, and is defined unless the site is dead.
    pub fn value(&self, site: Site, suits: impl Fn(Value) -> bool) -> Option<Value> {
        let value = |inst: &Instruction| Value {
            id: inst.id,
            ty: inst.ty,
        };
        let chosen = self.in_scope(site, |inst| {
            suits(value(inst)) && is_plain(self.module(), inst.ty)
        })?;
        (self.is_dead(site) || !may_be_undefined(self.module(), chosen.id)).then(|| value(chosen))
    }

    /// As [`Recorder::value`], by the sort of its type.
    pub fn value_like(&self, site: Site, suits: impl Fn(Type) -> bool) -> Option<Value> {
        self.value(site, |value| self.module().ty(value.ty).is_some_and(&suits))
    }

    /// Something of this type for a place where any value will do.
    pub fn filler(&mut self, site: Site, ty: Id) -> Option<Id> {
        let available = self
            .value(site, |value| value.ty == ty)
            .filter(|_| self.rng.percent(80));
        available
            .map(|value| value.id)
            .or_else(|| self.irrelevant_zero(ty))
    }

    /// A value and a place just before one of its uses, so that a synonym made there can replace it.
    pub fn operand(&self, suits: impl Fn(Type) -> bool) -> Option<(Site, Value)> {
        let module = self.module();
        let used = self
            .use_of(|id| module.type_of(id).is_some_and(&suits) && module.function(id).is_none())?;
        let value = Value {
            id: used.id,
            ty: module.type_id_of(used.id)?,
        };
        is_plain(module, module.pointee(value.ty).unwrap_or(value.ty))
            .then_some((self.site_before(used)?, value))
    }

    /// A pointer that is available before `site`, to memory that the entry points may use.
    pub fn pointer(&self, site: Site, suits: impl Fn(Pointer) -> bool) -> Option<Pointer> {
        let module = self.module();
        let pointer = |inst: &Instruction| match module.ty(inst.ty)? {
            Type::Pointer { class, pointee } => Some(Pointer {
                id: inst.id,
                class,
                pointee,
            }),
            _ => None,
        };
        let is_usable = |inst: &Instruction| inst.op != Op::Variable || is_listed(module, inst);
        pointer(self.in_scope(site, |inst| {
            pointer(inst).is_some_and(&suits) && is_usable(inst)
        })?)
    }

    /// Random indices into a composite type, at least one, and the type that they lead to.
    pub fn path_into(&self, mut ty: Id) -> Option<(Vec<u32>, Id)> {
        let mut path = vec![];
        while let Some(count) = self
            .module()
            .part_count(ty)
            .filter(|_| path.is_empty() || self.rng.percent(70))
        {
            let index = self.rng.below(count);
            ty = self.module().part_type(ty, index)?;
            path.push(index);
        }
        (!path.is_empty()).then_some((path, ty))
    }
}
