//! Copies a pointee into a new variable.

use rustc_hash::FxHashSet;

use super::pointer::Pointer;
use super::scratch_variable::ScratchVariable;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddCopyMemory {
    type Plan = (Site, ScratchVariable);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let target = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_descriptor, Op::CopyMemory)?;
        let Pointer { id: source, pointee, .. } = Pointer::usable_at(cx, self.source_id, site)?;
        require!(!cx.module.is_interface_block(pointee), source, "points to an interface block");
        require!(can_be_copied(&cx.module, pointee), source, "points to something that cannot be copied");
        Ok((site, ScratchVariable::plan(cx, target, self.storage_class, pointee, self.initializer_id)?))
    }

    fn apply(&self, (site, variable): Self::Plan, cx: &mut Context) {
        let target = variable.pointer.id;
        let copy = Instruction::effect(Op::CopyMemory, [target, Id(self.source_id)]);
        variable.add(&mut cx.module, site, [copy]);
        cx.add_irrelevant_pointee(target);
    }

    fn describe(&self) -> String {
        let (source, target) = (Id(self.source_id), Id(self.fresh_id));
        let (class, before) = (storage_class(self.storage_class), place(&self.instruction_descriptor));
        format!("copy the memory at {source} to a new {class} variable {target} before {before}")
    }
}

/// Whether the type is plain data. Like spirv-fuzz, this does not look into a sized array.
fn can_be_copied(module: &Module, ty: Id) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            Some(Type::Struct) => pending.extend(module.members(ty).filter(|&member| seen.insert(member))),
            Some(other) if other.is_scalar() || other.is_composite() => {}
            _ => return false,
        }
    }
    true
}
