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
        Ok((
            site,
            original,
            ScratchVariable::plan(cx, variable, class, copy.ty, initializer)?,
        ))
    }

    fn apply(&self, (site, original, variable): Self::Plan, cx: &mut Context) {
        let (copy, pointer) = (Id(self.copy_object_result_id), variable.pointer);
        // The load takes over the id, but not its names and decorations.
        cx.module.delete(site);
        variable.add(
            &mut cx.module,
            site,
            [pointer.store(original), pointer.load(copy)],
        );
        cx.add_synonym(copy, original);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.copy_object_result_id, self.fresh_variable_id])
    }

    fn describe(&self) -> String {
        let (copy, variable) = (Id(self.copy_object_result_id), Id(self.fresh_variable_id));
        let class = storage_class(self.variable_storage_class);
        format!(
            "replace the copy {copy} by a store and a load of a new {class} variable {variable}"
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceCopyObjectWithStoreLoad as Replace;
    use crate::spirv::StorageClass;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            r#"
            - OpName %copy "copy"
            - OpDecorate %copy RelaxedPrecision
              %entry = OpLabel
            + %variable = OpVariable %Function_int Function %int_0
              %other = OpVariable %Function_int Function
              %alias = OpCopyObject %Function_int %other
            - %copy = OpCopyObject %int %int_7
            + OpStore %variable %int_7
            + %copy = OpLoad %int %variable
              OpReturn
            "#,
        )
    }

    fn replace(copy: &str) -> Replace {
        Replace {
            copy_object_result_id: id(copy),
            fresh_variable_id: id("variable"),
            variable_storage_class: StorageClass::Function as u32,
            variable_initializer_id: id("int_0"),
        }
    }

    #[test]
    fn the_load_keeps_the_id_and_is_a_synonym_unless_irrelevant() {
        let is_synonym = |case: Case| {
            case.applies(replace("copy"))
                .facts
                .are_synonyms(named("copy"), named("int_7"))
        };
        assert!(is_synonym(case()));
        assert!(!is_synonym(case().irrelevant("int_7")));
    }

    #[test]
    fn needs_a_copy_of_something_other_than_a_pointer() {
        case().refuses(replace("other"), "%other is not an OpCopyObject");
        case().refuses(replace("alias"), "%alias is a pointer");
    }
}
