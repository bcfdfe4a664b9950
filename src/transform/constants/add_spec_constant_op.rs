//! Declares an OpSpecConstantOp.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddSpecConstantOp {
    type Plan = Instruction;

    const ROLE: Role = Role::Preparation;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let constant = declaration(self);
        cx.fresh(constant.id)?;
        require!(Op(self.opcode).known().is_some(), "the opcode is unknown");
        cx.module.verify_instruction(&constant)?;
        for operand in constant.ids() {
            require!(
                cx.module.function_of(operand).is_none(),
                operand,
                "is not global"
            );
        }
        Ok(constant)
    }

    fn apply(&self, constant: Instruction, cx: &mut Context) {
        cx.module.add_global(constant);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id]).and(declaration(self).ids())
    }

    fn describe(&self) -> String {
        let (id, op, operands) = (
            Id(self.fresh_id),
            Op(self.opcode),
            list(declaration(self).ids()),
        );
        format!("declare the specialisation constant {id} as {op} of {operands}")
    }
}

fn declaration(message: &proto::TransformationAddSpecConstantOp) -> Instruction {
    let operands = message
        .operand
        .iter()
        .flat_map(|operand| &operand.operand_data);
    let words: Vec<u32> = [&message.opcode]
        .into_iter()
        .chain(operands)
        .copied()
        .collect();
    Instruction::from_words(
        Op::SpecConstantOp,
        Id(message.type_id),
        Id(message.fresh_id),
        &words,
        1,
    )
}

#[cfg(test)]
mod tests {
    use crate::proto::{InstructionOperand, TransformationAddSpecConstantOp as Add};
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn add(op: Op, ty: &str, operands: &str) -> Add {
        let operand = |word| InstructionOperand {
            operand_type: 1,
            operand_data: vec![word],
        };
        let operand = numbers(operands).into_iter().map(operand).collect();
        Add {
            fresh_id: id("new"),
            type_id: id(ty),
            opcode: op.0,
            operand,
        }
    }

    #[test]
    fn the_operands_must_be_global_and_fit_the_opcode() {
        let case = Case::new(
            "
            + %new = OpSpecConstantOp %int IAdd %int_1 %uint_2 ; %float_1
              %entry = OpLabel
              %local = OpCopyObject %int %int_1
              OpReturn
            ",
        );
        case.applies(add(Op::IAdd, "int", "int_1 uint_2"));
        case.refuses(
            add(Op::IAdd, "int", "int_1 absent"),
            "%absent does not exist",
        );
        case.refuses(add(Op::IAdd, "int", "int_1 local"), "%local is not global");
        case.refuses(add(Op::IAdd, "int", "int_1 float_1"), "wrong type");
        case.refuses(
            add(Op::IAdd, "int", "int_1"),
            "too few or too many operands",
        );
        case.refuses(
            add(Op::IAdd, "int_1", "int_1 int_1"),
            "%int_1 is not a type",
        );
        case.refuses(
            add(Op::FAdd, "float", "float_1 float_1"),
            "an opcode that no constant can have",
        );
    }

    #[test]
    fn the_grammar_tells_literals_from_ids() {
        let case = Case::new(
            "
              %pair = OpConstantComposite %ivec2 %int_1 %int_2
            + %new = OpSpecConstantOp %int CompositeExtract %pair 1
            ",
        );
        case.applies(add(Op::CompositeExtract, "int", "pair 1"));
        case.refuses(add(Op::CompositeExtract, "int", "pair 2"), "wrong type");
    }
}
