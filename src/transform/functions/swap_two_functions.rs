//! Exchanges the places of two functions.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSwapTwoFunctions {
    type Plan = (Id, Id);

    fn check(&self, cx: &Context) -> Checked<(Id, Id)> {
        Ok((cx.function(self.function_id1)?.id(), cx.function(self.function_id2)?.id()))
    }

    fn apply(&self, (first, second): (Id, Id), cx: &mut Context) {
        cx.module.swap_functions(first, second);
    }

    fn describe(&self) -> String {
        format!("swap the places of functions {} and {}", Id(self.function_id1), Id(self.function_id2))
    }
}
