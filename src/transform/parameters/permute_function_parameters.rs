//! Reorders a function's parameters, and the arguments of its calls.

use super::signature::{Retyping, calls, changeable};
use crate::transform::prelude::*;

pub struct Plan {
    /// The type and id of each parameter, in the new order.
    parameters: Vec<(Id, Id)>,
    calls: Vec<Site>,
    retyping: Retyping,
}

impl Transform for proto::TransformationPermuteFunctionParameters {
    type Plan = Plan;

    const RISK: Risk = Risk::Low;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.function_type_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        FreshIds::new(cx).claim_spare(self.function_type_fresh_id)?;
        let function = changeable(cx, self.function_id)?;
        let mut sorted = self.permutation.clone();
        sorted.sort_unstable();
        let is_permutation = sorted.into_iter().eq(0..function.params.len() as u32);
        require!(
            is_permutation,
            "that is not a permutation of the parameters"
        );

        let permuted = self
            .permutation
            .iter()
            .filter_map(|&old| function.params.get(old as usize));
        let types = permuted.clone().map(|param| param.ty);
        Ok(Plan {
            parameters: permuted.map(|param| (param.ty, param.id)).collect(),
            calls: calls(cx, function)?,
            retyping: Retyping::plan(cx, function, types, Id(self.function_type_fresh_id))?,
        })
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        // Line information stays in its position, and does not follow the parameter.
        cx.module.edit_signature(Id(self.function_id), |_, params| {
            for (param, new) in params.iter_mut().zip(plan.parameters) {
                (param.ty, param.id) = new;
            }
        });
        for site in plan.calls {
            cx.module.edit(site, |call| {
                let before = call.clone();
                call.operands.truncate(1);
                call.push_ids(
                    self.permutation
                        .iter()
                        .map(|&old| before.id_at(1 + old as usize)),
                );
            });
        }
        plan.retyping.apply(&mut cx.module);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.function_id])
    }

    fn describe(&self) -> String {
        format!(
            "put the parameters of {} in the order {:?}",
            Id(self.function_id),
            self.permutation
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationPermuteFunctionParameters as Permute;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
            - %signature = OpTypeFunction %void %int %float %bool
            + %signature = OpTypeFunction %void %bool %int %float
              %entry = OpLabel
            - %call = OpFunctionCall %void %f %int_1 %float_2 %true
            + %call = OpFunctionCall %void %f %true %int_1 %float_2
              OpReturn
              %f = OpFunction %void None %signature
            + %c = OpFunctionParameter %bool
              %a = OpFunctionParameter %int
              %b = OpFunctionParameter %float
            - %c = OpFunctionParameter %bool
              %body = OpLabel
              OpReturn
              OpFunctionEnd
            ",
        )
    }

    fn permute(function: &str, order: &[u32]) -> Permute {
        Permute {
            function_id: id(function),
            function_type_fresh_id: id("fresh"),
            permutation: order.to_vec(),
        }
    }

    #[test]
    fn each_entry_names_an_old_position() {
        case().applies(permute("f", &[2, 0, 1]));
    }

    #[test]
    fn needs_a_permutation_and_a_function_that_is_no_entry_point() {
        let case = case();
        for order in [&[1, 0][..], &[0, 0, 1], &[1, 2, 3], &[0, 1, 2, 3]] {
            case.refuses(permute("f", order), "not a permutation");
        }
        case.refuses(permute("main", &[]), "%main is an entry point");
        case.refuses(
            Permute {
                function_type_fresh_id: id("a"),
                ..permute("f", &[2, 0, 1])
            },
            "%a is already in use",
        );
    }
}
