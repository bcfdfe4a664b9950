//! Stores a value in a new variable and loads it back as a synonym.

use super::scratch_variable::ScratchVariable;
use crate::transform::prelude::*;

impl Transform for proto::TransformationPushIdThroughVariable {
    type Plan = (Site, ScratchVariable);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.value_synonym_id, self.variable_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        FreshIds::new(cx).claim_all([self.value_synonym_id, self.variable_id])?;
        let site = cx.insertion_point(&self.instruction_descriptor, Op::Store)?;
        require!(cx.module.is_reachable(site.block), site.block, "is unreachable");
        let (value, _) = cx.available(self.value_id, site)?;
        let (variable, class) = (Id(self.variable_id), self.variable_storage_class);
        Ok((site, ScratchVariable::plan(cx, variable, class, value.ty, self.initializer_id)?))
    }

    fn apply(&self, (site, variable): Self::Plan, cx: &mut Context) {
        let (value, synonym, pointer) = (Id(self.value_id), Id(self.value_synonym_id), variable.pointer);
        variable.add(&mut cx.module, site, [pointer.store(value), pointer.load(synonym)]);
        if cx.can_have_synonym(value) {
            cx.add_synonym(synonym, value);
        }
    }

    fn describe(&self) -> String {
        let [value, variable, synonym] = [self.value_id, self.variable_id, self.value_synonym_id].map(Id);
        let (class, before) =
            (storage_class(self.variable_storage_class), place(&self.instruction_descriptor));
        format!("copy {value} to {synonym} through a new {class} variable {variable} before {before}")
    }
}
