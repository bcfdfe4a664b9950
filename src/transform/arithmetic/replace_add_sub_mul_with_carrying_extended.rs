//! Takes an integer sum, difference or product from the low half of its carrying or extended form.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceAddSubMulWithCarryingExtended {
    type Plan = (Site, [Instruction; 2]);

    const RISK: Risk = Risk::High;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.struct_fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let fresh = cx.fresh(self.struct_fresh_id)?;
        let (site, inst) = cx.local(self.result_id)?;
        let op = match (inst.op, cx.module.lanes(inst.ty)) {
            (Op::IAdd, Some((Type::Int { signed: false, .. }, _))) => Op::IAddCarry,
            (Op::ISub, Some((Type::Int { signed: false, .. }, _))) => Op::ISubBorrow,
            (Op::IMul, Some((Type::Int { signed: false, .. }, _))) => Op::UMulExtended,
            (Op::IMul, Some((Type::Int { signed: true, .. }, _))) => Op::SMulExtended,
            _ => {
                return Err(Refusal::about(
                    inst.id,
                    "is no integer product, or unsigned sum or difference",
                ));
            }
        };
        let is_uniform = inst
            .ids()
            .all(|operand| cx.module.type_id_of(operand) == Some(inst.ty));
        require!(is_uniform, inst.id, "mixes signed and unsigned types");
        let pair = cx
            .module
            .find_struct(&[inst.ty; 2])
            .or_blame(inst.ty, "has no struct of two")?;
        let both_halves = Instruction::value(op, pair, fresh, inst.ids());
        let low_half =
            Instruction::value(Op::CompositeExtract, inst.ty, inst.id, [fresh]).with_literals([0]);
        Ok((site, [both_halves, low_half]))
    }

    fn apply(&self, (site, replacement): Self::Plan, cx: &mut Context) {
        cx.module.delete(site);
        cx.module.insert(site, replacement);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.result_id, self.struct_fresh_id])
    }

    fn describe(&self) -> String {
        let (result, pair) = (Id(self.result_id), Id(self.struct_fresh_id));
        format!("take {result} from the low half of the carrying or extended operation {pair}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceAddSubMulWithCarryingExtended as Replace;
    use crate::transform::testing::*;

    fn case(op: &str, extended: &str, ty: &str) -> Case {
        Case::new(&format!(
            "
            - OpDecorate %result RelaxedPrecision
              %pair = OpTypeStruct %{ty} %{ty}
              %vector = OpUndef %uvec2
              %entry = OpLabel
            - %result = {op} %{ty} %{ty}_3 %{ty}_2
            + %halves = {extended} %pair %{ty}_3 %{ty}_2
            + %result = OpCompositeExtract %{ty} %halves 0
              %mixed = OpIMul %int %int_3 %uint_2
              %unpaired = OpIAdd %uvec2 %vector %vector
              OpReturn
        "
        ))
    }

    fn replace(result: &str) -> Replace {
        Replace {
            struct_fresh_id: id("halves"),
            result_id: id(result),
        }
    }

    #[test]
    fn the_result_is_the_low_half_and_loses_its_decorations() {
        case("OpIAdd", "OpIAddCarry", "uint").applies(replace("result"));
        case("OpISub", "OpISubBorrow", "uint").applies(replace("result"));
        case("OpIMul", "OpUMulExtended", "uint").applies(replace("result"));
        case("OpIMul", "OpSMulExtended", "int").applies(replace("result"));
    }

    #[test]
    fn needs_suitable_signs_and_a_struct_for_the_halves() {
        let case = case("OpIAdd", "OpIAddCarry", "int");
        case.refuses(replace("result"), "unsigned sum");
        case.refuses(replace("mixed"), "mixes signed and unsigned");
        case.refuses(replace("unpaired"), "%uvec2 has no struct of two");
    }
}
