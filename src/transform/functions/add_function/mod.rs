//! Adds a donated function. A livesafe one has its loops limited, its indices clamped and its aborts
//! turned into returns, so live code may call it; any other is dead.

mod livesafe;
mod messages;

use livesafe::make_livesafe;

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddFunction {
    /// The module with the function in it, which is the only place where it can be verified, and its id.
    type Plan = (Module, Id);

    const ROLE: Role = Role::Preparation;

    fn fresh_ids(&self) -> Vec<u32> {
        self.instruction
            .iter()
            .map(|inst| inst.result_id)
            .chain(guard_ids(self))
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let mut fresh = FreshIds::new(cx);
        fresh.claim_all(
            self.instruction
                .iter()
                .map(|inst| inst.result_id)
                .filter(|&id| id != 0),
        )?;
        guard_ids(self).try_for_each(|id| fresh.claim_spare(id))?;
        let function = Function::from_messages(&self.instruction, &cx.module)?;

        let mut module = cx.module.clone();
        module.add_function(function.clone());
        module.verify_function(function.id())?;
        if self.is_livesafe && make_livesafe(self, &function, &cx.facts, &mut module)? {
            module.verify_function(function.id())?;
        }
        Ok((module, function.id()))
    }

    fn apply(&self, (module, function): Self::Plan, cx: &mut Context) {
        cx.module = module;
        if self.is_livesafe {
            cx.add_livesafe(function);
        }
        for inst in &self.instruction {
            match Op(inst.opcode) {
                Op::Label if !self.is_livesafe => cx.add_dead_block(Id(inst.result_id)),
                Op::Variable | Op::FunctionParameter => {
                    cx.add_irrelevant_pointee(Id(inst.result_id))
                }
                _ => {}
            }
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().and(self.instruction.first().map(|def| Id(def.result_id)))
    }

    fn describe(&self) -> String {
        let id = Id(self.instruction.first().map_or(0, |def| def.result_id));
        let sort = if self.is_livesafe { "livesafe" } else { "dead" };
        format!(
            "add a {sort} function {id} of {} instructions",
            self.instruction.len()
        )
    }
}

/// The ids set aside for limiting loops and clamping indices.
fn guard_ids(message: &proto::TransformationAddFunction) -> impl Iterator<Item = u32> {
    let limiters = message.loop_limiter_info.iter();
    let limiters =
        limiters.flat_map(|it| [it.load_id, it.increment_id, it.compare_id, it.logical_op_id]);
    let clamps = message
        .access_chain_clamping_info
        .iter()
        .flat_map(|it| &it.compare_and_select_ids);
    let all = [message.loop_limiter_variable_id]
        .into_iter()
        .chain(limiters);
    all.chain(clamps.flat_map(|pair| [pair.first, pair.second]))
        .filter(|_| message.is_livesafe)
}

#[cfg(test)]
mod tests;
