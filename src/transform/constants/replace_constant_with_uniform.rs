//! Replaces one use of a constant by a load of a uniform that is known to hold its value.
//!
//! Like spirv-fuzz, this does not ask whether the operand may vary, and it loads a switch's selector
//! after the merge instruction. Either can leave the module invalid.

use super::disguise::Disguise;
use crate::facts::uniform_variables;
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceConstantWithUniform {
    /// With the access chain and the load.
    type Plan = (Disguise, [Instruction; 2]);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id_for_access_chain, self.fresh_id_for_load]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (module, mut fresh) = (&cx.module, FreshIds::new(cx));
        let (chain, load) = (
            fresh.claim(self.fresh_id_for_access_chain)?,
            fresh.claim(self.fresh_id_for_load)?,
        );
        let disguise = Disguise::of(cx, &self.id_use_descriptor)?;

        let element = self
            .uniform_descriptor
            .as_ref()
            .or_refuse("it names no uniform")?;
        let uniform = cx
            .facts
            .uniform(element)
            .or_refuse("the uniform's value is not known")?;
        let constant = cx.def(disguise.used.id)?;
        let is_equal = constant.op == Op::Constant
            && constant.ty == uniform.ty
            && constant.words().eq(uniform.words.iter().copied());
        require!(
            is_equal,
            constant.id,
            "is not a constant with the uniform's type and value"
        );

        let pointer = uniform_pointer(module, uniform.ty)
            .or_blame(uniform.ty, "has no Uniform pointer type")?;
        let variable = uniform_variables(module, element)
            .next()
            .or_refuse("the uniform is not declared")?;
        let int = module
            .find_type(Type::Int {
                width: 32,
                signed: true,
            })
            .or_refuse("the module has no signed 32-bit type for indices")?;
        let mut access = Instruction::value(Op::AccessChain, pointer, chain, [variable.id]);
        for &index in &element.index {
            let index = module.first_constant(int, &[index]);
            access.push_ids([
                index.or_refuse("an index of the uniform is not declared as a constant")?
            ]);
        }
        Ok((
            disguise,
            [
                access,
                Instruction::value(Op::Load, uniform.ty, load, [chain]),
            ],
        ))
    }

    fn apply(&self, (disguise, code): Self::Plan, cx: &mut Context) {
        disguise.apply(&mut cx.module, code, Id(self.fresh_id_for_load));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id_for_load]).at_use(&self.id_use_descriptor)
    }

    fn describe(&self) -> String {
        let element = self.uniform_descriptor.clone().unwrap_or_default();
        format!(
            "replace {} by {}, loaded from element {:?} of the uniform at set {}, binding {}",
            use_of(&self.id_use_descriptor),
            Id(self.fresh_id_for_load),
            element.index,
            element.descriptor_set,
            element.binding
        )
    }
}

/// Of several equal pointer types spirv-fuzz takes the last here, and a decorated one is not equal.
fn uniform_pointer(module: &Module, pointee: Id) -> Option<Id> {
    let wanted = Some(Type::Pointer {
        class: StorageClass::Uniform,
        pointee,
    });
    let pointers = module
        .globals()
        .iter()
        .rev()
        .filter(|inst| inst.op == Op::TypePointer);
    pointers
        .map(|inst| inst.id)
        .find(|&id| module.ty(id) == wanted && !module.is_decorated(id))
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceConstantWithUniform as Replace;
    use crate::proto::{Fact, FactConstantUniform, UniformBufferElementDescriptor, fact};
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn element(member: u32) -> Option<UniformBufferElementDescriptor> {
        Some(UniformBufferElementDescriptor {
            descriptor_set: 0,
            binding: 2,
            index: vec![member],
        })
    }

    /// The first three members of `%buffer` are known to be 7.
    fn case(rest: &str) -> Case {
        let buffer = "
            OpDecorate %block Block
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 2
            %block = OpTypeStruct %uint %int %int %int
            %Uniform_block = OpTypePointer Uniform %block
            %buffer = OpVariable %Uniform_block Uniform
        ";
        (0..3).fold(Case::new(&format!("{buffer}{rest}")), |case, member| {
            let known = FactConstantUniform {
                uniform_buffer_element_descriptor: element(member),
                constant_word: vec![7],
            };
            let fact = Fact {
                kind: Some(fact::Kind::ConstantUniformFact(known)),
            };
            case.knowing(|facts, module| facts.add(module, &fact))
        })
    }

    fn replace(constant: &str, op: Op, operand: u32, member: u32) -> Replace {
        Replace {
            id_use_descriptor: used(constant, at("user", op), operand),
            uniform_descriptor: element(member),
            fresh_id_for_access_chain: id("chain"),
            fresh_id_for_load: id("load"),
        }
    }

    #[test]
    fn takes_the_last_pointer_type_and_the_first_index() {
        let case = case(
            "
              %last_pointer = OpTypePointer Uniform %int ; after %Uniform_int
              %last_one = OpConstant %int 1
              %entry = OpLabel
            + %chain = OpAccessChain %last_pointer %buffer %int_1
            + %load = OpLoad %int %chain
            - %user = OpIAdd %int %int_7 %int_7
            + %user = OpIAdd %int %int_7 %load
              OpReturn
            ",
        );
        case.applies(replace("int_7", Op::IAdd, 1, 1));
    }

    #[test]
    fn an_input_of_a_phi_is_loaded_in_the_predecessor() {
        let case = case(
            "
              %entry = OpLabel
            + %chain = OpAccessChain %Uniform_int %buffer %int_2
            + %load = OpLoad %int %chain
              OpSelectionMerge %merge None
              OpBranchConditional %true %merge %merge
              %merge = OpLabel
            - %user = OpPhi %int %int_7 %entry
            + %user = OpPhi %int %load %entry
              OpReturn
            ",
        );
        case.applies(replace("int_7", Op::Phi, 0, 2));
    }

    #[test]
    fn needs_an_equal_uniform_and_the_declarations_to_reach_it() {
        let case = case(
            "
            %entry = OpLabel ; with %Uniform_int
            %user = OpVariable %Function_int Function %int_7
            %sum = OpIAdd %int %int_7 %int_1
            %product = OpIMul %uint %uint_7 %uint_7
            OpReturn
            ",
        );
        case.refuses(
            replace("int_7", Op::Variable, 1, 1),
            "initialises a variable",
        );
        case.refuses(replace("int_7", Op::IAdd, 0, 3), "value is not known");
        case.refuses(
            replace("int_7", Op::IAdd, 0, 0),
            "the uniform's type and value",
        );
        case.refuses(
            replace("int_1", Op::IAdd, 1, 1),
            "the uniform's type and value",
        );
        case.refuses(
            replace("int_7", Op::IAdd, 0, 2),
            "an index of the uniform is not declared",
        );
        case.refuses(
            replace("uint_7", Op::IMul, 0, 0),
            "%uint has no Uniform pointer type",
        );
    }
}
