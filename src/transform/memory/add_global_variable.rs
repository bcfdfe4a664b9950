//! Declares a Private or Workgroup variable.

use rustc_hash::FxHashSet;

use super::scratch_variable::initializer_of;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddGlobalVariable {
    /// The storage class and the initializer.
    type Plan = (StorageClass, Option<Id>);

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let Type::Pointer { class, pointee } = cx.ty(self.type_id)? else {
            return Err(Refusal::about(self.type_id, "is not a pointer type"));
        };
        require!(
            class as u32 == self.storage_class,
            self.type_id,
            "has another storage class"
        );
        let is_private = class == StorageClass::Private;
        require!(
            is_private || class == StorageClass::Workgroup,
            "the variable must be Private or Workgroup"
        );
        if self.initializer_id == 0 {
            return Ok((class, None));
        }
        require!(
            is_private,
            "a Workgroup variable cannot have an initializer"
        );
        let initializer = initializer_of(cx, pointee, self.initializer_id)?;
        require!(
            has_fixed_value(&cx.module, initializer),
            initializer,
            "has no fixed value"
        );
        Ok((class, Some(initializer)))
    }

    fn apply(&self, (class, initializer): Self::Plan, cx: &mut Context) {
        cx.module
            .add_global_variable(Id(self.type_id), Id(self.fresh_id), class, initializer);
        if self.value_is_irrelevant {
            cx.add_irrelevant_pointee(Id(self.fresh_id));
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.type_id])
    }

    fn describe(&self) -> String {
        let class = storage_class(self.storage_class);
        format!(
            "declare {}, a {class} variable of type {}",
            Id(self.fresh_id),
            Id(self.type_id)
        )
    }
}

/// Whether no part of a constant is undefined or open to specialisation.
fn has_fixed_value(module: &Module, constant: Id) -> bool {
    let (mut pending, mut seen) = (vec![constant], FxHashSet::default());
    while let Some(part) = pending.pop() {
        let Some(def) = module.def(part) else {
            return false;
        };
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

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddGlobalVariable as Add;
    use crate::spirv::StorageClass::{self, Function, Private, Workgroup};
    use crate::transform::testing::*;

    fn add(ty: &str, class: StorageClass, initializer: &str) -> Add {
        Add {
            fresh_id: id("new"),
            type_id: id(ty),
            storage_class: class as u32,
            initializer_id: id(initializer),
            value_is_irrelevant: false,
        }
    }

    #[test]
    fn a_private_variable_starts_with_a_fixed_value() {
        let case = Case::new(
            "
              %tunable = OpSpecConstant %int 1
              %undefined = OpUndef %int
              %fixed = OpConstantComposite %ivec2 %int_1 %int_1
              %tuned = OpSpecConstantComposite %ivec2 %int_1 %tunable
              %partial = OpConstantComposite %ivec2 %int_1 %undefined
            + %new = OpVariable %Private_ivec2 Private %fixed
            ",
        );
        let private = |initializer| add("Private_ivec2", Private, initializer);
        assert!(
            !case
                .applies(private("fixed"))
                .facts
                .is_pointee_irrelevant(named("new"))
        );
        let after = case.applies(Add {
            value_is_irrelevant: true,
            ..private("fixed")
        });
        assert!(after.facts.is_pointee_irrelevant(named("new")));
        case.refuses(private("int_1"), "%int_1 has the wrong type");
        case.refuses(private("tuned"), "%tuned has no fixed value");
        case.refuses(private("partial"), "%partial has no fixed value");
    }

    #[test]
    fn joins_the_interface_from_version_1_4() {
        let listing = r#"
            - OpEntryPoint GLCompute %main "main"
            + OpEntryPoint GLCompute %main "main" %new
            + %new = OpVariable %Workgroup_int Workgroup
        "#;
        Case::in_version(4, listing).applies(add("Workgroup_int", Workgroup, "0"));
    }

    #[test]
    fn the_type_and_the_storage_class_must_fit() {
        let case = Case::new("; %Workgroup_int %Function_int %int_1");
        case.refuses(add("int", Private, "0"), "%int is not a pointer type");
        case.refuses(add("Workgroup_int", Private, "0"), "another storage class");
        case.refuses(
            add("Function_int", Function, "0"),
            "must be Private or Workgroup",
        );
        case.refuses(
            add("Workgroup_int", Workgroup, "int_1"),
            "cannot have an initializer",
        );
    }
}
