//! Declares a variable in a function.

use super::scratch_variable::initializer_of;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddLocalVariable {
    /// The initializer.
    type Plan = Id;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Id> {
        cx.fresh(self.fresh_id)?;
        cx.function(self.function_id)?.entry().or_blame(self.function_id, "has no body")?;
        let Type::Pointer { class: StorageClass::Function, pointee } = cx.ty(self.type_id)? else {
            return Err(Refusal::about(self.type_id, "is not a Function pointer type"));
        };
        initializer_of(cx, pointee, self.initializer_id)
    }

    fn apply(&self, initializer: Id, cx: &mut Context) {
        let variable = Id(self.fresh_id);
        cx.module.add_local_variable(Id(self.function_id), Id(self.type_id), variable, Some(initializer));
        if self.value_is_irrelevant {
            cx.add_irrelevant_pointee(variable);
        }
    }

    fn describe(&self) -> String {
        let [variable, ty, function] = [self.fresh_id, self.type_id, self.function_id].map(Id);
        format!("declare {variable}, a variable of type {ty}, in function {function}")
    }
}
