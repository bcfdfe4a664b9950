//! Replaces one use of an irrelevant id by any value of its type.

use crate::transform::prelude::*;
use crate::transform::uses::Use;

impl Transform for proto::TransformationReplaceIrrelevantId {
    type Plan = Use;

    fn check(&self, cx: &Context) -> Checked<Use> {
        let used = cx.locate_use(&self.id_use_descriptor)?;
        require!(cx.is_irrelevant(used.id), used.id, "is not known to be irrelevant");
        let ((old, _), (new, _)) = (cx.value(used.id)?, cx.value(self.replacement_id)?);
        require!(new.op != Op::Function, new.id, "is a function");
        require!(new.ty == old.ty, new.id, "has the wrong type");
        let is_initialiser = cx.module[used.site].op == Op::Variable;
        require!(
            !is_initialiser || new.op.is_constant(),
            new.id,
            "is no constant, as an initialiser must be"
        );
        cx.may_replace(used, new.id)?;
        Ok(used)
    }

    fn apply(&self, used: Use, cx: &mut Context) {
        used.replace_by(Id(self.replacement_id), &mut cx.module);
    }

    fn describe(&self) -> String {
        format!("replace the irrelevant {} by {}", use_of(&self.id_use_descriptor), Id(self.replacement_id))
    }
}
