//! Exchanges the places of two functions.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSwapTwoFunctions {
    type Plan = (Id, Id);

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<(Id, Id)> {
        Ok((
            cx.function(self.function_id1)?.id(),
            cx.function(self.function_id2)?.id(),
        ))
    }

    fn apply(&self, (first, second): (Id, Id), cx: &mut Context) {
        cx.module.swap_functions(first, second);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.function_id1, self.function_id2])
    }

    fn describe(&self) -> String {
        format!(
            "swap the places of functions {} and {}",
            Id(self.function_id1),
            Id(self.function_id2)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSwapTwoFunctions as Swap;
    use crate::transform::testing::*;

    #[test]
    fn swaps_functions_only() {
        let case = Case::new(
            "
            - %first = OpFunction %void None %void_fn
            - %first_entry = OpLabel
            - OpReturn
            - OpFunctionEnd
              %second = OpFunction %void None %void_fn
              %second_entry = OpLabel
              OpKill
              OpFunctionEnd
            + %first = OpFunction %void None %void_fn
            + %first_entry = OpLabel
            + OpReturn
            + OpFunctionEnd
            ",
        );
        let swap = |first, second| Swap {
            function_id1: id(first),
            function_id2: id(second),
        };
        case.applies(swap("first", "second"));
        case.refuses(
            swap("first", "second_entry"),
            "%second_entry is not a function",
        );
        case.refuses(swap("absent", "second"), "%absent does not exist");
    }
}
