//! Exchanges the places of two variables of one function.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSwapFunctionVariables {
    type Plan = (Site, Site);

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let variable = |id: u32| {
            let (site, def) = cx.local(id)?;
            require!(def.op == Op::Variable, id, "is not a variable");
            Ok(site)
        };
        let (first, second) = (variable(self.result_id1)?, variable(self.result_id2)?);
        require!(
            first.block == second.block,
            "the variables are in different functions"
        );
        Ok((first, second))
    }

    fn apply(&self, (first, second): Self::Plan, cx: &mut Context) {
        cx.module
            .edit_block(first.block, |body| body.swap(first.index, second.index));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.result_id1, self.result_id2])
    }

    fn describe(&self) -> String {
        format!(
            "swap the declarations of variables {} and {}",
            Id(self.result_id1),
            Id(self.result_id2)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSwapFunctionVariables as Swap;
    use crate::transform::testing::*;

    #[test]
    fn swaps_variables_of_one_function() {
        let case = Case::new(
            "
              %global = OpVariable %Private_int Private
              %entry = OpLabel
            - %first = OpVariable %Function_int Function
            + %last = OpVariable %Function_float Function
              %middle = OpVariable %Function_int Function
            - %last = OpVariable %Function_float Function
            + %first = OpVariable %Function_int Function
              %value = OpLoad %int %first
              OpReturn
              %helper = OpFunction %void None %void_fn
              %body = OpLabel
              %foreign = OpVariable %Function_int Function
              OpReturn
              OpFunctionEnd
            ",
        );
        let swap = |first, second| Swap {
            result_id1: id(first),
            result_id2: id(second),
        };
        case.applies(swap("first", "last"));
        case.applies(swap("last", "first"));
        case.refuses(swap("first", "value"), "%value is not a variable");
        case.refuses(
            swap("first", "global"),
            "%global is not computed in a block",
        );
        case.refuses(swap("first", "foreign"), "different functions");
    }
}
