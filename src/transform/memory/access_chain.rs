//! Makes a pointer to part of a composite, clamping the indices that are not known.

use super::pointer::Pointer;
use crate::transform::prelude::*;

/// SPIR-V's limit for one access chain.
const MOST_INDICES: usize = 255;

impl Transform for proto::TransformationAccessChain {
    /// The clamps and then the chain, and where they go.
    type Plan = (Site, Vec<Instruction>);

    fn fresh_ids(&self) -> Vec<u32> {
        let clamps = self
            .fresh_ids_for_clamping
            .iter()
            .flat_map(|pair| [pair.first, pair.second]);
        clamps.chain([self.fresh_id]).collect()
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let mut fresh = FreshIds::new(cx);
        let result = fresh.claim(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::AccessChain)?;
        let base = Pointer::usable_at(cx, self.pointer_id, site)?;
        require!(
            self.index_id.len() <= MOST_INDICES,
            "it has too many indices"
        );

        let (mut code, mut operands, mut ty) = (vec![], vec![base.id], base.pointee);
        let mut clamp_ids = self.fresh_ids_for_clamping.iter();
        for &index in &self.index_id {
            // spirv-fuzz does not ask whether an index is available.
            let (index, index_type) = cx.value(index)?;
            require!(
                matches!(index_type, Type::Int { width: 32, .. }),
                index.id,
                "is not a 32-bit integer"
            );
            let part = if cx.ty(ty)? == Type::Struct {
                // A specialisation constant passes for its default, though the result is invalid.
                require!(
                    index.op.is_constant() && index.op != Op::ConstantNull,
                    index.id,
                    "names no member"
                );
                operands.push(index.id);
                index.word(0)
            } else {
                let pair = clamp_ids
                    .next()
                    .or_blame(index.id, "has no fresh ids to be clamped with")?;
                let (in_bounds, clamped) = (fresh.claim(pair.first)?, fresh.claim(pair.second)?);
                code.extend(clamp(&cx.module, index, ty, in_bounds, clamped)?);
                operands.push(clamped);
                0
            };
            ty = cx
                .module
                .part_type(ty, part)
                .or_blame(index.id, "is out of bounds")?;
        }

        let pointer = cx.module.find_pointer(base.class, ty);
        let pointer = pointer.or_blame(ty, "has no pointer type of that storage class")?;
        code.push(Instruction::value(
            Op::AccessChain,
            pointer,
            result,
            operands,
        ));
        Ok((site, code))
    }

    fn apply(&self, (site, code): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, code);
        if cx.facts.is_pointee_irrelevant(Id(self.pointer_id)) {
            cx.add_irrelevant_pointee(Id(self.fresh_id));
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.pointer_id])
            .and(ids(&self.index_id))
            .at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let (result, base, indices) = (
            Id(self.fresh_id),
            Id(self.pointer_id),
            list(ids(&self.index_id)),
        );
        let before = place(&self.instruction_to_insert_before);
        format!("add {result}, an access chain into {base} at [{indices}], before {before}")
    }
}

/// `clamped = min(index, the last index of composite)`
fn clamp(
    module: &Module,
    index: &Instruction,
    composite: Id,
    in_bounds: Id,
    clamped: Id,
) -> Checked<[Instruction; 2]> {
    let last = module
        .part_count(composite)
        .and_then(|count| count.checked_sub(1));
    let last = last.or_blame(composite, "is not a composite of known size")?;
    let last = module.first_constant(index.ty, &[last]);
    let last = last.or_blame(composite, "has no constant for its last index")?;
    let bool = module
        .find_type(Type::Bool)
        .or_refuse("there is no boolean type")?;
    Ok([
        Instruction::value(Op::ULessThanEqual, bool, in_bounds, [index.id, last]),
        Instruction::value(Op::Select, index.ty, clamped, [in_bounds, index.id, last]),
    ])
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAccessChain as Chain;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
              %endless = OpTypeRuntimeArray %float
              %record = OpTypeStruct %vec2 %vec3 %endless
              %Function_record = OpTypePointer Function %record
              %first_two = OpConstant %int 2
              %second_two = OpConstant %int 2
              %entry = OpLabel
              %variable = OpVariable %Function_record Function
              %i = OpIAdd %int %int_0 %int_1
            + %fits = OpULessThanEqual %bool %i %first_two
            + %clamped = OpSelect %int %fits %i %first_two
            + %chain = OpAccessChain %Function_float %variable %int_1 %clamped
              OpReturn ; %uint_0 %uint_3 %float_1
            ",
        )
    }

    fn chain(indices: &str, clamps: &str) -> Chain {
        Chain {
            fresh_id: id("chain"),
            pointer_id: id("variable"),
            index_id: numbers(indices),
            instruction_to_insert_before: at("entry", Op::Return),
            fresh_ids_for_clamping: pairs(clamps),
        }
    }

    #[test]
    fn clamps_every_index_but_those_of_structs() {
        let after = case().applies(chain("int_1 i", "fits:clamped"));
        assert!(!after.facts.is_pointee_irrelevant(named("chain")));
    }

    #[test]
    fn part_of_an_irrelevant_pointee_is_irrelevant() {
        let after = case()
            .irrelevant_pointee("variable")
            .applies(chain("int_1 i", "fits:clamped"));
        assert!(after.facts.is_pointee_irrelevant(named("chain")));
    }

    #[test]
    fn only_the_clamp_ids_that_are_used_must_be_fresh() {
        let case = case();
        case.applies(chain("int_1 i", "fits:clamped i:i"));
        case.refuses(chain("int_1 i", ""), "%i has no fresh ids");
        case.refuses(chain("int_1 i", "fits:chain"), "%chain is named for two");
    }

    #[test]
    fn refuses_indices_that_it_cannot_keep_in_bounds() {
        let case = case();
        let refuses = |indices, reason| case.refuses(chain(indices, "fits:clamped"), reason);
        refuses("i", "%i names no member");
        refuses("uint_3", "%uint_3 is out of bounds");
        refuses("float_1", "not a 32-bit integer");
        refuses("first_two i", "%endless is not a composite of known size");
        refuses("int_1 uint_0", "%vec3 has no constant for its last index");
        refuses("int_1", "%vec3 has no pointer type");
    }
}
