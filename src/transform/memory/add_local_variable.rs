//! Declares a variable in a function.

use super::scratch_variable::initializer_of;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddLocalVariable {
    /// The initializer.
    type Plan = Id;

    const ROLE: Role = Role::Preparation;
    const RISK: Risk = Risk::Low;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Id> {
        cx.fresh(self.fresh_id)?;
        cx.function(self.function_id)?
            .entry()
            .or_blame(self.function_id, "has no body")?;
        let Type::Pointer {
            class: StorageClass::Function,
            pointee,
        } = cx.ty(self.type_id)?
        else {
            return Err(Refusal::about(
                self.type_id,
                "is not a Function pointer type",
            ));
        };
        initializer_of(cx, pointee, self.initializer_id)
    }

    fn apply(&self, initializer: Id, cx: &mut Context) {
        let variable = Id(self.fresh_id);
        cx.module.add_local_variable(
            Id(self.function_id),
            Id(self.type_id),
            variable,
            Some(initializer),
        );
        if self.value_is_irrelevant {
            cx.add_irrelevant_pointee(variable);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.type_id, self.function_id])
    }

    fn describe(&self) -> String {
        let [variable, ty, function] = [self.fresh_id, self.type_id, self.function_id].map(Id);
        format!("declare {variable}, a variable of type {ty}, in function {function}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddLocalVariable as Add;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
              %undefined = OpUndef %int ; %Private_int %float_1
              %entry = OpLabel
            + %new = OpVariable %Function_int Function %int_1
              %old = OpVariable %Function_int Function
              OpReturn
              %imported = OpFunction %void None %void_fn
              OpFunctionEnd
            ",
        )
    }

    fn add(ty: &str, function: &str, initializer: &str) -> Add {
        Add {
            fresh_id: id("new"),
            type_id: id(ty),
            function_id: id(function),
            initializer_id: id(initializer),
            value_is_irrelevant: false,
        }
    }

    #[test]
    fn goes_first_in_the_function() {
        for value_is_irrelevant in [false, true] {
            let after = case().applies(Add {
                value_is_irrelevant,
                ..add("Function_int", "main", "int_1")
            });
            assert_eq!(
                after.facts.is_pointee_irrelevant(named("new")),
                value_is_irrelevant
            );
        }
    }

    #[test]
    fn needs_a_body_a_local_type_and_a_constant() {
        let case = case();
        case.refuses(
            add("Function_int", "imported", "int_1"),
            "%imported has no body",
        );
        case.refuses(
            add("Private_int", "main", "int_1"),
            "not a Function pointer type",
        );
        case.refuses(
            add("Function_int", "main", "undefined"),
            "%undefined is not a constant",
        );
        case.refuses(
            add("Function_int", "main", "float_1"),
            "%float_1 has the wrong type",
        );
    }
}
