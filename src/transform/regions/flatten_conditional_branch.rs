//! Replaces a selection by its two arms, one after the other. The `OpPhi`s where they converge
//! become `OpSelect`s, and each instruction with side effects gets a guard of its own.

use rustc_hash::FxHashSet;

use super::guard::{self, Guards, Missing};
use crate::transform::prelude::*;

type Flatten = proto::TransformationFlattenConditionalBranch;

pub struct Plan {
    condition: Id,
    /// The arm that will run first, and the other.
    arms: [Arm; 2],
    convergence: Id,
    /// The operands of the `OpSelect` for each `OpPhi` there.
    selects: Vec<[Id; 3]>,
    /// Vectors of the condition, for selecting between vectors.
    selectors: Vec<Instruction>,
    guards: Guards,
    /// In the order that they draw ids.
    missing: Vec<Missing>,
}

/// A chain of blocks, which may be empty.
struct Arm {
    runs_if: bool,
    blocks: Vec<Id>,
    side_effects: Vec<Site>,
}

impl Transform for Flatten {
    type Plan = Plan;
    const DRAWS_OVERFLOW_IDS: bool = true;

    fn fresh_ids(&self) -> Vec<u32> {
        let guards = self
            .side_effect_wrapper_info
            .iter()
            .flat_map(guard::fresh_ids);
        guards
            .chain(selector_ids(self).map(|(_, id)| id.0))
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let header = cx.block(self.header_block_id)?;
        let is_if = header.is_selection_header() && header.terminator().op == Op::BranchConditional;
        let merge = header
            .merge_block()
            .filter(|_| is_if)
            .or_blame(header.id(), "does not head an if")?;
        let condition = header.terminator().id_at(0);
        require!(
            !cx.is_irrelevant(condition),
            condition,
            "is irrelevant, so its uses may come to differ"
        );
        let mut fresh = FreshIds::new(cx);
        fresh.claim_all(
            selector_ids(self)
                .map(|(_, id)| id)
                .into_iter()
                .filter(|id| id.is_some()),
        )?;
        let cfg = cx.cfg(header.id())?;
        let is_closed = cfg.dominates(header.id(), merge) && cfg.post_dominates(merge, header.id());
        require!(
            is_closed,
            header.id(),
            "heads a selection with another way in or out"
        );

        let (first, convergence) = follow_arm(cx, header, self.true_branch_first)?;
        let (second, _) = follow_arm(cx, header, !self.true_branch_first)?;
        check_no_synonyms(cx, first.blocks.iter().chain(&second.blocks))?;
        let guards = guard::check_given(cx, &self.side_effect_wrapper_info, &mut fresh)?;
        let side_effects = second.side_effects.iter().chain(&first.side_effects);
        let missing = side_effects.filter(|site| !guards.contains_key(site));
        let missing = missing.map(|&site| Ok(Missing::new(cx, cx.block(site.block)?, site)));
        let missing = missing.collect::<Checked<_>>()?;

        let (selects, selectors) = plan_selects(self, cx, header, cx.block(convergence)?.phis())?;
        Ok(Plan {
            condition,
            arms: [first, second],
            convergence,
            selects,
            selectors,
            guards,
            missing,
        })
    }

    fn complete(&mut self, plan: &Plan, pool: &mut OverflowPool) {
        self.side_effect_wrapper_info
            .extend(plan.missing.iter().map(|missing| missing.draw(pool)));
    }

    fn apply(&self, mut plan: Plan, cx: &mut Context) {
        let (header, convergence) = (Id(self.header_block_id), plan.convergence);
        let drawn = plan
            .missing
            .iter()
            .rev()
            .zip(self.side_effect_wrapper_info.iter().rev());
        plan.guards
            .extend(drawn.map(|(missing, guard)| (missing.site, *guard)));

        for (index, &operands) in plan.selects.iter().enumerate() {
            cx.module.recast(
                Site {
                    block: convergence,
                    index,
                },
                Op::Select,
                operands,
            );
        }
        cx.module.insert(
            Site {
                block: convergence,
                index: 0,
            },
            plan.selectors.drain(..),
        );

        let [first, second] = &plan.arms;
        let first_end = lay_out(cx, &plan, first, header);
        lay_out(cx, &plan, second, first_end);
        let start = first
            .blocks
            .iter()
            .chain(&second.blocks)
            .next()
            .unwrap_or(&convergence);
        cx.module.edit_block(header, |body| {
            body.truncate(body.len().saturating_sub(2));
            body.push(Instruction::branch(*start));
        });
        if let (Some(_), Some(&second_start)) = (first.blocks.first(), second.blocks.first()) {
            cx.module.edit_block(first_end, |body| {
                body.last_mut().map(|it| it.set_id(0, second_start))
            });
            cx.module
                .edit_phis(second_start, |phi| phi.set_id(1, first_end));
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.header_block_id])
    }

    fn describe(&self) -> String {
        let (header, first) = (Id(self.header_block_id), self.true_branch_first);
        format!("flatten the selection at {header}, with its {first} arm first")
    }
}

/// Each with the length of its vector. Zero means that none is given.
fn selector_ids(message: &Flatten) -> [(u32, Id); 3] {
    [
        (4, Id(message.fresh_id_for_bvec4_selector)),
        (3, Id(message.fresh_id_for_bvec3_selector)),
        (2, Id(message.fresh_id_for_bvec2_selector)),
    ]
}

/// One arm, and the block after it: the first that runs whatever the condition.
fn follow_arm(cx: &Context, header: &Block, runs_if: bool) -> Checked<(Arm, Id)> {
    let function = cx.function_of(header.id())?;
    let cfg = function.cfg();
    let mut arm = Arm {
        runs_if,
        blocks: vec![],
        side_effects: vec![],
    };
    let mut next = header.terminator().id_at(if runs_if { 1 } else { 2 });
    for _ in function.blocks() {
        let is_inside = cfg.enclosing_header(next) == Some(header.id());
        require!(
            is_inside || header.merge_block() == Some(next),
            next,
            "is outside the selection"
        );
        if cfg.post_dominates(next, header.id()) {
            return Ok((arm, next));
        }
        let would_revive = cx.facts.is_dead(next) && !cx.facts.is_dead(header.id());
        require!(!would_revive, next, "is dead, and would come to run");
        let block = cx.block(next)?;
        require!(block.merge().is_none(), next, "heads a nested construct");
        arm.blocks.push(next);
        next = block.sole_successor()?;
        for (site, inst) in block
            .sites()
            .filter(|(_, inst)| inst.op != Op::Branch && !inst.op.is_pure())
        {
            guard::check_guardable(&cx.module, inst)?;
            arm.side_effects.push(site);
        }
    }
    Err(Refusal::about(header.id(), "has an arm that never ends"))
}

/// What is known of a result may hold only when its arm is the one taken.
fn check_no_synonyms<'b>(cx: &Context, blocks: impl Iterator<Item = &'b Id>) -> Checked<()> {
    let instructions = blocks
        .filter_map(|&block| cx.module.block(block))
        .flat_map(|block| &block.body);
    let results: FxHashSet<Id> = instructions.map(|inst| inst.id).collect();
    match cx
        .facts
        .named_data()
        .find(|datum| results.contains(&datum.object))
    {
        Some(datum) => Err(Refusal::about(
            datum.object,
            "has a synonym, which may hold only in its arm",
        )),
        None => Ok(()),
    }
}

/// The operands of an `OpSelect` for each `OpPhi`, and the vectors of the condition that they use.
fn plan_selects(
    message: &Flatten,
    cx: &Context,
    header: &Block,
    phis: &[Instruction],
) -> Checked<(Vec<[Id; 3]>, Vec<Instruction>)> {
    let module = &cx.module;
    let [condition, if_true, if_false] =
        [0, 1, 2].map(|operand| header.terminator().id_at(operand));
    let vector_type = |count| {
        module.find_type(Type::Vector {
            component: module.type_id_of(condition)?,
            count,
        })
    };
    let is_empty = |arm| {
        module
            .cfg(arm)
            .is_some_and(|cfg| cfg.post_dominates(arm, header.id()))
    };
    let mut selects = vec![];
    for phi in phis {
        let ty = cx.ty(phi.ty)?;
        let fits = |&(count, id): &(u32, Id)| {
            id.is_some() && matches!(ty, Type::Vector { count: it, .. } if it == count)
        };
        let selector = selector_ids(message).into_iter().find(fits);
        if module.version() < (1, 4) {
            let has_selector = selector.is_some_and(|(count, _)| vector_type(count).is_some());
            let can_select = ty.is_scalar() || ty.is_pointer() || has_selector;
            require!(
                can_select,
                phi.id,
                "needs a vector of conditions or SPIR-V 1.4 to become an OpSelect"
            );
        }
        // If the arms are the same, there is nothing to select, and the `OpPhi`s stay.
        if if_true != if_false {
            require!(phi.phi_inputs().count() >= 2, phi.id, "lacks an input");
            let first_is_true = match (is_empty(if_true), is_empty(if_false)) {
                (true, _) => phi.id_at(1) == header.id(),
                (_, true) => phi.id_at(1) != header.id(),
                _ => module.dominates(if_true, phi.id_at(1)),
            };
            let [when_true, when_false] =
                if first_is_true { [0, 2] } else { [2, 0] }.map(|at| phi.id_at(at));
            selects.push([
                selector.map_or(condition, |(_, id)| id),
                when_true,
                when_false,
            ]);
        }
    }
    let used = selector_ids(message)
        .into_iter()
        .filter(|&(_, id)| selects.iter().any(|it| it[0] == id));
    let selectors = used.map(|(count, id)| {
        let ty = vector_type(count).or_refuse("the boolean vector type is not declared")?;
        Ok(Instruction::value(
            Op::CompositeConstruct,
            ty,
            id,
            (0..count).map(|_| condition),
        ))
    });
    let selectors = selectors.collect::<Checked<_>>()?;
    Ok((selects, selectors))
}

/// Moves an arm to after the block `end`, guards its side effects, and returns its last block.
fn lay_out(cx: &mut Context, plan: &Plan, arm: &Arm, mut end: Id) -> Id {
    for &block in &arm.blocks {
        let moved = cx.module.take_block(block);
        cx.module.insert_blocks_after(end, moved);
        let sites = arm.side_effects.iter().filter(|site| site.block == block);
        let guards: Vec<_> = sites
            .filter_map(|site| Some((*site, plan.guards.get(site)?)))
            .collect();
        end = guards
            .last()
            .map_or(block, |(_, guard)| Id(guard.merge_block_id));
        // Backwards, so that each leaves the earlier sites as they are.
        for (number, &(site, guard)) in guards.iter().enumerate().rev() {
            let added = guard::enclose(cx, site, guard, plan.condition, arm.runs_if);
            // spirv-fuzz learns that the blocks of a guard are dead only for a dead block's first.
            if number == 0 && cx.facts.is_dead(block) {
                added.into_iter().for_each(|block| cx.add_dead_block(block));
            }
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationFlattenConditionalBranch as Flatten;
    use crate::transform::testing::*;

    fn flatten(true_branch_first: bool) -> Flatten {
        Flatten {
            header_block_id: id("if"),
            true_branch_first,
            ..Flatten::default()
        }
    }

    fn with_arm(arm: &str) -> Case {
        Case::new(&format!(
            "
              %if = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %then %end
              %then = OpLabel
              {arm}
              %end = OpLabel
              OpReturn
            "
        ))
    }

    #[test]
    fn chains_the_arms_and_selects_between_their_results() {
        let case = Case::new(
            "
              %u = OpUndef %vec2
              %v = OpUndef %vec2 ; %bvec2
              %if = OpLabel
            - OpSelectionMerge %end None
            - OpBranchConditional %true %then %else
            + OpBranch %else
            + %else = OpLabel
            + OpBranch %then
              %then = OpLabel
            - %x = OpPhi %int %int_1 %if
            + %x = OpPhi %int %int_1 %else
              OpBranch %end
            - %else = OpLabel
            - OpBranch %end
              %end = OpLabel
            - %y = OpPhi %int %int_2 %else %x %then
            - %w = OpPhi %vec2 %u %then %v %else
            + %both = OpCompositeConstruct %bvec2 %true %true
            + %y = OpSelect %int %true %x %int_2
            + %w = OpSelect %vec2 %both %u %v
              OpReturn
            ",
        );
        case.applies(Flatten {
            fresh_id_for_bvec2_selector: id("both"),
            ..flatten(false)
        });
        case.refuses(flatten(false), "%w needs a vector of conditions");
    }

    #[test]
    fn the_arms_must_be_plain_and_safe_to_run() {
        let plain = || with_arm("%x = OpCopyObject %int %int_1 \n OpBranch %end");
        plain()
            .irrelevant("true")
            .refuses(flatten(true), "%true is irrelevant");
        plain().dead("then").refuses(flatten(true), "%then is dead");
        plain()
            .synonyms("x", "int_1")
            .refuses(flatten(true), "%x has a synonym");
        with_arm("OpKill").refuses(flatten(true), "another way in or out");
        with_arm("OpBranchConditional %true %end %end")
            .refuses(flatten(true), "does not end in an OpBranch");
        with_arm("OpMemoryBarrier %uint_1 %uint_0 \n OpBranch %end")
            .refuses(flatten(true), "a barrier");
    }
}
