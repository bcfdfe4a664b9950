//! Declares a Private or Workgroup variable.

use rustc_hash::FxHashSet;

use super::scratch_variable::initializer_of;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddGlobalVariable {
    /// The storage class and the initializer.
    type Plan = (StorageClass, Option<Id>);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let Type::Pointer { class, pointee } = cx.ty(self.type_id)? else {
            return Err(Refusal::about(self.type_id, "is not a pointer type"));
        };
        require!(class as u32 == self.storage_class, self.type_id, "has another storage class");
        let is_private = class == StorageClass::Private;
        require!(is_private || class == StorageClass::Workgroup, "the variable must be Private or Workgroup");
        if self.initializer_id == 0 {
            return Ok((class, None));
        }
        require!(is_private, "a Workgroup variable cannot have an initializer");
        let initializer = initializer_of(cx, pointee, self.initializer_id)?;
        require!(has_fixed_value(&cx.module, initializer), initializer, "has no fixed value");
        Ok((class, Some(initializer)))
    }

    fn apply(&self, (class, initializer): Self::Plan, cx: &mut Context) {
        cx.module.add_global_variable(Id(self.type_id), Id(self.fresh_id), class, initializer);
        if self.value_is_irrelevant {
            cx.add_irrelevant_pointee(Id(self.fresh_id));
        }
    }

    fn describe(&self) -> String {
        let class = storage_class(self.storage_class);
        format!("declare {}, a {class} variable of type {}", Id(self.fresh_id), Id(self.type_id))
    }
}

/// Whether no part of a constant is undefined or open to specialisation.
fn has_fixed_value(module: &Module, constant: Id) -> bool {
    let (mut pending, mut seen) = (vec![constant], FxHashSet::default());
    while let Some(part) = pending.pop() {
        let Some(def) = module.def(part) else { return false };
        match def.op {
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantNull => {}
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                pending.extend(def.ids().filter(|&id| seen.insert(id)))
            }
            _ => return false,
        }
    }
    true
}
