//! The table of kinds.

use super::{Checked, Context, NamedIds, Refusal, Risk, Role, Transform};
use crate::proto::{self, Kind};

fn run<T: Transform>(message: &T, cx: &mut Context) -> Checked<Option<T>> {
    let plan = message.check(cx)?;
    if !T::DRAWS_OVERFLOW_IDS {
        message.apply(plan, cx);
        return Ok(None);
    }
    let (mut completed, mut pool) = (message.clone(), cx.overflow);
    completed.complete(&plan, &mut pool);
    if pool.is_overdrawn() {
        return Err(Refusal::new("it needs more ids than a module may have"));
    }
    completed.apply(plan, cx);
    Ok((std::mem::replace(&mut cx.overflow, pool) != pool).then_some(completed))
}

macro_rules! kinds {
    ($($variant:ident($message:ident) = $name:literal,)*) => {
        impl Kind {
            #[cfg(test)]
            pub const NAMES: &[&str] = &[$($name),*];

            /// Applies the transformation, or changes nothing and says why not. If it drew overflow
            /// ids, the result is a copy that names them.
            pub fn apply(&self, cx: &mut Context) -> Checked<Option<Kind>> {
                match self {
                    $(Kind::$variant(message) => Ok(run(message, cx)?.map(Kind::$variant)),)*
                }
            }

            /// The name of its field in the wire format.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Kind::$variant(_) => $name,)*
                }
            }

            pub fn fresh_ids(&self) -> Vec<u32> {
                match self {
                    $(Kind::$variant(message) => message.fresh_ids(),)*
                }
            }

            pub fn named_ids(&self) -> NamedIds {
                match self {
                    $(Kind::$variant(message) => message.named_ids(),)*
                }
            }

            pub fn role(&self) -> Role {
                match self {
                    $(Kind::$variant(_) => proto::$message::ROLE,)*
                }
            }

            pub fn risk(&self) -> Risk {
                match self {
                    $(Kind::$variant(_) => proto::$message::RISK,)*
                }
            }

            pub fn describe(&self) -> String {
                match self {
                    $(Kind::$variant(message) => message.describe(),)*
                }
            }
        }

        impl Role {
            /// The role of the kind that has this name. An unknown kind counts as a change.
            pub fn of(kind: &str) -> Role {
                match kind {
                    $($name => proto::$message::ROLE,)*
                    _ => Role::Change,
                }
            }
        }

        $(impl From<proto::$message> for Kind {
            fn from(message: proto::$message) -> Kind {
                Kind::$variant(message)
            }
        })*
    };
}

kinds! {
    AccessChain(TransformationAccessChain) = "access_chain",
    AddBitInstructionSynonym(TransformationAddBitInstructionSynonym) = "add_bit_instruction_synonym",
    AddConstantBoolean(TransformationAddConstantBoolean) = "add_constant_boolean",
    AddConstantComposite(TransformationAddConstantComposite) = "add_constant_composite",
    AddConstantNull(TransformationAddConstantNull) = "add_constant_null",
    AddConstantScalar(TransformationAddConstantScalar) = "add_constant_scalar",
    AddCopyMemory(TransformationAddCopyMemory) = "add_copy_memory",
    AddDeadBlock(TransformationAddDeadBlock) = "add_dead_block",
    AddDeadBreak(TransformationAddDeadBreak) = "add_dead_break",
    AddDeadContinue(TransformationAddDeadContinue) = "add_dead_continue",
    AddEarlyTerminatorWrapper(TransformationAddEarlyTerminatorWrapper) = "add_early_terminator_wrapper",
    AddFunction(TransformationAddFunction) = "add_function",
    AddGlobalUndef(TransformationAddGlobalUndef) = "add_global_undef",
    AddGlobalVariable(TransformationAddGlobalVariable) = "add_global_variable",
    AddImageSampleUnusedComponents(TransformationAddImageSampleUnusedComponents) = "add_image_sample_unused_components",
    AddLocalVariable(TransformationAddLocalVariable) = "add_local_variable",
    AddLoopPreheader(TransformationAddLoopPreheader) = "add_loop_preheader",
    AddLoopToCreateIntConstantSynonym(TransformationAddLoopToCreateIntConstantSynonym) = "add_loop_to_create_int_constant_synonym",
    AddNoContractionDecoration(TransformationAddNoContractionDecoration) = "add_no_contraction_decoration",
    AddOpphiSynonym(TransformationAddOpPhiSynonym) = "add_opphi_synonym",
    AddParameter(TransformationAddParameter) = "add_parameter",
    AddRelaxedDecoration(TransformationAddRelaxedDecoration) = "add_relaxed_decoration",
    AddSpecConstantOp(TransformationAddSpecConstantOp) = "add_spec_constant_op",
    AddSynonym(TransformationAddSynonym) = "add_synonym",
    AddTypeArray(TransformationAddTypeArray) = "add_type_array",
    AddTypeBoolean(TransformationAddTypeBoolean) = "add_type_boolean",
    AddTypeFloat(TransformationAddTypeFloat) = "add_type_float",
    AddTypeFunction(TransformationAddTypeFunction) = "add_type_function",
    AddTypeInt(TransformationAddTypeInt) = "add_type_int",
    AddTypeMatrix(TransformationAddTypeMatrix) = "add_type_matrix",
    AddTypePointer(TransformationAddTypePointer) = "add_type_pointer",
    AddTypeStruct(TransformationAddTypeStruct) = "add_type_struct",
    AddTypeVector(TransformationAddTypeVector) = "add_type_vector",
    AdjustBranchWeights(TransformationAdjustBranchWeights) = "adjust_branch_weights",
    CompositeConstruct(TransformationCompositeConstruct) = "composite_construct",
    CompositeExtract(TransformationCompositeExtract) = "composite_extract",
    CompositeInsert(TransformationCompositeInsert) = "composite_insert",
    ComputeDataSynonymFactClosure(TransformationComputeDataSynonymFactClosure) = "compute_data_synonym_fact_closure",
    DuplicateRegionWithSelection(TransformationDuplicateRegionWithSelection) = "duplicate_region_with_selection",
    EquationInstruction(TransformationEquationInstruction) = "equation_instruction",
    ExpandVectorReduction(TransformationExpandVectorReduction) = "expand_vector_reduction",
    FlattenConditionalBranch(TransformationFlattenConditionalBranch) = "flatten_conditional_branch",
    FunctionCall(TransformationFunctionCall) = "function_call",
    InlineFunction(TransformationInlineFunction) = "inline_function",
    InvertComparisonOperator(TransformationInvertComparisonOperator) = "invert_comparison_operator",
    Load(TransformationLoad) = "load",
    MakeVectorOperationDynamic(TransformationMakeVectorOperationDynamic) = "make_vector_operation_dynamic",
    MergeBlocks(TransformationMergeBlocks) = "merge_blocks",
    MergeFunctionReturns(TransformationMergeFunctionReturns) = "merge_function_returns",
    MoveBlockDown(TransformationMoveBlockDown) = "move_block_down",
    MoveInstructionDown(TransformationMoveInstructionDown) = "move_instruction_down",
    MutatePointer(TransformationMutatePointer) = "mutate_pointer",
    OutlineFunction(TransformationOutlineFunction) = "outline_function",
    PermuteFunctionParameters(TransformationPermuteFunctionParameters) = "permute_function_parameters",
    PermutePhiOperands(TransformationPermutePhiOperands) = "permute_phi_operands",
    PropagateInstructionDown(TransformationPropagateInstructionDown) = "propagate_instruction_down",
    PropagateInstructionUp(TransformationPropagateInstructionUp) = "propagate_instruction_up",
    PushIdThroughVariable(TransformationPushIdThroughVariable) = "push_id_through_variable",
    RecordSynonymousConstants(TransformationRecordSynonymousConstants) = "record_synonymous_constants",
    ReplaceAddSubMulWithCarryingExtended(TransformationReplaceAddSubMulWithCarryingExtended) = "replace_add_sub_mul_with_carrying_extended",
    ReplaceBooleanConstantWithConstantBinary(TransformationReplaceBooleanConstantWithConstantBinary) = "replace_boolean_constant_with_constant_binary",
    ReplaceBranchFromDeadBlockWithExit(TransformationReplaceBranchFromDeadBlockWithExit) = "replace_branch_from_dead_block_with_exit",
    ReplaceConstantWithUniform(TransformationReplaceConstantWithUniform) = "replace_constant_with_uniform",
    ReplaceCopyMemoryWithLoadStore(TransformationReplaceCopyMemoryWithLoadStore) = "replace_copy_memory_with_load_store",
    ReplaceCopyObjectWithStoreLoad(TransformationReplaceCopyObjectWithStoreLoad) = "replace_copy_object_with_store_load",
    ReplaceIdWithSynonym(TransformationReplaceIdWithSynonym) = "replace_id_with_synonym",
    ReplaceIrrelevantId(TransformationReplaceIrrelevantId) = "replace_irrelevant_id",
    ReplaceLinearAlgebraInstruction(TransformationReplaceLinearAlgebraInstruction) = "replace_linear_algebra_instruction",
    ReplaceLoadStoreWithCopyMemory(TransformationReplaceLoadStoreWithCopyMemory) = "replace_load_store_with_copy_memory",
    ReplaceOpphiIdFromDeadPredecessor(TransformationReplaceOpPhiIdFromDeadPredecessor) = "replace_opphi_id_from_dead_predecessor",
    ReplaceOpselectWithConditionalBranch(TransformationReplaceOpSelectWithConditionalBranch) = "replace_opselect_with_conditional_branch",
    ReplaceParameterWithGlobal(TransformationReplaceParameterWithGlobal) = "replace_parameter_with_global",
    ReplaceParamsWithStruct(TransformationReplaceParamsWithStruct) = "replace_params_with_struct",
    SetFunctionControl(TransformationSetFunctionControl) = "set_function_control",
    SetLoopControl(TransformationSetLoopControl) = "set_loop_control",
    SetMemoryOperandsMask(TransformationSetMemoryOperandsMask) = "set_memory_operands_mask",
    SetSelectionControl(TransformationSetSelectionControl) = "set_selection_control",
    SplitBlock(TransformationSplitBlock) = "split_block",
    Store(TransformationStore) = "store",
    SwapCommutableOperands(TransformationSwapCommutableOperands) = "swap_commutable_operands",
    SwapConditionalBranchOperands(TransformationSwapConditionalBranchOperands) = "swap_conditional_branch_operands",
    SwapFunctionVariables(TransformationSwapFunctionVariables) = "swap_function_variables",
    SwapTwoFunctions(TransformationSwapTwoFunctions) = "swap_two_functions",
    ToggleAccessChainInstruction(TransformationToggleAccessChainInstruction) = "toggle_access_chain_instruction",
    VectorShuffle(TransformationVectorShuffle) = "vector_shuffle",
    WrapEarlyTerminatorInFunction(TransformationWrapEarlyTerminatorInFunction) = "wrap_early_terminator_in_function",
    WrapRegionInSelection(TransformationWrapRegionInSelection) = "wrap_region_in_selection",
    WrapVectorSynonym(TransformationWrapVectorSynonym) = "wrap_vector_synonym",
}
