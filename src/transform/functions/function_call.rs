//! Calls a livesafe function, or any function from a dead block.

use rustc_hash::FxHashSet;

use crate::transform::prelude::*;

impl Transform for proto::TransformationFunctionCall {
    /// The call, and where it goes.
    type Plan = (Instruction, Site);

    const RISK: Risk = Risk::High;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (id, function) = (cx.fresh(self.fresh_id)?, cx.function(self.callee_id)?);
        let (module, callee) = (&cx.module, function.id());
        require!(!module.is_entry_point(callee), callee, "is an entry point");
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::FunctionCall)?;
        let is_dead = cx.facts.is_dead(site.block);
        require!(
            is_dead || cx.facts.is_livesafe(callee),
            callee,
            "is not livesafe, and the call would be live"
        );

        let types = module.members(function.signature()).skip(1);
        require!(
            types.clone().count() == self.argument_id.len(),
            callee,
            "takes another number of arguments"
        );
        for (argument, wanted) in ids(&self.argument_id).zip(types) {
            let (def, ty) = cx.available(argument, site)?;
            require!(
                def.ty == wanted && def.op != Op::Function,
                argument,
                "does not have the type of its parameter"
            );
            if ty.is_pointer() {
                let is_declared = matches!(def.op, Op::Variable | Op::FunctionParameter);
                require!(
                    is_declared,
                    argument,
                    "is a computed pointer, which cannot be an argument"
                );
                require!(
                    is_dead || cx.facts.is_pointee_irrelevant(argument),
                    argument,
                    "points to data that matters"
                );
            }
        }
        let caller = cx.function_of(site.block)?.id();
        require!(
            !leads_to(module, callee, caller),
            "the call would be recursive"
        );
        let call = Instruction::value(Op::FunctionCall, function.def.ty, id, [callee]);
        Ok((call.with_ids(ids(&self.argument_id)), site))
    }

    fn apply(&self, (call, site): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [call]);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.callee_id])
            .and(ids(&self.argument_id))
            .at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let (callee, arguments) = (Id(self.callee_id), list(ids(&self.argument_id)));
        let place = place(&self.instruction_to_insert_before);
        format!(
            "call {callee}({arguments}) as {} before {place}",
            Id(self.fresh_id)
        )
    }
}

/// Whether `from` is `to`, or calls it through any number of functions.
fn leads_to(module: &Module, from: Id, to: Id) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
    while let Some(function) = pending.pop() {
        if function == to {
            return true;
        }
        let blocks = module
            .function(function)
            .into_iter()
            .flat_map(Function::blocks);
        let calls = blocks
            .flat_map(|block| &block.body)
            .filter(|inst| inst.op == Op::FunctionCall);
        pending.extend(
            calls
                .map(|call| call.id_at(0))
                .filter(|&callee| seen.insert(callee)),
        );
    }
    false
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationFunctionCall as Call;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
              %signature = OpTypeFunction %void %Function_int %int
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
              %copy = OpCopyObject %Function_int %variable
            + %call = OpFunctionCall %void %outer %variable %int_1
              OpReturn
              %outer = OpFunction %void None %signature
              %pointer = OpFunctionParameter %Function_int
              %number = OpFunctionParameter %int
              %outer_entry = OpLabel
              %nested = OpFunctionCall %void %inner
              OpReturn
              OpFunctionEnd
              %inner = OpFunction %void None %void_fn
              %inner_entry = OpLabel
              %local = OpVariable %Function_int Function
              OpReturn
              OpFunctionEnd
            ",
        )
    }

    fn call(block: &str, callee: &str, arguments: &str) -> Call {
        Call {
            fresh_id: id("call"),
            callee_id: id(callee),
            argument_id: numbers(arguments),
            instruction_to_insert_before: at(block, Op::Return),
        }
    }

    #[test]
    fn live_code_needs_a_livesafe_callee_and_irrelevant_pointees() {
        let message = || call("entry", "outer", "variable int_1");
        case().refuses(message(), "%outer is not livesafe");
        case()
            .livesafe("outer")
            .refuses(message(), "%variable points to data that matters");
        case()
            .livesafe("outer")
            .irrelevant_pointee("variable")
            .applies(message());
        case().dead("entry").applies(message());
    }

    #[test]
    fn the_arguments_must_fit() {
        let case = case().dead("entry");
        case.refuses(
            call("entry", "outer", "variable"),
            "%outer takes another number of arguments",
        );
        case.refuses(
            call("entry", "outer", "int_1 variable"),
            "%int_1 does not have the type",
        );
        case.refuses(
            call("entry", "outer", "copy int_1"),
            "%copy is a computed pointer",
        );
        case.refuses(
            call("entry", "outer", "variable number"),
            "%number is not available",
        );
    }

    #[test]
    fn never_recurses_or_calls_an_entry_point() {
        let case = case().dead("inner_entry");
        case.refuses(call("inner_entry", "inner", ""), "recursive");
        case.refuses(call("inner_entry", "outer", "local int_1"), "recursive");
        case.refuses(call("inner_entry", "main", ""), "%main is an entry point");
    }
}
