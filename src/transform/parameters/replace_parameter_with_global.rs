//! Passes an argument through a new private variable: callers store it and the function loads it.

use super::signature::{Retyping, calls, changeable, plain_parameter, start_of_code};
use crate::transform::prelude::*;

pub struct Plan {
    function: Id,
    start: Site,
    /// The parameter's position and type.
    position: usize,
    ty: Id,
    /// The variable's type and initial value.
    pointer: Id,
    zero: Id,
    calls: Vec<Site>,
    retyping: Retyping,
}

impl Transform for proto::TransformationReplaceParameterWithGlobal {
    type Plan = Plan;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.function_type_fresh_id, self.global_variable_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let mut fresh = FreshIds::new(cx);
        fresh.claim(self.global_variable_fresh_id)?;
        fresh.claim_spare(self.function_type_fresh_id)?;
        let parameter = Id(self.parameter_id);
        let function = changeable(cx, cx.function_of(parameter)?.id())?;
        let (position, ty) = plain_parameter(cx, function, parameter)?;
        let kept = function
            .params
            .iter()
            .filter(|param| param.id != parameter)
            .map(|param| param.ty);
        Ok(Plan {
            function: function.id(),
            start: start_of_code(function)?,
            position,
            ty,
            pointer: cx
                .module
                .find_pointer(StorageClass::Private, ty)
                .or_blame(ty, "has no Private pointer type")?,
            zero: cx.zero_constant(ty).or_blame(ty, "has no zero constant")?,
            calls: calls(cx, function)?,
            retyping: Retyping::plan(cx, function, kept, Id(self.function_type_fresh_id))?,
        })
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let (module, parameter, global) = (
            &mut cx.module,
            Id(self.parameter_id),
            Id(self.global_variable_fresh_id),
        );
        module.add_global_variable(plan.pointer, global, StorageClass::Private, Some(plan.zero));
        for site in plan.calls {
            let argument = module[site].id_at(1 + plan.position);
            module.edit(site, |call| {
                call.operands.remove(1 + plan.position);
            });
            module.insert(site, [Instruction::effect(Op::Store, [global, argument])]);
        }
        // The load takes over the parameter's id, with its name, decorations and facts.
        module.edit_signature(plan.function, |_, params| {
            params.retain(|param| param.id != parameter)
        });
        module.insert(
            plan.start,
            [Instruction::value(Op::Load, plan.ty, parameter, [global])],
        );
        plan.retyping.apply(module);
        if cx.is_irrelevant(parameter) {
            cx.add_irrelevant_pointee(global);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.parameter_id, self.global_variable_fresh_id])
    }

    fn describe(&self) -> String {
        let (parameter, global) = (Id(self.parameter_id), Id(self.global_variable_fresh_id));
        format!("pass the parameter {parameter} through a new private variable {global}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceParameterWithGlobal as Replace;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            r#"
              OpName %a "a" ; with %float_0 %Private_bool
            - %signature = OpTypeFunction %void %float %int %bool %Function_int
            + %global = OpVariable %Private_int Private %int_0
            + %signature = OpTypeFunction %void %float %bool %Function_int
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            - %first = OpFunctionCall %void %f %float_0 %int_1 %true %variable
            - %second = OpFunctionCall %void %f %float_0 %int_2 %true %variable
            + OpStore %global %int_1
            + %first = OpFunctionCall %void %f %float_0 %true %variable
            + OpStore %global %int_2
            + %second = OpFunctionCall %void %f %float_0 %true %variable
              OpReturn
              %f = OpFunction %void None %signature
              %real = OpFunctionParameter %float
            - %a = OpFunctionParameter %int
              %flag = OpFunctionParameter %bool
              %pointer = OpFunctionParameter %Function_int
              %body = OpLabel
              %local = OpVariable %Function_int Function
            + %a = OpLoad %int %global
              OpStore %local %a
              OpReturn
              OpFunctionEnd
            "#,
        )
    }

    fn replace(parameter: &str) -> Replace {
        Replace {
            function_type_fresh_id: id("fresh"),
            parameter_id: id(parameter),
            global_variable_fresh_id: id("global"),
        }
    }

    #[test]
    fn the_variable_is_as_relevant_as_the_parameter() {
        assert!(
            !case()
                .applies(replace("a"))
                .facts
                .is_pointee_irrelevant(named("global"))
        );
        assert!(
            case()
                .irrelevant("a")
                .applies(replace("a"))
                .facts
                .is_pointee_irrelevant(named("global"))
        );
    }

    #[test]
    fn needs_plain_data_with_a_pointer_type_and_a_relevant_zero() {
        let case = case();
        case.refuses(replace("local"), "%local is not a parameter");
        case.refuses(replace("pointer"), "%pointer is not plain data");
        case.refuses(replace("real"), "%float has no Private pointer type");
        case.refuses(replace("flag"), "%bool has no zero constant");
        case.irrelevant("int_0")
            .refuses(replace("a"), "%int has no zero constant");
    }
}
