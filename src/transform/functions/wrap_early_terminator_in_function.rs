//! Replaces an OpKill, OpUnreachable or OpTerminateInvocation by a call of its wrapper and a return.

use super::add_early_terminator_wrapper::{is_early_terminator, wrapper_types};
use crate::transform::prelude::*;

pub struct Plan {
    terminator: Site,
    call: Instruction,
    returned: Option<Id>,
}

impl Transform for proto::TransformationWrapEarlyTerminatorInFunction {
    type Plan = Plan;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let (terminator, &Instruction { op, .. }) = cx.locate(&self.early_terminator_instruction)?;
        require!(is_early_terminator(op), "that instruction is not an early terminator");
        let (void, signature) = wrapper_types(&cx.module)?;
        let wraps =
            |it: &&Function| it.signature() == signature && it.entry().is_some_and(|it| it.starts_with(op));
        let wrapper = cx.module.functions().find(wraps).or_refuse("no function wraps that terminator")?.id();
        let function = cx.function_of(terminator.block)?;
        require!(function.id() != wrapper, wrapper, "is the wrapper itself");

        let returned = (function.def.ty != void).then_some(Id(self.returned_value_id));
        if let Some(value) = returned {
            let (def, _) = cx.available(value, terminator)?;
            let fits = def.ty == function.def.ty && def.op != Op::Function;
            require!(fits, value, "does not have the function's result type");
        }
        Ok(Plan { terminator, call: Instruction::value(Op::FunctionCall, void, id, [wrapper]), returned })
    }

    fn apply(&self, Plan { terminator, call, returned }: Plan, cx: &mut Context) {
        let terminator = cx.module.insert(terminator, [call]);
        cx.module.edit(terminator, |terminator| terminator.become_return(returned));
    }

    fn describe(&self) -> String {
        format!(
            "replace {} by a call {} of its wrapper",
            place(&self.early_terminator_instruction),
            Id(self.fresh_id)
        )
    }
}

impl Instruction {
    /// Turns a terminator into a return, keeping its line.
    pub(super) fn become_return(&mut self, value: Option<Id>) {
        self.op = if value.is_some() { Op::ReturnValue } else { Op::Return };
        self.operands = value.into_iter().map(Operand::Id).collect();
    }
}
