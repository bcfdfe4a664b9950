//! Stores where it cannot matter: in a dead block, or to an irrelevant pointee.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationStore {
    type Plan = (Site, Instruction);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::Store)?;
        let pointer = Pointer::usable_at(cx, self.pointer_id, site)?;
        let is_harmless =
            cx.facts.is_dead(site.block) || cx.facts.is_pointee_irrelevant(pointer.id);
        require!(
            is_harmless,
            pointer.id,
            "points to a value that matters, and the block is not dead"
        );
        let (value, _) = cx.available(self.value_id, site)?;
        require!(
            value.ty == pointer.pointee,
            value.id,
            "has the wrong type for the pointer"
        );
        require!(
            !pointer.is_read_only(&cx.module),
            pointer.id,
            "is read-only"
        );
        if !self.is_atomic {
            return Ok((site, pointer.store(value.id)));
        }
        let operands =
            pointer.atomic_operands(cx, self.memory_scope_id, self.memory_semantics_id)?;
        Ok((
            site,
            Instruction::effect(Op::AtomicStore, operands).with_ids([value.id]),
        ))
    }

    fn apply(&self, (site, store): Self::Plan, cx: &mut Context) {
        cx.module.insert(site, [store]);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.value_id, self.pointer_id]).at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let verb = if self.is_atomic {
            "atomically store"
        } else {
            "store"
        };
        let before = place(&self.instruction_to_insert_before);
        format!(
            "{verb} {} to {} before {before}",
            Id(self.value_id),
            Id(self.pointer_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationStore as Store;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn store(pointer: &str, value: &str) -> Store {
        Store {
            pointer_id: id(pointer),
            value_id: id(value),
            instruction_to_insert_before: at("block", Op::Return),
            ..Store::default()
        }
    }

    #[test]
    fn needs_a_dead_block_or_an_irrelevant_pointee() {
        let listing = "
              %variable = OpVariable %Private_int Private ; %uint_1
              %block = OpLabel
            + OpStore %variable %int_1
              OpReturn
        ";
        Case::new(listing).refuses(store("variable", "int_1"), "points to a value that matters");
        Case::new(listing)
            .irrelevant_pointee("variable")
            .applies(store("variable", "int_1"));
        let dead = Case::new(listing).dead("block");
        dead.applies(store("variable", "int_1"));
        dead.refuses(store("variable", "uint_1"), "%uint_1 has the wrong type");
    }

    #[test]
    fn stores_atomically() {
        let listing = "
              %variable = OpVariable %StorageBuffer_int StorageBuffer
              %block = OpLabel
            + OpAtomicStore %variable %int_4 %int_64 %int_1
              OpReturn
        ";
        Case::new(listing).dead("block").applies(Store {
            is_atomic: true,
            memory_scope_id: id("int_4"),
            memory_semantics_id: id("int_64"),
            ..store("variable", "int_1")
        });
    }

    #[test]
    fn leaves_read_only_memory_alone() {
        let listing = "
              OpDecorate %contents BufferBlock
              OpDecorate %locked NonWritable
              %contents = OpTypeStruct %int
              %Uniform_contents = OpTypePointer Uniform %contents
              %whole = OpConstantComposite %contents %int_1
              %buffer = OpVariable %Uniform_contents Uniform
              %locked = OpVariable %Uniform_contents Uniform
              %input = OpVariable %Input_int Input
              %block = OpLabel
              %member = OpAccessChain %Uniform_int %buffer %int_0
            + OpStore %buffer %whole
              OpReturn
        ";
        let case = Case::new(listing).dead("block");
        case.applies(store("buffer", "whole"));
        case.refuses(store("locked", "whole"), "%locked is read-only");
        case.refuses(store("member", "int_1"), "%member is read-only");
        case.refuses(store("input", "int_1"), "%input is read-only");
    }
}
