//! Guards: selections that each hold one instruction with side effects, so that it still runs only
//! under its condition once the code around it has been flattened.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::proto::SideEffectWrapperInfo as Guard;
use crate::transform::prelude::*;

/// A message's guards, by the place of their instructions.
pub type Guards = FxHashMap<Site, Guard>;

/// The ids that a guard names for its blocks and results.
pub fn fresh_ids(guard: &Guard) -> [u32; 5] {
    [
        guard.merge_block_id,
        guard.execute_block_id,
        guard.actual_result_id,
        guard.alternative_block_id,
        guard.placeholder_result_id,
    ]
}

/// Requires that an instruction can be alone in a block.
pub fn check_guardable(module: &Module, inst: &Instruction) -> Checked<()> {
    let is_barrier = matches!(
        inst.op,
        Op::ControlBarrier
            | Op::MemoryBarrier
            | Op::NamedBarrierInitialize
            | Op::MemoryNamedBarrier
    );
    require!(!is_barrier, "a barrier must stay in its control flow");
    let ty = module.ty(inst.ty);
    let makes_image = matches!(inst.op, Op::SampledImage | Op::Load);
    require!(
        !makes_image || ty != Some(Type::Other(Op::TypeSampledImage)),
        inst.id,
        "is a sampled image, and must stay with its uses",
    );
    require!(
        ty != Some(Type::Void) || !module.is_mentioned(inst.id),
        inst.id,
        "is void, and yet is used"
    );
    Ok(())
}

/// Whether something must stand in for the result when the instruction does not run.
fn needs_placeholder(module: &Module, inst: &Instruction) -> bool {
    module.ty(inst.ty).is_some_and(|ty| ty != Type::Void)
}

/// What a placeholder copies if the message does not say. Without one it is undefined.
fn default_value(cx: &Context, ty: Id) -> Id {
    cx.irrelevant_zero_constant(ty)
        .or_else(|| cx.zero_constant(ty))
        .unwrap_or_default()
}

/// Checks the first guard given for each instruction that exists, whether it needs one or not.
pub fn check_given(cx: &Context, given: &[Guard], fresh: &mut FreshIds) -> Checked<Guards> {
    let mut guards = Guards::default();
    for guard in given {
        let Ok((site, inst)) = cx.locate(&guard.instruction) else {
            continue;
        };
        let Entry::Vacant(entry) = guards.entry(site) else {
            continue;
        };
        entry.insert(*guard);
        let [merge, execute, for_placeholder @ ..] = fresh_ids(guard);
        fresh.claim_all([merge, execute])?;
        if needs_placeholder(&cx.module, inst) {
            fresh.claim_all(for_placeholder)?;
            // spirv-fuzz never takes zero, but nothing else can record an undefined placeholder.
            if guard.value_to_copy_id != 0 || default_value(cx, inst.ty).is_some() {
                let (value, _) = cx.available(guard.value_to_copy_id, site)?;
                require!(
                    value.ty == inst.ty,
                    value.id,
                    "has the wrong type for a placeholder"
                );
            }
        }
    }
    Ok(guards)
}

/// A guard that the message lacks, ready but for its ids.
pub struct Missing {
    pub site: Site,
    instruction: proto::InstructionDescriptor,
    placeholder_value: Option<Id>,
}

impl Missing {
    pub fn new(cx: &Context, block: &Block, site: Site) -> Missing {
        let inst = &cx.module[site];
        let earlier = block
            .body
            .iter()
            .take(site.index)
            .filter(|it| it.op == inst.op);
        let instruction = proto::InstructionDescriptor {
            base_instruction_result_id: site.block.0,
            target_instruction_opcode: inst.op.0,
            num_opcodes_to_ignore: earlier.count() as u32,
        };
        let placeholder_value =
            needs_placeholder(&cx.module, inst).then(|| default_value(cx, inst.ty));
        Missing {
            site,
            instruction,
            placeholder_value,
        }
    }

    pub fn draw(&self, pool: &mut OverflowPool) -> Guard {
        let mut draw_if = |needed: bool| if needed { pool.draw() } else { 0 };
        let has_result = self.placeholder_value.is_some();
        Guard {
            instruction: Some(self.instruction),
            merge_block_id: draw_if(true),
            execute_block_id: draw_if(true),
            actual_result_id: draw_if(has_result),
            alternative_block_id: draw_if(has_result),
            placeholder_result_id: draw_if(has_result),
            value_to_copy_id: self.placeholder_value.unwrap_or_default().0,
        }
    }
}

/// Makes the instruction at `site` run only when `condition` is `runs_if`, and returns the new
/// blocks. What followed the instruction goes to the guard's merge block.
pub fn enclose(
    cx: &mut Context,
    site: Site,
    guard: &Guard,
    condition: Id,
    runs_if: bool,
) -> [Id; 3] {
    let module = &mut cx.module;
    let [merge, execute, actual, alternative, placeholder] = fresh_ids(guard).map(Id);
    let has_result = needs_placeholder(module, &module[site]);
    let (ty, result) = (module[site].ty, module[site].id);
    module.split_block(site, execute);
    module.split_block(
        Site {
            block: execute,
            index: 1,
        },
        merge,
    );

    let skip = if has_result { alternative } else { merge };
    let choice = if runs_if {
        [condition, execute, skip]
    } else {
        [condition, skip, execute]
    };
    module.open_selection(site, merge, choice);
    if has_result {
        let value = Some(Id(guard.value_to_copy_id)).filter(|value| value.is_some());
        let op = if value.is_some() {
            Op::CopyObject
        } else {
            Op::Undef
        };
        let body = [
            Instruction::value(op, ty, placeholder, value),
            Instruction::branch(merge),
        ];
        module.insert_blocks_before(merge, [Block::new(alternative, body)]);
        module.edit(
            Site {
                block: execute,
                index: 0,
            },
            |inst| inst.id = actual,
        );
        let join = Instruction::phi(ty, result, [(actual, execute), (placeholder, alternative)]);
        module.insert(
            Site {
                block: merge,
                index: 0,
            },
            [join],
        );
        cx.add_irrelevant(placeholder);
    }
    [execute, skip, merge]
}

#[cfg(test)]
mod tests {
    use crate::proto::{
        SideEffectWrapperInfo as Guard, TransformationFlattenConditionalBranch as Flatten,
    };
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn flatten(guards: &[Guard]) -> Flatten {
        Flatten {
            header_block_id: id("if"),
            side_effect_wrapper_info: guards.to_vec(),
            ..Flatten::default()
        }
    }

    /// A load and a store in a false arm. `ids` are those of the load's guard, in the order drawn.
    fn case(ids: [&str; 5], placeholder: &str) -> Case {
        let [merge, execute, actual, alternative, stand_in] = ids;
        Case::new(&format!(
            "
              %if = OpLabel
              %variable = OpVariable %Function_int Function
            - OpSelectionMerge %end None
            - OpBranchConditional %true %end %else
            + OpBranch %else
              %else = OpLabel
            - %x = OpLoad %int %variable
            + OpSelectionMerge %{merge} None
            + OpBranchConditional %true %{alternative} %{execute}
            + %{execute} = OpLabel
            + %{actual} = OpLoad %int %variable
            + OpBranch %{merge}
            + %{alternative} = OpLabel
            + %{stand_in} = {placeholder}
            + OpBranch %{merge}
            + %{merge} = OpLabel
            + %x = OpPhi %int %{actual} %{execute} %{stand_in} %{alternative}
            + OpSelectionMerge %stored None
            + OpBranchConditional %true %stored %store
            + %store = OpLabel
              OpStore %variable %x
            + OpBranch %stored
            + %stored = OpLabel
              OpBranch %end
              %end = OpLabel
              OpReturn
            "
        ))
    }

    fn store_guard() -> Guard {
        let (merge_block_id, execute_block_id) = (id("stored"), id("store"));
        Guard {
            instruction: at("x", Op::Store),
            merge_block_id,
            execute_block_id,
            ..Guard::default()
        }
    }

    #[test]
    fn a_result_is_joined_with_an_irrelevant_placeholder() {
        let case = case(
            ["loaded", "load", "actual", "skip", "stand_in"],
            "OpCopyObject %int %int_7",
        );
        let copying = |value| {
            let load_guard = Guard {
                instruction: at("x", Op::Load),
                merge_block_id: id("loaded"),
                execute_block_id: id("load"),
                actual_result_id: id("actual"),
                alternative_block_id: id("skip"),
                placeholder_result_id: id("stand_in"),
                value_to_copy_id: id(value),
            };
            flatten(&[store_guard(), load_guard])
        };
        assert!(
            case.applies(copying("int_7"))
                .is_irrelevant(named("stand_in"))
        );
        case.refuses(copying("true"), "%true has the wrong type");
        case.refuses(copying("x"), "%x is not available");

        let facts = case.dead("if").dead("else").applies(copying("int_7")).facts;
        let dead =
            ["load", "skip", "loaded", "store", "stored"].map(|block| facts.is_dead(named(block)));
        assert_eq!(dead, [true, true, true, false, false]);
    }

    #[test]
    fn a_missing_guard_is_drawn_and_copies_zero_if_it_can() {
        for placeholder in ["OpCopyObject %int %int_0", "OpUndef %int"] {
            case(["9000", "9001", "9002", "9003", "9004"], placeholder)
                .applies(flatten(&[store_guard()]));
        }
    }
}
