//! Packs some of a function's parameters into one struct, which becomes its last parameter.

use super::signature::{Retyping, calls, changeable, plain_parameter, start_of_code};
use crate::transform::prelude::*;

pub struct Plan {
    function: Id,
    start: Site,
    /// For each member of the struct, the position and type of the parameter that it replaces.
    members: Vec<(usize, Id)>,
    struct_type: Id,
    /// Each call, with the id of the struct that it will pass.
    calls: Vec<(Site, Id)>,
    retyping: Retyping,
}

impl Transform for proto::TransformationReplaceParamsWithStruct {
    type Plan = Plan;

    fn fresh_ids(&self) -> Vec<u32> {
        let own = [self.fresh_function_type_id, self.fresh_parameter_id];
        own.into_iter()
            .chain(seconds(&self.caller_id_to_fresh_composite_id))
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let composites = IdMap::new(&self.caller_id_to_fresh_composite_id);
        let mut fresh = FreshIds::new(cx);
        fresh.claim(self.fresh_parameter_id)?;
        fresh.claim_spare(self.fresh_function_type_id)?;
        composites
            .values()
            .try_for_each(|id| fresh.claim_spare(id))?;

        let first = *self
            .parameter_id
            .first()
            .or_refuse("it names no parameter")?;
        let function = changeable(cx, cx.function_of(first)?.id())?;
        let mut members = vec![];
        for parameter in ids(&self.parameter_id) {
            let member = plain_parameter(cx, function, parameter)?;
            require!(!members.contains(&member), parameter, "is named twice");
            members.push(member);
        }
        let types: Vec<Id> = members.iter().map(|&(_, ty)| ty).collect();
        let struct_type = cx
            .module
            .find_struct(&types)
            .or_refuse("no struct type has those members")?;

        let with_composite = |site| {
            let call = cx.module[site].id;
            let composite = composites.get(call).filter(|id| id.is_some());
            Ok((
                site,
                composite.or_blame(call, "is a call that gets no id for its struct")?,
            ))
        };
        let kept = function
            .params
            .iter()
            .filter(|param| !self.parameter_id.contains(&param.id.0));
        let types = kept.map(|param| param.ty).chain([struct_type]);
        Ok(Plan {
            function: function.id(),
            start: start_of_code(function)?,
            members,
            struct_type,
            calls: calls(cx, function)?
                .into_iter()
                .map(with_composite)
                .collect::<Checked<_>>()?,
            retyping: Retyping::plan(cx, function, types, Id(self.fresh_function_type_id))?,
        })
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let (module, packed) = (&mut cx.module, Id(self.fresh_parameter_id));
        let moving = plan.members.iter().map(|&(position, _)| 1 + position);
        for (site, composite) in plan.calls {
            let arguments = moving.clone().map(|operand| module[site].id_at(operand));
            let pack = Instruction::value(
                Op::CompositeConstruct,
                plan.struct_type,
                composite,
                arguments,
            );
            module.edit(site, |call| {
                let staying = (0..call.operands.len())
                    .filter(|&operand| moving.clone().all(|it| it != operand));
                call.operands = staying
                    .map(|it| call.id_at(it))
                    .chain([composite])
                    .map(Operand::Id)
                    .collect();
            });
            module.insert(site, [pack]);
        }
        module.edit_signature(plan.function, |_, params| {
            params.retain(|param| !self.parameter_id.contains(&param.id.0));
            params.push(Instruction::value(
                Op::FunctionParameter,
                plan.struct_type,
                packed,
                [],
            ));
        });
        // The members take over the parameters' ids, and are unpacked last first.
        let unpack = self.parameter_id.iter().zip(&plan.members).enumerate().map(
            |(index, (&id, &(_, ty)))| {
                Instruction::value(Op::CompositeExtract, ty, Id(id), [packed])
                    .with_literals([index as u32])
            },
        );
        module.insert(plan.start, unpack.rev());
        plan.retyping.apply(module);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_parameter_id]).and(ids(&self.parameter_id))
    }

    fn describe(&self) -> String {
        let (parameters, packed) = (list(ids(&self.parameter_id)), Id(self.fresh_parameter_id));
        format!("pack the parameters {parameters} into the struct parameter {packed}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceParamsWithStruct as Replace;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
            - %signature = OpTypeFunction %void %int %Function_int %float
              %pair = OpTypeStruct %float %int
            + %signature = OpTypeFunction %void %Function_int %pair
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            - %first = OpFunctionCall %void %f %int_1 %variable %float_2
            - %second = OpFunctionCall %void %f %int_3 %variable %float_4
            + %x = OpCompositeConstruct %pair %float_2 %int_1
            + %first = OpFunctionCall %void %f %variable %x
            + %y = OpCompositeConstruct %pair %float_4 %int_3
            + %second = OpFunctionCall %void %f %variable %y
              OpReturn
              %f = OpFunction %void None %signature
            - %a = OpFunctionParameter %int
              %pointer = OpFunctionParameter %Function_int
            - %b = OpFunctionParameter %float
            + %packed = OpFunctionParameter %pair
              %body = OpLabel
              %local = OpVariable %Function_int Function
            + %a = OpCompositeExtract %int %packed 1
            + %b = OpCompositeExtract %float %packed 0
              OpReturn
              OpFunctionEnd
            ",
        )
    }

    fn replace(parameters: &str, composites: &str) -> Replace {
        Replace {
            parameter_id: numbers(parameters),
            fresh_function_type_id: id("fresh"),
            fresh_parameter_id: id("packed"),
            caller_id_to_fresh_composite_id: pairs(composites),
        }
    }

    #[test]
    fn packs_in_the_order_given() {
        case().applies(replace("b a", "first:x second:y deleted_call:z"));
    }

    #[test]
    fn needs_distinct_plain_parameters_and_their_struct_type() {
        let (case, composites) = (case(), "first:x second:y");
        case.refuses(replace("", composites), "names no parameter");
        case.refuses(replace("b b", composites), "%b is named twice");
        case.refuses(replace("b local", composites), "%local is not a parameter");
        case.refuses(
            replace("b pointer", composites),
            "%pointer is not plain data",
        );
        case.refuses(
            replace("a b", composites),
            "no struct type has those members",
        );
    }

    #[test]
    fn every_call_needs_a_fresh_id_and_spare_ones_are_checked_too() {
        let case = case();
        case.refuses(
            replace("b a", "first:x"),
            "%second is a call that gets no id",
        );
        case.refuses(
            replace("b a", "first:x second:x"),
            "%x is named for two new things",
        );
        case.refuses(
            replace("b a", "first:x second:y deleted_call:a"),
            "%a is already in use",
        );
    }
}
