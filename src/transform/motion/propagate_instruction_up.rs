//! Moves the first instruction that can leave a block into each predecessor, and joins the copies
//! in an `OpPhi` that takes over its id.

use rustc_hash::FxHashSet;

use super::effect::can_change_block;
use crate::transform::prelude::*;

pub struct Plan {
    original: Site,
    /// Each with the predecessor that gets it.
    copies: Vec<(Instruction, Id)>,
}

impl Transform for proto::TransformationPropagateInstructionUp {
    type Plan = Plan;

    const RISK: Risk = Risk::High;

    fn fresh_ids(&self) -> Vec<u32> {
        seconds(&self.predecessor_id_to_fresh_id).collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let (module, block) = (&cx.module, cx.block(self.block_id)?);
        let predecessors = cx.cfg(block.id())?.distinct_predecessors(block.id());
        require!(!predecessors.is_empty(), block.id(), "has no predecessor");
        let (new_ids, mut fresh) = (
            IdMap::new(&self.predecessor_id_to_fresh_id),
            FreshIds::new(cx),
        );
        new_ids.values().try_for_each(|id| fresh.claim_spare(id))?;

        let def_in_block = |id| {
            module
                .site(id)
                .filter(|site| site.block == block.id())
                .map(|site| &module[site])
        };
        let can_rise = |inst: &Instruction| {
            can_change_block(inst)
                && inst
                    .ids()
                    .filter_map(def_in_block)
                    .all(|operand| operand.op == Op::Phi)
                && suits_phi(module, inst.ty)
        };
        let found = block.sites().find(|(_, inst)| can_rise(inst));
        let (original, inst) = found.or_blame(block.id(), "has no instruction that can move up")?;

        let copy_for = |predecessor| {
            let id = cx.fresh(
                new_ids
                    .get(predecessor)
                    .or_blame(predecessor, "has no id for its copy")?,
            )?;
            let mut copy = Instruction { id, ..inst.clone() };
            for (index, operand) in inst.operands.iter().enumerate() {
                let Some(phi) = operand.id().and_then(def_in_block) else {
                    continue;
                };
                let input = phi.phi_inputs().find(|&(_, from)| from == predecessor);
                copy.set_id(index, input.or_blame(phi.id, "lacks an input")?.0);
            }
            Ok((copy, predecessor))
        };
        Ok(Plan {
            original,
            copies: predecessors
                .into_iter()
                .map(copy_for)
                .collect::<Checked<_>>()?,
        })
    }

    fn apply(&self, Plan { original, copies }: Plan, cx: &mut Context) {
        let module = &mut cx.module;
        let inputs = copies
            .iter()
            .map(|(copy, predecessor)| (copy.id, *predecessor));
        let phi = Instruction::phi(module[original].ty, module[original].id, inputs);
        module.delete(original);
        module.insert(
            Site {
                index: 0,
                ..original
            },
            [phi],
        );
        for (copy, predecessor) in copies {
            if let Some(ending) = module.block(predecessor).map(Block::ending) {
                module.insert(ending, [copy]);
            }
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id])
    }

    fn describe(&self) -> String {
        format!(
            "move the first movable instruction of block {} into its predecessors",
            Id(self.block_id)
        )
    }
}

fn suits_phi(module: &Module, ty: Id) -> bool {
    module.op(ty) != Some(Op::TypeSampledImage)
        && (!holds_pointer(module, ty)
            || module.has_capability(Capability::VariablePointersStorageBuffer))
}

/// Looks into structs but, like spirv-fuzz, not into arrays.
fn holds_pointer(module: &Module, ty: Id) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            Some(Type::Pointer { .. }) => return true,
            Some(Type::Struct) if seen.insert(ty) => pending.extend(module.members(ty)),
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationPropagateInstructionUp as Propagate;
    use crate::transform::testing::*;

    fn propagate(block: &str, copies: &str) -> Propagate {
        Propagate {
            block_id: id(block),
            predecessor_id_to_fresh_id: pairs(copies),
        }
    }

    fn selection() -> Case {
        Case::new(
            "
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            + %early = OpIAdd %int %int_1 %int_7
              OpSelectionMerge %merge None
              OpBranchConditional %true %then %merge
              %then = OpLabel
            + %late = OpIAdd %int %int_2 %int_7
              OpBranch %merge
              %merge = OpLabel
            + %sum = OpPhi %int %early %entry %late %then
              %phi = OpPhi %int %int_2 %then %int_1 %entry
              %pointer = OpCopyObject %Function_int %variable
              %loaded = OpLoad %int %variable
              %dependent = OpSNegate %int %loaded
            - %sum = OpIAdd %int %phi %int_7
              OpReturn
        ",
        )
    }

    #[test]
    fn the_first_movable_instruction_is_copied_with_each_predecessors_inputs() {
        selection().applies(propagate("merge", "then:late entry:early"));
    }

    #[test]
    fn a_block_can_be_its_own_predecessor() {
        let listing = "
              %entry = OpLabel
            + %first = OpIAdd %int %int_0 %int_1
              OpBranch %loop
              %loop = OpLabel
            + %next = OpPhi %int %first %entry %later %loop
              %count = OpPhi %int %int_0 %entry %next %loop
            - %next = OpIAdd %int %count %int_1
            + %later = OpIAdd %int %next %int_1
              OpLoopMerge %end %loop None
              OpBranchConditional %false %loop %end
              %end = OpLabel
              OpReturn
        ";
        Case::new(listing).applies(propagate("loop", "entry:first loop:later"));
    }

    #[test]
    fn needs_something_to_move_and_an_id_for_each_predecessor() {
        let case = selection();
        case.refuses(propagate("entry", ""), "%entry has no predecessor");
        case.refuses(
            propagate("then", "entry:early"),
            "no instruction that can move up",
        );
        case.refuses(
            propagate("merge", "entry:early"),
            "%then has no id for its copy",
        );
        case.refuses(
            propagate("merge", "entry:early then:early"),
            "named for two new things",
        );
    }
}
