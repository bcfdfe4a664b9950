//! Replaces one use of an irrelevant id by any value of its type.

use crate::transform::prelude::*;
use crate::transform::uses::Use;

impl Transform for proto::TransformationReplaceIrrelevantId {
    type Plan = Use;

    fn check(&self, cx: &Context) -> Checked<Use> {
        let used = cx.locate_use(&self.id_use_descriptor)?;
        require!(
            cx.is_irrelevant(used.id),
            used.id,
            "is not known to be irrelevant"
        );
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

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.replacement_id]).at_use(&self.id_use_descriptor)
    }

    fn describe(&self) -> String {
        format!(
            "replace the irrelevant {} by {}",
            use_of(&self.id_use_descriptor),
            Id(self.replacement_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceIrrelevantId as Replace;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
              ; %uint_1
              %entry = OpLabel
              %variable = OpVariable %Function_int Function %int_1
              %loaded = OpLoad %int %variable
            - %sum = OpIAdd %int %int_2 %int_1
            + %sum = OpIAdd %int %int_2 %loaded
              OpReturn
        ",
        )
    }

    fn replace(user: &str, op: Op, new: &str) -> Replace {
        Replace {
            id_use_descriptor: used("int_1", at(user, op), 1),
            replacement_id: id(new),
        }
    }

    #[test]
    fn replaces_one_use_of_an_irrelevant_id() {
        case()
            .irrelevant("int_1")
            .applies(replace("sum", Op::IAdd, "loaded"));
        case().refuses(
            replace("sum", Op::IAdd, "loaded"),
            "%int_1 is not known to be irrelevant",
        );
    }

    #[test]
    fn the_replacement_must_fit_the_use() {
        let case = case().irrelevant("int_1");
        case.refuses(
            replace("sum", Op::IAdd, "uint_1"),
            "%uint_1 has the wrong type",
        );
        case.refuses(replace("sum", Op::IAdd, "sum"), "%sum is not available");
        case.refuses(replace("sum", Op::IAdd, "main"), "%main is a function");
        case.refuses(
            replace("variable", Op::Variable, "loaded"),
            "%loaded is no constant",
        );
    }
}
