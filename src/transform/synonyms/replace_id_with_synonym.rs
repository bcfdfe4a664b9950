//! Replaces one use of an id by a synonym.

use crate::transform::prelude::*;
use crate::transform::uses::Use;

impl Transform for proto::TransformationReplaceIdWithSynonym {
    type Plan = Use;

    const ROLE: Role = Role::Preparation;
    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<Use> {
        let used = cx.locate_use(&self.id_use_descriptor)?;
        let ((old, _), (new, _)) = (cx.value(used.id)?, cx.value(self.synonymous_id)?);
        require!(
            cx.facts.are_synonyms(old.id, new.id),
            new.id,
            "is not known to be a synonym"
        );
        let fits = cx.types_interchange(cx.module[used.site].op, used.operand, old.ty, new.ty);
        require!(fits, new.id, "has the wrong type for that use");
        cx.may_replace(used, new.id)?;
        Ok(used)
    }

    fn apply(&self, used: Use, cx: &mut Context) {
        used.replace_by(Id(self.synonymous_id), &mut cx.module);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.synonymous_id]).at_use(&self.id_use_descriptor)
    }

    fn describe(&self) -> String {
        format!(
            "replace {} by its synonym {}",
            use_of(&self.id_use_descriptor),
            Id(self.synonymous_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceIdWithSynonym as Replace;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn case() -> Case {
        let listing = "
              %pair = OpTypeStruct %int %int
              %Function_pair = OpTypePointer Function %pair
              %entry = OpLabel
              %variable = OpVariable %Function_pair Function
              %copy = OpCopyObject %int %int_1
              %member = OpAccessChain %Function_int %variable %int_1
              OpStore %member %int_1
            - %sum = OpIAdd %int %int_1 %int_1
            + %sum = OpIAdd %int %int_1 %uint_1
              %late = OpCopyObject %int %int_1
              OpReturn
        ";
        Case::new(listing)
            .synonyms("int_1", "uint_1")
            .synonyms("int_1", "copy")
            .synonyms("int_1", "late")
    }

    fn replace(user: &str, op: Op, synonym: &str) -> Replace {
        Replace {
            id_use_descriptor: used("int_1", at(user, op), 1),
            synonymous_id: id(synonym),
        }
    }

    #[test]
    fn the_sign_may_differ_where_it_does_not_matter() {
        case().applies(replace("sum", Op::IAdd, "uint_1"));
        case().refuses(
            replace("member", Op::Store, "uint_1"),
            "%uint_1 has the wrong type",
        );
    }

    #[test]
    fn needs_an_available_synonym_and_a_use_that_may_vary() {
        let case = case();
        case.refuses(
            replace("member", Op::Store, "sum"),
            "%sum is not known to be a synonym",
        );
        case.refuses(replace("sum", Op::IAdd, "late"), "%late is not available");
        case.refuses(
            replace("member", Op::AccessChain, "copy"),
            "selects a struct member",
        );
        case.refuses(
            replace("copy", Op::CopyObject, "copy"),
            "%int_1 is not used there",
        );
    }
}
