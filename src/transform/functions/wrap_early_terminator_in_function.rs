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
        let (terminator, &Instruction { op, .. }) =
            cx.locate(&self.early_terminator_instruction)?;
        require!(
            is_early_terminator(op),
            "that instruction is not an early terminator"
        );
        let (void, signature) = wrapper_types(&cx.module)?;
        let wraps = |it: &&Function| {
            it.signature() == signature && it.entry().is_some_and(|it| it.starts_with(op))
        };
        let wrapper = cx
            .module
            .functions()
            .find(wraps)
            .or_refuse("no function wraps that terminator")?
            .id();
        let function = cx.function_of(terminator.block)?;
        require!(function.id() != wrapper, wrapper, "is the wrapper itself");

        let returned = (function.def.ty != void).then_some(Id(self.returned_value_id));
        if let Some(value) = returned {
            let (def, _) = cx.available(value, terminator)?;
            let fits = def.ty == function.def.ty && def.op != Op::Function;
            require!(fits, value, "does not have the function's result type");
        }
        Ok(Plan {
            terminator,
            call: Instruction::value(Op::FunctionCall, void, id, [wrapper]),
            returned,
        })
    }

    fn apply(
        &self,
        Plan {
            terminator,
            call,
            returned,
        }: Plan,
        cx: &mut Context,
    ) {
        let terminator = cx.module.insert(terminator, [call]);
        cx.module
            .edit(terminator, |terminator| terminator.become_return(returned));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id]).at(&self.early_terminator_instruction)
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
        self.op = if value.is_some() {
            Op::ReturnValue
        } else {
            Op::Return
        };
        self.operands = value.into_iter().map(Operand::Id).collect();
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationWrapEarlyTerminatorInFunction as Wrap;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    const WRAPPER: &str = "
              %wrapper = OpFunction %void None %void_fn
              %wrapper_entry = OpLabel
              OpKill
              OpFunctionEnd
    ";

    fn wrap(block: &str, op: Op, value: &str) -> Wrap {
        Wrap {
            fresh_id: id("call"),
            early_terminator_instruction: at(block, op),
            returned_value_id: id(value),
        }
    }

    #[test]
    fn a_void_function_ignores_the_value() {
        let case = Case::new(&format!(
            "
              %entry = OpLabel
              OpBranch %last
              %last = OpLabel
            - OpKill
            + %call = OpFunctionCall %void %wrapper
            + OpReturn
              %orphan = OpLabel
              OpUnreachable
              {WRAPPER}
            "
        ));
        case.applies(wrap("last", Op::Kill, "absent"));
        case.refuses(
            wrap("entry", Op::Branch, "absent"),
            "not an early terminator",
        );
        case.refuses(
            wrap("orphan", Op::Unreachable, "absent"),
            "no function wraps that terminator",
        );
        case.refuses(
            wrap("wrapper_entry", Op::Kill, "absent"),
            "%wrapper is the wrapper itself",
        );
    }

    #[test]
    fn any_other_returns_an_available_value_of_its_type() {
        let case = Case::new(&format!(
            "
              %int_fn = OpTypeFunction %int ; %float_1
              %function = OpFunction %int None %int_fn
              %entry = OpLabel
            - OpKill
            + %call = OpFunctionCall %void %wrapper
            + OpReturnValue %int_1
              %orphan = OpLabel
              %late = OpCopyObject %int %int_1
              OpReturnValue %late
              OpFunctionEnd
              {WRAPPER}
            "
        ));
        case.applies(wrap("entry", Op::Kill, "int_1"));
        case.refuses(
            wrap("entry", Op::Kill, "float_1"),
            "%float_1 does not have the function's result type",
        );
        case.refuses(wrap("entry", Op::Kill, "late"), "%late is not available");
    }
}
