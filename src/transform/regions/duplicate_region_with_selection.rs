//! Copies a region, and chooses between the two by any boolean. A new block after both takes over
//! the exit's terminator, and joins the results of the copies in `OpPhi`s.

use rustc_hash::FxHashSet;

use crate::transform::prelude::*;
use crate::transform::region::Region;

pub struct Plan {
    region: Region,
    predecessor: Id,
    /// What the region defines, in order.
    definitions: Vec<(Id, Needs)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Label,
    Copy,
    CopyAndPhi,
}

impl Transform for proto::TransformationDuplicateRegionWithSelection {
    type Plan = Plan;

    const RISK: Risk = Risk::High;
    const DRAWS_OVERFLOW_IDS: bool = true;

    fn fresh_ids(&self) -> Vec<u32> {
        let maps = [
            &self.original_label_to_duplicate_label,
            &self.original_id_to_duplicate_id,
            &self.original_id_to_phi_id,
        ];
        let mapped = maps.into_iter().flat_map(|map| seconds(map));
        mapped
            .chain([self.new_entry_fresh_id, self.merge_label_fresh_id])
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        require!(
            cx.value(self.condition_id)?.1 == Type::Bool,
            self.condition_id,
            "is not a boolean"
        );
        let region = Region::between(cx, self.entry_block_id, self.exit_block_id)?;
        require!(
            cx.block(region.exit)?.merge().is_none(),
            region.exit,
            "heads a construct"
        );
        let [predecessor] = cx.cfg(region.entry)?.distinct_predecessors(region.entry)[..] else {
            return Err(Refusal::about(
                region.entry,
                "does not have exactly one predecessor",
            ));
        };
        let definitions = definitions(cx, &region)?;

        let mut fresh = FreshIds::new(cx);
        fresh.claim_all([self.new_entry_fresh_id, self.merge_label_fresh_id])?;
        let [labels, copies, phis] = maps(self);
        for &(id, needs) in &definitions {
            fresh.claim_all(if needs == Needs::Label {
                labels.get(id)
            } else {
                copies.get(id)
            })?;
            fresh.claim_all(phis.get(id).filter(|_| needs == Needs::CopyAndPhi))?;
        }
        Ok(Plan {
            region,
            predecessor,
            definitions,
        })
    }

    fn complete(&mut self, plan: &Plan, pool: &mut OverflowPool) {
        for &(id, needs) in &plan.definitions {
            match needs {
                Needs::Label => pool.fill(&mut self.original_label_to_duplicate_label, [id]),
                _ => pool.fill(&mut self.original_id_to_duplicate_id, [id]),
            }
            if needs == Needs::CopyAndPhi {
                pool.fill(&mut self.original_id_to_phi_id, [id]);
            }
        }
    }

    fn apply(
        &self,
        Plan {
            region,
            predecessor,
            definitions,
        }: Plan,
        cx: &mut Context,
    ) {
        let module = &mut cx.module;
        let (header, merge) = (Id(self.new_entry_fresh_id), Id(self.merge_label_fresh_id));
        let (entry, exit) = (region.entry, region.exit);
        let [labels, copies, phis] = maps(self);
        let copy_of = |&(id, needs): &(Id, Needs)| {
            (
                id,
                if needs == Needs::Label {
                    &labels
                } else {
                    &copies
                }
                .rename(id),
            )
        };
        let copies: IdMap = definitions.iter().map(copy_of).collect();
        let joined = definitions
            .iter()
            .filter(|(_, needs)| *needs == Needs::CopyAndPhi)
            .map(|&(id, _)| id);
        let phis = phis.only(joined.clone());

        // The rest of the function sees the new header and merge block, and the joined results.
        let Some(mut terminator) = module.set_terminator(exit, Instruction::branch(merge)) else {
            return;
        };
        terminator
            .targets()
            .for_each(|next| module.redirect_phis(next, exit, merge));
        terminator.map_ids(|id| phis.rename(id));
        module.redirect_phis(entry, predecessor, header);
        let from_outside = |id| if id == entry { header } else { phis.rename(id) };
        module.rename_uses(region.function, |site, id| {
            if region.contains(site.block) {
                id
            } else {
                from_outside(id)
            }
        });
        module.rename_annotated(|id| phis.rename(id));

        let copy_instruction = |inst: &Instruction| {
            let mut copy = Instruction {
                id: copies.rename(inst.id),
                ..inst.clone()
            };
            copy.map_ids(|id| copies.rename(id));
            copy
        };
        let copy_block = |block: &Block| {
            Block::new(
                copies.rename(block.id()),
                block.body.iter().map(copy_instruction),
            )
        };
        let duplicate: Vec<Block> = region.blocks_in(module).map(copy_block).collect();
        let join = |id| {
            let inputs = [(id, exit), (copies.rename(id), copies.rename(exit))];
            Instruction::phi(
                module.type_id_of(id).unwrap_or_default(),
                phis.rename(id),
                inputs,
            )
        };
        let merge_block = Block::new(merge, joined.map(join).chain([terminator]));
        let choice = Instruction::effect(
            Op::BranchConditional,
            [Id(self.condition_id), entry, copies.rename(entry)],
        );

        module.insert_blocks_after(exit, duplicate);
        module.insert_blocks_after(copies.rename(exit), [merge_block]);
        module.insert_blocks_before(
            entry,
            [Block::new(
                header,
                [Instruction::selection_merge(merge), choice],
            )],
        );
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.entry_block_id, self.exit_block_id, self.condition_id])
    }

    fn describe(&self) -> String {
        let [entry, exit, condition] =
            [self.entry_block_id, self.exit_block_id, self.condition_id].map(Id);
        format!("duplicate the blocks from {entry} to {exit}, choosing a copy by {condition}")
    }
}

fn maps(message: &proto::TransformationDuplicateRegionWithSelection) -> [IdMap; 3] {
    [
        &message.original_label_to_duplicate_label,
        &message.original_id_to_duplicate_id,
        &message.original_id_to_phi_id,
    ]
    .map(|pairs| IdMap::new(pairs))
}

/// Every result that reaches the exit gets an `OpPhi`, used or not, if its type allows one.
fn definitions(cx: &Context, region: &Region) -> Checked<Vec<(Id, Needs)>> {
    let module = &cx.module;
    let mut definitions = vec![];
    let mut stranded = FxHashSet::default();
    for block in region.blocks_in(module) {
        definitions.push((block.id(), Needs::Label));
        let reaches_exit = module.dominates(block.id(), region.exit);
        for inst in block.body.iter().filter(|inst| inst.id.is_some()) {
            let can_join = match module.ty(inst.ty) {
                None | Some(Type::Void | Type::Other(Op::TypeSampledImage)) => false,
                Some(ty) => !ty.is_pointer() || module.has_capability(Capability::VariablePointers),
            };
            definitions.push((
                inst.id,
                if reaches_exit && can_join {
                    Needs::CopyAndPhi
                } else {
                    Needs::Copy
                },
            ));
            stranded.extend((reaches_exit && !can_join).then_some(inst.id));
        }
    }
    if !stranded.is_empty() {
        let outside = cx
            .function(region.function)?
            .blocks()
            .filter(|block| !region.contains(block.id()));
        let mut used = outside
            .flat_map(|block| &block.body)
            .flat_map(Instruction::ids);
        if let Some(id) = used.find(|id| stranded.contains(id)) {
            return Err(Refusal::about(
                id,
                "is used after the region, and no OpPhi can have its type",
            ));
        }
    }
    Ok(definitions)
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationDuplicateRegionWithSelection as Duplicate;
    use crate::transform::testing::*;

    fn duplicate(entry: &str, exit: &str) -> Duplicate {
        Duplicate {
            new_entry_fresh_id: id("header"),
            merge_label_fresh_id: id("merge"),
            condition_id: id("true"),
            entry_block_id: id(entry),
            exit_block_id: id(exit),
            original_label_to_duplicate_label: pairs("first:first2"),
            original_id_to_duplicate_id: pairs("x:x2 y:y2"),
            original_id_to_phi_id: pairs("y:y_phi"),
        }
    }

    #[test]
    fn joins_the_results_and_draws_the_ids_that_are_missing() {
        let case = Case::new(
            "
              %entry = OpLabel
            - OpBranch %first
            + OpBranch %header
            + %header = OpLabel
            + OpSelectionMerge %merge None
            + OpBranchConditional %true %first %first2
              %first = OpLabel
            - %x = OpPhi %int %int_1 %entry
            + %x = OpPhi %int %int_1 %header
              OpBranch %last
              %last = OpLabel
              %y = OpIAdd %int %x %x
            + OpBranch %merge
            + %first2 = OpLabel
            + %x2 = OpPhi %int %int_1 %header
            + OpBranch %9001
            + %9001 = OpLabel
            + %y2 = OpIAdd %int %x2 %x2
            + OpBranch %merge
            + %merge = OpLabel
            + %9000 = OpPhi %int %x %last %x2 %9001
            + %y_phi = OpPhi %int %y %last %y2 %9001
              OpBranch %after
              %after = OpLabel
            - %z = OpPhi %int %y %last
            + %z = OpPhi %int %y_phi %merge
              OpReturn
            ",
        );
        case.applies(duplicate("first", "last"));
        case.refuses(duplicate("last", "first"), "%last does not dominate");
        case.refuses(
            duplicate("entry", "last"),
            "%entry does not have exactly one predecessor",
        );
        case.refuses(
            Duplicate {
                condition_id: id("int_1"),
                ..duplicate("first", "last")
            },
            "is not a boolean",
        );
        case.refuses(
            Duplicate {
                merge_label_fresh_id: id("x2"),
                ..duplicate("first", "last")
            },
            "%x2 is named for two",
        );
    }

    #[test]
    fn refuses_to_cut_a_construct_or_strand_a_pointer() {
        let case = Case::new(
            "
              %entry = OpLabel
              %vector = OpVariable %Function_vec2 Function
              OpBranch %first
              %first = OpLabel
              %pointer = OpAccessChain %Function_float %vector %int_0
              OpBranch %if
              %if = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %then %then
              %then = OpLabel
              OpStore %pointer %float_1
              OpBranch %end
              %end = OpLabel
              OpReturn
            ",
        );
        case.refuses(
            duplicate("first", "first"),
            "%pointer is used after the region",
        );
        case.refuses(duplicate("first", "if"), "%if heads a construct");
        case.refuses(duplicate("first", "then"), "only partly in the region");
    }
}
