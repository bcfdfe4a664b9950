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
        let types: Vec<Id> = ids(&self.in_operand_id).map(operand_type).collect::<Checked<_>>()?;
        let ty = result_type(&cx.module, op, &types)?;
        Ok((site, Instruction::value(op, ty, fresh, ids(&self.in_operand_id))))
    }

    fn apply(&self, (site, inst): Self::Plan, cx: &mut Context) {
        let operands: Vec<Id> = inst.ids().collect();
        cx.module.insert(site, [inst]);
        cx.facts.add_equation(&cx.module, Id(self.fresh_id), Op(self.opcode), &operands);
    }

    fn describe(&self) -> String {
        let (fresh, op, operands) = (Id(self.fresh_id), Op(self.opcode), list(ids(&self.in_operand_id)));
        format!("add {fresh} = {op} {operands} before {}", place(&self.instruction_to_insert_before))
    }
}

fn result_type(module: &Module, op: Op, operand_types: &[Id]) -> Checked<Id> {
    let &first = operand_types.first().or_refuse("it has no operands")?;
    let (lane, count) = module.lanes(first).or_blame(first, "is malformed")?;
    let with_lane = |lane| {
        let component = module.find_type(lane)?;
        if count == 1 { Some(component) } else { module.find_type(Type::Vector { component, count }) }
    };
    let found = match (op, lane, operand_types) {
        (Op::IAdd | Op::ISub, Type::Int { .. }, &[_, second]) if module.equal_up_to_sign(first, second) => {
            Some(first)
        }
        (Op::SNegate, Type::Int { .. }, [_]) | (Op::LogicalNot, Type::Bool, [_]) => Some(first),
        (Op::ConvertSToF | Op::ConvertUToF | Op::Bitcast, Type::Int { width, .. }, [_]) => {
            with_lane(Type::Float { width })
        }
        (Op::Bitcast, Type::Float { width }, [_]) => {
            [true, false].into_iter().find_map(|signed| with_lane(Type::Int { width, signed }))
        }
        _ => return Err(Refusal::new("there is no equation with that opcode and those operands")),
    };
    found.or_refuse("the type of the result is not declared")
}
