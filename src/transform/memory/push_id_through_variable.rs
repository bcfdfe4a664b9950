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
        require!(
            cx.module.is_reachable(site.block),
            site.block,
            "is unreachable"
        );
        let (value, _) = cx.available(self.value_id, site)?;
        let (variable, class) = (Id(self.variable_id), self.variable_storage_class);
        Ok((
            site,
            ScratchVariable::plan(cx, variable, class, value.ty, self.initializer_id)?,
        ))
    }

    fn apply(&self, (site, variable): Self::Plan, cx: &mut Context) {
        let (value, synonym, pointer) = (
            Id(self.value_id),
            Id(self.value_synonym_id),
            variable.pointer,
        );
        variable.add(
            &mut cx.module,
            site,
            [pointer.store(value), pointer.load(synonym)],
        );
        if cx.can_have_synonym(value) {
            cx.add_synonym(synonym, value);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.value_id, self.variable_id, self.value_synonym_id])
            .at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        let [value, variable, synonym] =
            [self.value_id, self.variable_id, self.value_synonym_id].map(Id);
        let (class, before) = (
            storage_class(self.variable_storage_class),
            place(&self.instruction_descriptor),
        );
        format!(
            "copy {value} to {synonym} through a new {class} variable {variable} before {before}"
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationPushIdThroughVariable as Push;
    use crate::spirv::{Op, StorageClass};
    use crate::transform::testing::*;

    const LISTING: &str = "
          %entry = OpLabel
        + %variable = OpVariable %Function_int Function %int_0
          %value = OpIAdd %int %int_1 %int_1
        + OpStore %variable %value
        + %synonym = OpLoad %int %variable
          OpReturn
          %orphan = OpLabel
          OpUnreachable
    ";

    fn push() -> Push {
        Push {
            value_id: id("value"),
            value_synonym_id: id("synonym"),
            variable_id: id("variable"),
            initializer_id: id("int_0"),
            variable_storage_class: StorageClass::Function as u32,
            instruction_descriptor: at("entry", Op::Return),
        }
    }

    #[test]
    fn the_load_is_a_synonym_if_the_value_can_have_one() {
        let is_synonym = |case: Case| {
            case.applies(push())
                .facts
                .are_synonyms(named("value"), named("synonym"))
        };
        assert!(is_synonym(Case::new(LISTING)));
        assert!(!is_synonym(Case::new(LISTING).irrelevant("value")));
        assert!(!is_synonym(Case::new(&format!(
            "OpDecorate %value RelaxedPrecision {LISTING}"
        ))));
    }

    #[test]
    fn needs_two_ids_a_pointer_type_and_a_reachable_place() {
        let case = Case::new(LISTING);
        let before = |block, op| Push {
            instruction_descriptor: at(block, op),
            ..push()
        };
        case.refuses(
            Push {
                variable_id: id("synonym"),
                ..push()
            },
            "named for two",
        );
        case.refuses(
            Push {
                variable_storage_class: StorageClass::Private as u32,
                ..push()
            },
            "no pointer type",
        );
        case.refuses(before("orphan", Op::Unreachable), "%orphan is unreachable");
        case.refuses(before("entry", Op::IAdd), "%value is not available");
    }
}
