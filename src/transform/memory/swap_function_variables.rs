//! Exchanges the places of two variables of one function.

use crate::transform::prelude::*;

impl Transform for proto::TransformationSwapFunctionVariables {
    type Plan = (Site, Site);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let variable = |id: u32| {
            let (site, def) = cx.local(id)?;
            require!(def.op == Op::Variable, id, "is not a variable");
            Ok(site)
        };
        let (first, second) = (variable(self.result_id1)?, variable(self.result_id2)?);
        require!(first.block == second.block, "the variables are in different functions");
        Ok((first, second))
    }

    fn apply(&self, (first, second): Self::Plan, cx: &mut Context) {
        cx.module.edit_block(first.block, |body| body.swap(first.index, second.index));
    }

    fn describe(&self) -> String {
        format!("swap the declarations of variables {} and {}", Id(self.result_id1), Id(self.result_id2))
    }
}
