//! Turns an OpCopyObject into a store and a load.

use super::scratch_variable::ScratchVariable;
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceCopyObjectWithStoreLoad {
    /// The copy, the value that it copies, and the variable.
    type Plan = (Site, Id, ScratchVariable);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_variable_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let variable = cx.fresh(self.fresh_variable_id)?;
        let (site, copy) = cx.local(self.copy_object_result_id)?;
        require!(copy.op == Op::CopyObject, copy.id, "is not an OpCopyObject");
        require!(!cx.ty(copy.ty)?.is_pointer(), copy.id, "is a pointer");
        let original = cx.def(copy.id_at(0))?.id;
        let (class, initializer) = (self.variable_storage_class, self.variable_initializer_id);
        Ok((site, original, ScratchVariable::plan(cx, variable, class, copy.ty, initializer)?))
    }

    fn apply(&self, (site, original, variable): Self::Plan, cx: &mut Context) {
        let (copy, pointer) = (Id(self.copy_object_result_id), variable.pointer);
        // The load takes over the id, but not its names and decorations.
        cx.module.delete(site);
        variable.add(&mut cx.module, site, [pointer.store(original), pointer.load(copy)]);
        cx.add_synonym(copy, original);
    }

    fn describe(&self) -> String {
        let (copy, variable) = (Id(self.copy_object_result_id), Id(self.fresh_variable_id));
        let class = storage_class(self.variable_storage_class);
        format!("replace the copy {copy} by a store and a load of a new {class} variable {variable}")
    }
}
