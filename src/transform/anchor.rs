//! Where a transformation works, and naming that place without the help of other transformations.
//!
//! spirv-fuzz names a place by the nearest result id, which is often one that it made
//! earlier. That chains transformations together that have nothing else to do with each other.

use super::prelude::*;
use crate::proto::{InstructionDescriptor, Kind};

enum Anchor<'k> {
    /// New code goes before this instruction, and could as well go a little later.
    Before(&'k mut Option<InstructionDescriptor>),
    /// This very instruction changes.
    On(&'k mut Option<InstructionDescriptor>),
}

impl Kind {
    fn anchor(&mut self) -> Option<Anchor<'_>> {
        use Anchor::{Before, On};
        Some(match self {
            Kind::AccessChain(it) => Before(&mut it.instruction_to_insert_before),
            Kind::AddCopyMemory(it) => Before(&mut it.instruction_descriptor),
            Kind::AddSynonym(it) => Before(&mut it.insert_before),
            Kind::CompositeConstruct(it) => Before(&mut it.instruction_to_insert_before),
            Kind::CompositeExtract(it) => Before(&mut it.instruction_to_insert_before),
            Kind::CompositeInsert(it) => Before(&mut it.instruction_to_insert_before),
            Kind::EquationInstruction(it) => Before(&mut it.instruction_to_insert_before),
            Kind::FunctionCall(it) => Before(&mut it.instruction_to_insert_before),
            Kind::Load(it) => Before(&mut it.instruction_to_insert_before),
            Kind::MutatePointer(it) => Before(&mut it.insert_before),
            Kind::PushIdThroughVariable(it) => Before(&mut it.instruction_descriptor),
            Kind::SplitBlock(it) => Before(&mut it.instruction_to_split_before),
            Kind::Store(it) => Before(&mut it.instruction_to_insert_before),
            Kind::VectorShuffle(it) => Before(&mut it.instruction_to_insert_before),
            Kind::AdjustBranchWeights(it) => On(&mut it.instruction_descriptor),
            Kind::MoveInstructionDown(it) => On(&mut it.instruction),
            Kind::ReplaceBooleanConstantWithConstantBinary(it) => {
                On(&mut it.id_use_descriptor.as_mut()?.enclosing_instruction)
            }
            Kind::ReplaceConstantWithUniform(it) => {
                On(&mut it.id_use_descriptor.as_mut()?.enclosing_instruction)
            }
            Kind::ReplaceCopyMemoryWithLoadStore(it) => {
                On(&mut it.copy_memory_instruction_descriptor)
            }
            Kind::ReplaceIdWithSynonym(it) => {
                On(&mut it.id_use_descriptor.as_mut()?.enclosing_instruction)
            }
            Kind::ReplaceIrrelevantId(it) => {
                On(&mut it.id_use_descriptor.as_mut()?.enclosing_instruction)
            }
            Kind::ReplaceLoadStoreWithCopyMemory(it) => On(&mut it.store_instruction_descriptor),
            Kind::SetMemoryOperandsMask(it) => On(&mut it.memory_access_instruction),
            Kind::SwapConditionalBranchOperands(it) => On(&mut it.instruction_descriptor),
            Kind::WrapEarlyTerminatorInFunction(it) => On(&mut it.early_terminator_instruction),
            _ => return None,
        })
    }

    /// A copy that finds its place from an id of `original`. New code moves down to the next
    /// instruction of `original`, or to the end of the block. `cx` is the state that it applies to.
    /// `None` if nothing changes.
    pub fn anchored_in(&self, original: &Module, cx: &Context) -> Option<Kind> {
        let mut moved = self.clone();
        let (anchor, may_move) = match moved.anchor()? {
            Anchor::Before(descriptor) => (descriptor, true),
            Anchor::On(descriptor) => (descriptor, false),
        };
        let (site, named) = cx.locate(anchor).ok()?;
        let block = cx.module.block(site.block)?;
        let has_old_id = |inst: &Instruction| original.op(inst.id) == Some(inst.op);
        // A store has no id, so it is known by its pointer and value.
        let is_old = |inst: &Instruction| {
            has_old_id(inst)
                || inst.op == Op::Store && original.instructions().any(|old| old == inst)
        };
        let at = if may_move {
            let ending = block.ending().index.max(site.index);
            (site.index..ending)
                .find(|&at| is_old(&block.body[at]))
                .unwrap_or(ending)
        } else if named.id.is_some() {
            return None;
        } else {
            site.index
        };

        let op = block.body[at].op;
        let base = block.body[..=at].iter().rposition(has_old_id);
        let passed = block.body[base.unwrap_or(0)..at]
            .iter()
            .filter(|inst| inst.op == op);
        let descriptor = InstructionDescriptor {
            base_instruction_result_id: base.map_or(block.id(), |base| block.body[base].id).0,
            target_instruction_opcode: op.0,
            num_opcodes_to_ignore: passed.count() as u32,
        };
        (anchor.replace(descriptor) != Some(descriptor)).then_some(moved)
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::{
        InstructionDescriptor, Kind, TransformationLoad as Load,
        TransformationSetMemoryOperandsMask as SetMask,
    };
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn moves_an_insertion_point_off_added_instructions() {
        let case = Case::new(
            "
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            + %added = OpLoad %int %variable
              %old = OpCopyObject %int %int_1
              OpReturn
            ",
        );
        let load = |fresh, before| Load {
            fresh_id: id(fresh),
            pointer_id: id("variable"),
            instruction_to_insert_before: before,
            ..Load::default()
        };
        let cx = case.applies(load("added", at("old", Op::CopyObject)));
        let moved = |before| Kind::from(load("next", before)).anchored_in(&case.before.module, &cx);
        assert_eq!(
            moved(at("added", Op::Load)),
            Some(load("next", at("old", Op::CopyObject)).into())
        );
        assert_eq!(
            moved(at("added", Op::Return)),
            Some(load("next", at("old", Op::Return)).into())
        );
        assert_eq!(moved(at("old", Op::CopyObject)), None);
    }

    #[test]
    fn names_the_same_store_from_an_original_id() {
        let body = |added| {
            format!(
                "%entry = OpLabel\n%old = OpVariable %Function_int Function\nOpStore %old %int_1\n{added}\nOpStore %old %int_1\nOpReturn"
            )
        };
        let (original, now) = (
            Case::new(&body("")),
            Case::new(&body("%added = OpLoad %int %old")),
        );
        let set = |memory_access_instruction| {
            Kind::from(SetMask {
                memory_access_instruction,
                ..SetMask::default()
            })
        };
        let second_store = at("old", Op::Store).map(|it| InstructionDescriptor {
            num_opcodes_to_ignore: 1,
            ..it
        });
        assert_eq!(
            set(at("added", Op::Store)).anchored_in(&original.before.module, &now.before),
            Some(set(second_store))
        );
        assert_eq!(
            set(at("added", Op::Load)).anchored_in(&original.before.module, &now.before),
            None
        );
    }
}
