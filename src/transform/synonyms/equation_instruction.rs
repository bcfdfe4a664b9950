//! Adds an operation and notes its equation, from which synonyms can follow.

use crate::transform::prelude::*;

impl Transform for proto::TransformationEquationInstruction {
    type Plan = (Site, Instruction);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (op, fresh) = (Op(self.opcode), cx.fresh(self.fresh_id)?);
        let site = cx.insertion_point(&self.instruction_to_insert_before, op)?;
        let operand_type = |id| {
            let (operand, _) = cx.available(id, site)?;
            require!(operand.op != Op::Undef, id, "is undefined");
            require!(!cx.is_irrelevant(id), id, "is irrelevant");
            Ok(operand.ty)
        };
        let types: Vec<Id> = ids(&self.in_operand_id)
            .map(operand_type)
            .collect::<Checked<_>>()?;
        let ty = result_type(&cx.module, op, &types)?;
        Ok((
            site,
            Instruction::value(op, ty, fresh, ids(&self.in_operand_id)),
        ))
    }

    fn apply(&self, (site, inst): Self::Plan, cx: &mut Context) {
        let operands: Vec<Id> = inst.ids().collect();
        cx.module.insert(site, [inst]);
        cx.facts
            .add_equation(&cx.module, Id(self.fresh_id), Op(self.opcode), &operands);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id])
            .and(ids(&self.in_operand_id))
            .at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let (fresh, op, operands) = (
            Id(self.fresh_id),
            Op(self.opcode),
            list(ids(&self.in_operand_id)),
        );
        format!(
            "add {fresh} = {op} {operands} before {}",
            place(&self.instruction_to_insert_before)
        )
    }
}

fn result_type(module: &Module, op: Op, operand_types: &[Id]) -> Checked<Id> {
    let &first = operand_types.first().or_refuse("it has no operands")?;
    let (lane, count) = module.lanes(first).or_blame(first, "is malformed")?;
    let with_lane = |lane| {
        let component = module.find_type(lane)?;
        if count == 1 {
            Some(component)
        } else {
            module.find_type(Type::Vector { component, count })
        }
    };
    let found = match (op, lane, operand_types) {
        (Op::IAdd | Op::ISub, Type::Int { .. }, &[_, second])
            if module.equal_up_to_sign(first, second) =>
        {
            Some(first)
        }
        (Op::SNegate, Type::Int { .. }, [_]) | (Op::LogicalNot, Type::Bool, [_]) => Some(first),
        (Op::ConvertSToF | Op::ConvertUToF | Op::Bitcast, Type::Int { width, .. }, [_]) => {
            with_lane(Type::Float { width })
        }
        (Op::Bitcast, Type::Float { width }, [_]) => [true, false]
            .into_iter()
            .find_map(|signed| with_lane(Type::Int { width, signed })),
        _ => {
            return Err(Refusal::new(
                "there is no equation with that opcode and those operands",
            ));
        }
    };
    found.or_refuse("the type of the result is not declared")
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationEquationInstruction as Equation;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn adding(operation: &str) -> Case {
        Case::new(&format!(
            "
              ; %uint_2 %float_1 %true %uvec2
              %unknown = OpUndef %int
              %floats = OpConstantNull %vec2
              %triple = OpConstantNull %ivec3
              %entry = OpLabel
              %negated = OpSNegate %int %int_1
            + %new = {operation}
              OpReturn
        "
        ))
    }

    fn equation(op: Op, operands: &str) -> Equation {
        Equation {
            fresh_id: id("new"),
            opcode: op.0,
            in_operand_id: numbers(operands),
            instruction_to_insert_before: at("entry", Op::Return),
        }
    }

    #[test]
    fn the_result_type_follows_from_the_operands() {
        adding("OpIAdd %uint %uint_2 %int_1").applies(equation(Op::IAdd, "uint_2 int_1"));
        adding("OpLogicalNot %bool %true").applies(equation(Op::LogicalNot, "true"));
        adding("OpConvertSToF %float %int_1").applies(equation(Op::ConvertSToF, "int_1"));
    }

    #[test]
    fn a_bitcast_prefers_a_signed_result() {
        adding("OpBitcast %int %float_1").applies(equation(Op::Bitcast, "float_1"));
        adding("OpBitcast %uvec2 %floats").applies(equation(Op::Bitcast, "floats"));
    }

    #[test]
    fn the_equation_leads_to_synonyms_except_in_a_dead_block() {
        let case = adding("OpSNegate %int %negated").knowing(|facts, module| {
            facts.add_equation(module, named("negated"), Op::SNegate, &[named("int_1")])
        });
        assert!(
            case.applies(equation(Op::SNegate, "negated"))
                .facts
                .are_synonyms(named("new"), named("int_1"))
        );

        let cx = adding("OpBitcast %float %int_1")
            .dead("entry")
            .applies(equation(Op::Bitcast, "int_1"));
        assert!(!cx.facts.are_synonyms(named("new"), named("int_1")));
    }

    #[test]
    fn needs_definite_operands_that_suit_the_opcode() {
        let case = adding("OpUndef %int").irrelevant("uint_2");
        case.refuses(equation(Op::SNegate, "unknown"), "%unknown is undefined");
        case.refuses(equation(Op::SNegate, "uint_2"), "%uint_2 is irrelevant");
        case.refuses(equation(Op::SNegate, ""), "no operands");
        case.refuses(equation(Op::IMul, "int_1 int_1"), "there is no equation");
        case.refuses(equation(Op::IAdd, "int_1 triple"), "there is no equation");
        case.refuses(
            equation(Op::ConvertSToF, "triple"),
            "type of the result is not declared",
        );
    }
}
