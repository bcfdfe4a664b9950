//! Moves the last instruction that can leave a block into its successors. Where the copies meet
//! again at a merge block, an `OpPhi` joins them. Each use then takes a value that dominates it.

use rustc_hash::FxHashSet;

use super::effect::can_change_block;
use crate::transform::prelude::*;
use crate::transform::uses::Use;

pub struct Plan {
    original: Site,
    /// Those that get a copy, by ascending id.
    successors: Vec<Id>,
    join: Option<Join>,
    /// Each with the block whose new value it takes.
    uses: Vec<(Use, Id)>,
}

struct Join {
    block: Id,
    /// For each predecessor of `block`: the successor whose copy reaches it, and itself.
    inputs: Vec<(Id, Id)>,
}

impl Transform for proto::TransformationPropagateInstructionDown {
    type Plan = Plan;

    const RISK: Risk = Risk::High;
    const DRAWS_OVERFLOW_IDS: bool = true;

    fn fresh_ids(&self) -> Vec<u32> {
        seconds(&self.successor_id_to_fresh_id)
            .chain([self.phi_fresh_id])
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let (module, block) = (&cx.module, cx.block(self.block_id)?);
        require!(
            module.is_reachable(block.id()),
            block.id(),
            "is unreachable"
        );
        let used_here: FxHashSet<Id> = block.body.iter().flat_map(Instruction::ids).collect();
        let found = block
            .sites()
            .rfind(|(_, inst)| can_change_block(inst) && !used_here.contains(&inst.id));
        let (original, inst) =
            found.or_blame(block.id(), "has no instruction that can move down")?;
        let successors = receivers(cx, block, inst)?;
        let join = find_join(module, block, inst, &successors);

        let (new_ids, mut fresh) = (
            IdMap::new(&self.successor_id_to_fresh_id),
            FreshIds::new(cx),
        );
        new_ids
            .values()
            .chain([Id(self.phi_fresh_id)])
            .try_for_each(|id| fresh.claim_spare(id))?;
        let needed = successors
            .iter()
            .filter_map(|&successor| new_ids.get(successor));
        for id in needed.chain(join.is_some().then_some(Id(self.phi_fresh_id))) {
            cx.fresh(id)?;
        }

        let homes = successors
            .iter()
            .copied()
            .chain(join.as_ref().map(|join| join.block));
        let mut uses = vec![];
        for (site, user) in cx
            .function_of(block.id())?
            .sites()
            .filter(|(_, user)| user.uses(inst.id))
        {
            for operand in
                (0..user.operands.len()).filter(|&operand| user.id_at(operand) == inst.id)
            {
                let needed_in = if user.op == Op::Phi {
                    user.id_at(operand + 1)
                } else {
                    site.block
                };
                let home = homes
                    .clone()
                    .find(|&home| module.dominates(home, needed_in));
                let home = home.or_blame(inst.id, "has a use that no copy would dominate")?;
                uses.push((
                    Use {
                        id: inst.id,
                        site,
                        operand,
                    },
                    home,
                ));
            }
        }
        Ok(Plan {
            original,
            successors,
            join,
            uses,
        })
    }

    fn complete(&mut self, plan: &Plan, pool: &mut OverflowPool) {
        pool.fill(
            &mut self.successor_id_to_fresh_id,
            plan.successors.iter().copied(),
        );
    }

    fn apply(
        &self,
        Plan {
            original,
            successors,
            join,
            uses,
        }: Plan,
        cx: &mut Context,
    ) {
        let was_irrelevant = cx.is_irrelevant(cx.module[original].id);
        let (module, phi) = (&mut cx.module, Id(self.phi_fresh_id));
        let copies = IdMap::new(&self.successor_id_to_fresh_id).only(successors.iter().copied());
        for (used, home) in uses {
            used.replace_by(copies.get(home).unwrap_or(phi), module);
        }

        let Some(inst) = module.take(original) else {
            return;
        };
        let mut new_ids = vec![];
        for successor in successors {
            let copy = Instruction {
                id: copies.rename(successor),
                ..inst.clone()
            };
            new_ids.push(copy.id);
            let index = module
                .block(successor)
                .map_or(0, |block| block.phis().len());
            module.insert(
                Site {
                    block: successor,
                    index,
                },
                [copy],
            );
        }
        if let Some(Join { block, inputs }) = join {
            let inputs = inputs
                .into_iter()
                .map(|(successor, from)| (copies.rename(successor), from));
            new_ids.push(phi);
            module.insert(
                Site { block, index: 0 },
                [Instruction::phi(inst.ty, phi, inputs)],
            );
        }
        new_ids
            .iter()
            .for_each(|&id| copy_decorations(module, inst.id, id));
        module.strip(inst.id);

        if was_irrelevant {
            return new_ids.into_iter().for_each(|id| cx.add_irrelevant(id));
        }
        new_ids.retain(|&id| !cx.is_irrelevant(id));
        if cx.facts.is_pointee_irrelevant(inst.id) {
            new_ids.iter().for_each(|&id| cx.add_irrelevant_pointee(id));
        }
        new_ids
            .iter()
            .for_each(|&id| cx.add_synonym(id, new_ids[0]));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id])
    }

    fn describe(&self) -> String {
        format!(
            "move the last movable instruction of block {} into its successors",
            Id(self.block_id)
        )
    }
}

/// The successors of `block` in which the operands of `inst` are available.
fn receivers(cx: &Context, block: &Block, inst: &Instruction) -> Checked<Vec<Id>> {
    let has_operands = |&block: &Id| {
        inst.ids()
            .all(|id| cx.module.is_available_before(id, Site { block, index: 0 }))
    };
    let mut successors: Vec<Id> = block.successors().filter(has_operands).collect();
    successors.sort_unstable();
    successors.dedup();
    require!(!successors.is_empty(), inst.id, "can move to no successor");
    for &successor in &successors {
        let feeds_phi = cx
            .block(successor)?
            .phis()
            .iter()
            .any(|phi| phi.uses(inst.id));
        require!(!feeds_phi, inst.id, "is needed by an OpPhi in a successor");
    }
    Ok(successors)
}

/// The merge block of the construct that `block` heads or is in, if every way there passes a copy.
fn find_join(
    module: &Module,
    block: &Block,
    inst: &Instruction,
    successors: &[Id],
) -> Option<Join> {
    let cfg = module.cfg(block.id())?;
    let merge = block
        .merge_block()
        .or_else(|| cfg.enclosing_merge(block.id()))?;
    let suits_phi = !module.ty(inst.ty)?.is_pointer()
        || module.has_capability(Capability::VariablePointersStorageBuffer);
    if !suits_phi || !cfg.dominates(block.id(), merge) || successors.contains(&merge) {
        return None;
    }
    let input = |from| {
        Some((
            *successors.iter().find(|&&it| cfg.dominates(it, from))?,
            from,
        ))
    };
    let inputs = cfg
        .distinct_predecessors(merge)
        .into_iter()
        .map(input)
        .collect::<Option<_>>()?;
    Some(Join {
        block: merge,
        inputs,
    })
}

/// Gives `to` the decorations of the value `from`, and puts it in the same decoration groups.
fn copy_decorations(module: &mut Module, from: Id, to: Id) {
    if !module.is_decorated(from) {
        return;
    }
    module.edit_section(Section::Annotations, |annotations| {
        let mut copies = vec![];
        for annotation in annotations.iter_mut() {
            if annotation.op == Op::GroupDecorate && annotation.uses(from) {
                annotation.push_ids([to]);
            } else if annotation.id_at(0) == from {
                let mut copy = annotation.clone();
                copy.set_id(0, to);
                copies.push(copy);
            }
        }
        annotations.extend(copies);
    });
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationPropagateInstructionDown as Propagate;
    use crate::transform::testing::*;

    fn propagate(block: &str, copies: &str) -> Propagate {
        Propagate {
            block_id: id(block),
            phi_fresh_id: id("phi"),
            successor_id_to_fresh_id: pairs(copies),
        }
    }

    /// The branch names `%20` first, but `%10` has the lower id.
    fn diamond(in_10: &str, in_20: &str) -> Case {
        Case::new(&format!(
            "
              %entry = OpLabel
            - %sum = OpIAdd %int %int_1 %int_2
              %condition = OpLogicalNot %bool %true
              OpSelectionMerge %merge None
              OpBranchConditional %condition %20 %10
              %20 = OpLabel
            - %negated = OpSNegate %int %sum
            + %{in_20} = OpIAdd %int %int_1 %int_2
            + %negated = OpSNegate %int %{in_20}
              OpBranch %merge
              %10 = OpLabel
            + %{in_10} = OpIAdd %int %int_1 %int_2
              OpBranch %merge
              %merge = OpLabel
            - %square = OpIMul %int %sum %sum
            + %phi = OpPhi %int %{in_20} %20 %{in_10} %10
            + %square = OpIMul %int %phi %phi
              OpReturn
        "
        ))
    }

    #[test]
    fn the_copies_are_synonyms_joined_at_the_merge_block() {
        let facts = diamond("a", "b")
            .applies(propagate("entry", "10:a 20:b"))
            .facts;
        assert!(
            facts.are_synonyms(named("a"), named("b"))
                && facts.are_synonyms(named("a"), named("phi"))
        );
    }

    #[test]
    fn overflow_ids_go_to_successors_by_ascending_id() {
        diamond("9000", "9001").applies(propagate("entry", ""));
        diamond("a", "9000").applies(propagate("entry", "10:a"));
    }

    #[test]
    fn irrelevant_copies_are_no_synonyms() {
        let cx = diamond("a", "b")
            .irrelevant("sum")
            .applies(propagate("entry", "10:a 20:b"));
        assert!(
            ["a", "b", "phi"]
                .into_iter()
                .all(|name| cx.is_irrelevant(named(name)))
        );

        let facts = diamond("a", "b")
            .dead("10")
            .applies(propagate("entry", "10:a 20:b"))
            .facts;
        assert!(
            facts.are_synonyms(named("b"), named("phi"))
                && !facts.are_synonyms(named("a"), named("phi"))
        );
    }

    #[test]
    fn a_copy_inherits_decorations_and_an_irrelevant_pointee() {
        let listing = r#"
            - OpName %pointer "pointer"
            - OpDecorate %pointer RelaxedPrecision
              %group = OpDecorationGroup
            - OpGroupDecorate %group %pointer %variable
            + OpGroupDecorate %group %copy %variable
            + OpDecorate %copy RelaxedPrecision
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
            - %pointer = OpAccessChain %Function_int %variable
              OpBranch %next
              %next = OpLabel
              %earlier = OpPhi %int %int_1 %entry
            + %copy = OpAccessChain %Function_int %variable
              OpReturn
        "#;
        let cx = Case::new(listing)
            .irrelevant_pointee("pointer")
            .applies(propagate("entry", "next:copy"));
        assert!(cx.facts.is_pointee_irrelevant(named("copy")));
    }

    #[test]
    fn every_use_must_still_get_its_value() {
        let case = Case::new(
            "
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
              %pointer = OpCopyObject %Function_int %variable
              OpSelectionMerge %merge None
              OpBranchConditional %true %then %else
              %then = OpLabel
              OpBranch %merge
              %else = OpLabel
              OpBranch %merge
              %merge = OpLabel
              OpStore %pointer %int_1
              %sum = OpIAdd %int %int_1 %int_2
              OpBranch %last
              %last = OpLabel
              %taken = OpPhi %int %sum %merge
              %negated = OpSNegate %int %int_1
              OpReturn
              %unreached = OpLabel
              OpReturn
        ",
        );
        // No OpPhi may join pointers.
        case.refuses(
            propagate("entry", ""),
            "%pointer has a use that no copy would dominate",
        );
        case.refuses(propagate("merge", ""), "%sum is needed by an OpPhi");
        case.refuses(propagate("last", ""), "%negated can move to no successor");
        case.refuses(propagate("else", ""), "no instruction that can move down");
        case.refuses(propagate("unreached", ""), "is unreachable");
    }

    #[test]
    fn the_ids_must_be_fresh() {
        let case = diamond("a", "b");
        case.refuses(
            propagate("entry", "10:a 20:phi"),
            "%phi is named for two new things",
        );
        case.refuses(
            Propagate {
                phi_fresh_id: 0,
                ..propagate("entry", "")
            },
            "outside the range of ids",
        );
    }
}
