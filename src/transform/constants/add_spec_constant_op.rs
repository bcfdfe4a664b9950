//! Declares an OpSpecConstantOp.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddSpecConstantOp {
    type Plan = Instruction;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let constant = declaration(self);
        cx.fresh(constant.id)?;
        require!(Op(self.opcode).known().is_some(), "the opcode is unknown");
        cx.module.verify_instruction(&constant)?;
        for operand in constant.ids() {
            require!(cx.module.function_of(operand).is_none(), operand, "is not global");
        }
        Ok(constant)
    }

    fn apply(&self, constant: Instruction, cx: &mut Context) {
        cx.module.add_global(constant);
    }

    fn describe(&self) -> String {
        let (id, op, operands) = (Id(self.fresh_id), Op(self.opcode), list(declaration(self).ids()));
        format!("declare the specialisation constant {id} as {op} of {operands}")
    }
}

fn declaration(message: &proto::TransformationAddSpecConstantOp) -> Instruction {
    let operands = message.operand.iter().flat_map(|operand| &operand.operand_data);
    let words: Vec<u32> = [&message.opcode].into_iter().chain(operands).copied().collect();
    Instruction::from_words(Op::SpecConstantOp, Id(message.type_id), Id(message.fresh_id), &words, 1)
}
