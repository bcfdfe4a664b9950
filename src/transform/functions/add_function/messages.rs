//! Functions as `add_function` spells them: a flat list of instruction messages.

use smallvec::SmallVec;

use crate::spirv::Flaw;
use crate::transform::prelude::*;

/// The values of `operand_type` that we write. Those above 9 differ between releases of spirv-fuzz,
/// which asks only whether an operand is an id.
const ID: u32 = 1;
const ONE_WORD_LITERAL: u32 = 6;
const WIDE_LITERAL: u32 = 9;

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Refusal {
        Refusal::about(flaw.subject, flaw.problem)
    }
}

impl Function {
    /// The function that the messages spell, as it is before being made livesafe. Only its outline is
    /// checked. `module` is where it will go, and gives the widths of the cases of switches.
    pub fn from_messages(messages: &[proto::Instruction], module: &Module) -> Checked<Function> {
        let decoded = messages
            .iter()
            .map(|message| decode(message, messages, module));
        let mut all = decoded.collect::<Checked<Vec<_>>>()?;
        let end = all.pop().filter(|end| end.op == Op::FunctionEnd);
        let end = end.or_refuse("the function does not end with OpFunctionEnd")?;
        let mut rest = all.into_iter().peekable();
        let def = rest.next_if(|def| def.op == Op::Function && def.id.is_some());
        let def = def.or_refuse("the function does not start with OpFunction")?;
        let params =
            std::iter::from_fn(|| rest.next_if(|inst| inst.op == Op::FunctionParameter)).collect();
        let mut blocks = vec![];
        while let Some(label) = rest.next_if(|label| label.op == Op::Label && label.id.is_some()) {
            let body: Vec<_> =
                std::iter::from_fn(|| rest.next_if(|inst| inst.op != Op::Label)).collect();
            require!(
                body.last().is_some_and(|last| last.op.is_terminator()),
                label.id,
                "has no terminator"
            );
            blocks.push(Block { label, body });
        }
        require!(
            !blocks.is_empty() && rest.next().is_none(),
            def.id,
            "is not made of blocks"
        );
        let mut function = Function::new(def, params, blocks);
        function.end = vec![end];
        Ok(function)
    }

    /// The inverse of [`Function::from_messages`]. Line instructions are left out.
    pub fn to_messages(&self) -> Vec<proto::Instruction> {
        let after_end = self.end.len().saturating_sub(1);
        self.instructions()
            .take(self.instructions().count() - after_end)
            .map(encode)
            .collect()
    }
}

fn decode(
    message: &proto::Instruction,
    all: &[proto::Instruction],
    module: &Module,
) -> Checked<Instruction> {
    let op = Op(message.opcode);
    require!(op.known().is_some(), "the function has an unknown opcode");
    // The grammar says which words are ids, since `operand_type` is not stable.
    let words: SmallVec<[u32; 16]> = message
        .input_operand
        .iter()
        .flat_map(|it| &it.operand_data)
        .copied()
        .collect();
    let selector_type = words
        .first()
        .filter(|_| op == Op::Switch)
        .and_then(|&selector| {
            let local = all.iter().find(|it| it.result_id == selector);
            local
                .map(|it| Id(it.result_type_id))
                .or(module.type_id_of(Id(selector)))
        });
    let case_words = selector_type.map_or(1, |ty| module.words_in_number(ty));
    Ok(Instruction::from_words(
        op,
        Id(message.result_type_id),
        Id(message.result_id),
        &words,
        case_words,
    ))
}

fn encode(inst: &Instruction) -> proto::Instruction {
    let operand = |words: &[Operand]| proto::InstructionOperand {
        operand_type: match words {
            [Operand::Id(_)] => ID,
            [_] => ONE_WORD_LITERAL,
            _ => WIDE_LITERAL,
        },
        operand_data: words.iter().map(|word| word.word()).collect(),
    };
    proto::Instruction {
        opcode: inst.op.0,
        result_type_id: inst.ty.0,
        result_id: inst.id.0,
        input_operand: inst.whole_operands().into_iter().map(operand).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::testing::*;

    fn module() -> Module {
        let listing = "
              %long = OpTypeInt 64 1
              %big = OpConstant %long 5000000000
              %entry = OpLabel
              %selector = OpCopyObject %long %big
              OpSelectionMerge %merge None
              OpSwitch %selector %merge 5000000000 %merge
              %merge = OpLabel
              OpReturn
        ";
        Case::new(listing).before.module
    }

    #[test]
    fn a_function_survives_the_round_trip_with_a_wide_case_as_one_operand() {
        let module = module();
        let function = module.function(named("main")).unwrap();
        let messages = function.to_messages();
        let switch = messages
            .iter()
            .find(|it| Op(it.opcode) == Op::Switch)
            .unwrap();
        let shapes: Vec<_> = switch
            .input_operand
            .iter()
            .map(|it| (it.operand_type, it.operand_data.len()))
            .collect();
        assert_eq!(shapes, [(ID, 1), (ID, 1), (WIDE_LITERAL, 2), (ID, 1)]);
        let again = Function::from_messages(&messages, &module).unwrap();
        assert!(again.instructions().eq(function.instructions()));
    }

    #[test]
    fn no_part_of_the_outline_can_be_missing() {
        let module = module();
        let whole = module.function(named("main")).unwrap().to_messages();
        for op in [
            Op::Function,
            Op::Label,
            Op::Switch,
            Op::Return,
            Op::FunctionEnd,
        ] {
            let rest: Vec<_> = whole
                .iter()
                .filter(|it| Op(it.opcode) != op)
                .cloned()
                .collect();
            assert!(
                Function::from_messages(&rest, &module).is_err(),
                "without {op}"
            );
        }
        assert!(Function::from_messages(&[], &module).is_err());
    }
}
