//! Adds a function that only runs OpKill, OpUnreachable or OpTerminateInvocation.

use crate::transform::prelude::*;

pub fn is_early_terminator(op: Op) -> bool {
    matches!(op, Op::Kill | Op::Unreachable | Op::TerminateInvocation)
}

/// The result type and the signature of a wrapper.
pub fn wrapper_types(module: &Module) -> Checked<(Id, Id)> {
    let void = module
        .find_type(Type::Void)
        .or_refuse("the module has no void type")?;
    Ok((
        void,
        module
            .find_signature(&[void])
            .or_refuse("the module has no type for a void function")?,
    ))
}

impl Transform for proto::TransformationAddEarlyTerminatorWrapper {
    type Plan = Function;

    const ROLE: Role = Role::Preparation;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.function_fresh_id, self.label_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Function> {
        let op = Op(self.opcode);
        // spirv-fuzz takes any opcode, and OpReturn happens to give a valid function too.
        require!(
            is_early_terminator(op) || op == Op::Return,
            "that opcode is not an early terminator"
        );
        let mut fresh = FreshIds::new(cx);
        let (id, label) = (
            fresh.claim(self.function_fresh_id)?,
            fresh.claim(self.label_fresh_id)?,
        );
        let (void, signature) = wrapper_types(&cx.module)?;
        let body = Block::new(label, [Instruction::effect(op, [])]);
        Ok(Function::new(
            Function::header(void, id, signature),
            vec![],
            [body],
        ))
    }

    fn apply(&self, wrapper: Function, cx: &mut Context) {
        cx.module.add_function(wrapper);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.function_fresh_id])
    }

    fn describe(&self) -> String {
        format!(
            "add a function {} that only runs {}",
            Id(self.function_fresh_id),
            Op(self.opcode)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddEarlyTerminatorWrapper as Add;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn needs_two_fresh_ids_and_an_early_terminator() {
        let case = Case::new(
            "
            + %wrapper = OpFunction %void None %void_fn
            + %body = OpLabel
            + OpKill
            + OpFunctionEnd
            ",
        );
        let add = |label, Op(opcode)| Add {
            function_fresh_id: id("wrapper"),
            label_fresh_id: id(label),
            opcode,
        };
        case.applies(add("body", Op::Kill));
        case.refuses(add("body", Op::Branch), "not an early terminator");
        case.refuses(
            add("wrapper", Op::Kill),
            "%wrapper is named for two new things",
        );
        case.refuses(add("main", Op::Kill), "%main is already in use");
    }
}
