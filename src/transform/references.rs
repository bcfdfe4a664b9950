//! What a transformation refers to by chance: where it works, and values that any of their type could
//! replace. A search may change these to free a step from the others that it happens to name.

use crate::proto::{IdUseDescriptor, InstructionDescriptor, Kind};

pub enum Place<'k> {
    /// New code goes before this instruction, and could as well go a little later.
    Before(&'k mut InstructionDescriptor),
    /// This very instruction changes.
    On(&'k mut InstructionDescriptor),
}

#[derive(Default)]
pub struct References<'k> {
    pub place: Option<Place<'k>>,
    /// Without a place, the values are used in the first of these.
    pub blocks: Vec<&'k mut u32>,
    pub values: Vec<&'k mut u32>,
}

impl<'k> References<'k> {
    fn values(mut self, values: impl IntoIterator<Item = &'k mut u32>) -> Self {
        self.values.extend(values);
        self
    }
}

fn before(place: &mut Option<InstructionDescriptor>) -> References<'_> {
    References {
        place: place.as_mut().map(Place::Before),
        ..References::default()
    }
}

fn on(place: &mut Option<InstructionDescriptor>) -> References<'_> {
    References {
        place: place.as_mut().map(Place::On),
        ..References::default()
    }
}

fn on_use(used: &mut Option<IdUseDescriptor>) -> References<'_> {
    used.as_mut()
        .map_or_else(References::default, |it| on(&mut it.enclosing_instruction))
}

fn blocks<'k>(blocks: impl IntoIterator<Item = &'k mut u32>) -> References<'k> {
    References {
        blocks: blocks.into_iter().collect(),
        ..References::default()
    }
}

impl Kind {
    pub fn references(&mut self) -> References<'_> {
        use Kind::*;
        match self {
            AccessChain(it) => {
                before(&mut it.instruction_to_insert_before).values(&mut it.index_id)
            }
            AddCopyMemory(it) => before(&mut it.instruction_descriptor),
            AddSynonym(it) => before(&mut it.insert_before).values([&mut it.result_id]),
            CompositeConstruct(it) => {
                before(&mut it.instruction_to_insert_before).values(&mut it.component)
            }
            CompositeExtract(it) => {
                before(&mut it.instruction_to_insert_before).values([&mut it.composite_id])
            }
            CompositeInsert(it) => before(&mut it.instruction_to_insert_before)
                .values([&mut it.composite_id, &mut it.object_id]),
            EquationInstruction(it) => {
                before(&mut it.instruction_to_insert_before).values(&mut it.in_operand_id)
            }
            FunctionCall(it) => {
                before(&mut it.instruction_to_insert_before).values(&mut it.argument_id)
            }
            Load(it) => before(&mut it.instruction_to_insert_before),
            MutatePointer(it) => before(&mut it.insert_before),
            PushIdThroughVariable(it) => {
                before(&mut it.instruction_descriptor).values([&mut it.value_id])
            }
            SplitBlock(it) => before(&mut it.instruction_to_split_before),
            Store(it) => before(&mut it.instruction_to_insert_before).values([&mut it.value_id]),
            VectorShuffle(it) => before(&mut it.instruction_to_insert_before)
                .values([&mut it.vector1, &mut it.vector2]),

            AdjustBranchWeights(it) => on(&mut it.instruction_descriptor),
            MoveInstructionDown(it) => on(&mut it.instruction),
            ReplaceBooleanConstantWithConstantBinary(it) => on_use(&mut it.id_use_descriptor),
            ReplaceConstantWithUniform(it) => on_use(&mut it.id_use_descriptor),
            ReplaceCopyMemoryWithLoadStore(it) => on(&mut it.copy_memory_instruction_descriptor),
            ReplaceIdWithSynonym(it) => on_use(&mut it.id_use_descriptor),
            ReplaceIrrelevantId(it) => {
                on_use(&mut it.id_use_descriptor).values([&mut it.replacement_id])
            }
            ReplaceLoadStoreWithCopyMemory(it) => on(&mut it.store_instruction_descriptor),
            SetMemoryOperandsMask(it) => on(&mut it.memory_access_instruction),
            SwapConditionalBranchOperands(it) => on(&mut it.instruction_descriptor),
            WrapEarlyTerminatorInFunction(it) => on(&mut it.early_terminator_instruction),

            AddDeadBlock(it) => blocks([&mut it.existing_block]),
            AddDeadBreak(it) => {
                blocks([&mut it.from_block, &mut it.to_block]).values(&mut it.phi_id)
            }
            AddDeadContinue(it) => blocks([&mut it.from_block]).values(&mut it.phi_id),
            AddLoopToCreateIntConstantSynonym(it) => blocks([&mut it.block_after_loop_id]),
            DuplicateRegionWithSelection(it) => {
                blocks([&mut it.entry_block_id, &mut it.exit_block_id])
                    .values([&mut it.condition_id])
            }
            FlattenConditionalBranch(it) => blocks([&mut it.header_block_id]),
            MoveBlockDown(it) => blocks([&mut it.block_id]),
            OutlineFunction(it) => blocks([&mut it.entry_block, &mut it.exit_block]),
            PropagateInstructionDown(it) => blocks([&mut it.block_id]),
            SetSelectionControl(it) => blocks([&mut it.block_id]),
            WrapRegionInSelection(it) => {
                blocks([&mut it.region_entry_block_id, &mut it.region_exit_block_id])
            }
            _ => References::default(),
        }
    }
}
