//! Gives a function a single return, after a new loop around its body that runs once. Each old
//! return breaks from its innermost loop, whose merge block then breaks from the next, and so on
//! outwards. `OpPhi`s in those merge blocks carry whether the function is returning, and what.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::proto::ReturnMergingInfo;
use crate::transform::prelude::*;

type Merge = proto::TransformationMergeFunctionReturns;

pub struct Plan {
    /// The entry block's `OpBranch`.
    entry: Site,
    last_block: Id,
    /// Each return, and the block that it will break to.
    returns: Vec<(Site, Id)>,
    /// Innermost first, which is the order that they draw ids.
    relays: Vec<Relay>,
    /// The blocks that will branch to the new return.
    leaving: BTreeSet<Id>,
    /// `None` for void.
    result_type: Option<Id>,
    /// What the relays carry while the function is not returning.
    idle_result: Id,
    bool_type: Id,
    yes: Id,
    no: Id,
}

/// The merge block of a loop with a return in it.
struct Relay {
    branch: Site,
    /// The block that it will break to.
    onward: Id,
    predecessors: BTreeSet<Id>,
    /// The returns and relays that will break to it.
    breaking: BTreeSet<Id>,
    /// What each of its `OpPhi`s will take on a new edge.
    fillers: Vec<Id>,
}

impl Transform for Merge {
    type Plan = Plan;
    const DRAWS_OVERFLOW_IDS: bool = true;

    fn fresh_ids(&self) -> Vec<u32> {
        let relays = self
            .return_merging_info
            .iter()
            .flat_map(|it| [it.is_returning_id, it.maybe_return_val_id]);
        let outer = [
            self.outer_header_id,
            self.unreachable_continue_id,
            self.outer_return_id,
            self.return_val_id,
        ];
        relays.chain(outer).collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let function = cx.function(self.function_id)?;
        let ends = function.entry().zip(function.blocks().next_back());
        let (entry, last_block) = ends.or_blame(function.id(), "has no body")?;
        entry.sole_successor()?;
        let constants = cx.bool_constant(true).zip(cx.bool_constant(false));
        let (yes, no) = constants.or_refuse("true and false are not both declared")?;
        let result_type = (cx.ty(function.def.ty)? != Type::Void).then_some(function.def.ty);
        let mut fresh = FreshIds::new(cx);
        fresh.claim_all([
            self.outer_header_id,
            self.unreachable_continue_id,
            self.outer_return_id,
        ])?;
        fresh.claim_all(result_type.map(|_| self.return_val_id))?;

        let (cfg, exit) = (function.cfg(), Id(self.outer_return_id));
        let onward = |block| cfg.enclosing_loop_merge(block).unwrap_or(exit);
        let returning = function
            .blocks()
            .filter(|it| it.terminator().op.is_return() && cfg.is_reachable(it.id()));
        let returns: Vec<_> = returning
            .map(|block| (block.terminator_site(), onward(block.id())))
            .collect();
        let mut breaks: BTreeMap<Id, BTreeSet<Id>> = BTreeMap::new();
        for &(Site { mut block, .. }, _) in &returns {
            while block != exit && breaks.entry(onward(block)).or_default().insert(block) {
                block = onward(block);
            }
        }
        let leaving = breaks.remove(&exit).unwrap_or_default();

        let mut relays = vec![];
        for (merge, breaking) in breaks {
            let info = info_for(self, merge);
            fresh.claim_all(info.map(|info| info.is_returning_id))?;
            fresh.claim_all(result_type.and(info).map(|info| info.maybe_return_val_id))?;
            let block = cx.block(merge)?;
            let fillers = plan_fillers(cx, function, block, info)?;
            check_dominance(function, merge, &breaking)?;
            let (branch, predecessors) =
                (block.terminator_site(), cfg.predecessors(merge).collect());
            relays.push(Relay {
                branch,
                onward: onward(merge),
                predecessors,
                breaking,
                fillers,
            });
        }
        relays.sort_by_cached_key(|relay| {
            let outwards =
                std::iter::successors(Some(relay.branch.block), |&it| cfg.enclosing_merge(it));
            Reverse(outwards.take(function.blocks().len()).count())
        });

        let (entry, last_block, bool_type) =
            (entry.terminator_site(), last_block.id(), cx.def(yes)?.ty);
        let idle_result = match result_type.filter(|_| !relays.is_empty()) {
            Some(ty) => any_value(
                cx,
                function,
                ty,
                Some(Id(self.any_returnable_val_id)),
                entry,
            )?,
            None => Id::NONE,
        };
        Ok(Plan {
            entry,
            last_block,
            returns,
            relays,
            leaving,
            result_type,
            idle_result,
            bool_type,
            yes,
            no,
        })
    }

    fn complete(&mut self, plan: &Plan, pool: &mut OverflowPool) {
        for merge in plan.relays.iter().map(|relay| relay.branch.block) {
            if info_for(self, merge).is_none() {
                self.return_merging_info.push(ReturnMergingInfo {
                    merge_block_id: merge.0,
                    is_returning_id: pool.draw(),
                    maybe_return_val_id: plan.result_type.map_or(0, |_| pool.draw()),
                    opphi_to_suitable_id: vec![],
                });
            }
        }
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let module = &mut cx.module;
        // For each block that breaks: whether the function is returning, and what.
        let mut carried = BTreeMap::new();
        for &(site, onward) in &plan.returns {
            carried.insert(site.block, [plan.yes, module[site].id_at(0)]);
            module.recast(site, Op::Branch, [onward]);
        }
        let infos = plan
            .relays
            .iter()
            .filter_map(|relay| info_for(self, relay.branch.block));
        carried.extend(infos.map(|it| {
            (
                Id(it.merge_block_id),
                [it.is_returning_id, it.maybe_return_val_id].map(Id),
            )
        }));
        let carried = |block| carried.get(&block).copied().unwrap_or_default();

        for relay in &plan.relays {
            add_relay(module, &plan, relay, carried);
        }

        let [header, unreached, exit] = [
            self.outer_header_id,
            self.unreachable_continue_id,
            self.outer_return_id,
        ]
        .map(Id);
        let body = module[plan.entry].id_at(0);
        module.recast(plan.entry, Op::Branch, [header]);
        module.redirect_phis(body, plan.entry.block, header);
        let ending = match plan.result_type {
            None => vec![Instruction::effect(Op::Return, [])],
            Some(ty) => {
                let (result, inputs) = (
                    Id(self.return_val_id),
                    plan.leaving.iter().map(|&it| (carried(it)[1], it)),
                );
                vec![
                    Instruction::phi(ty, result, inputs),
                    Instruction::effect(Op::ReturnValue, [result]),
                ]
            }
        };
        let last_blocks = [
            Block::new(exit, ending),
            Block::new(unreached, [Instruction::branch(header)]),
        ];
        module.insert_blocks_after(plan.last_block, last_blocks);
        let loop_merge = Instruction::effect(Op::LoopMerge, [exit, unreached]).with_literals([0]);
        module.insert_blocks_after(
            plan.entry.block,
            [Block::new(header, [loop_merge, Instruction::branch(body)])],
        );
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.function_id, self.outer_return_id])
    }

    fn describe(&self) -> String {
        format!(
            "merge the returns of {} into one, in {}",
            Id(self.function_id),
            Id(self.outer_return_id)
        )
    }
}

fn info_for(message: &Merge, merge: Id) -> Option<&ReturnMergingInfo> {
    message
        .return_merging_info
        .iter()
        .find(|info| info.merge_block_id == merge.0)
}

/// Requires that a merge block holds nothing that a return would wrongly run, and finds a value
/// for each of its `OpPhi`s.
fn plan_fillers(
    cx: &Context,
    function: &Function,
    merge: &Block,
    info: Option<&ReturnMergingInfo>,
) -> Checked<Vec<Id>> {
    let is_bare = merge
        .body
        .iter()
        .all(|inst| matches!(inst.op, Op::Phi | Op::Branch));
    require!(
        is_bare,
        merge.id(),
        "ends a loop with a return in it, and holds more than OpPhis and an OpBranch"
    );
    let given = info
        .map(|info| IdMap::new(&info.opphi_to_suitable_id))
        .unwrap_or_default();
    let phis = merge.sites().take(merge.phis().len());
    phis.map(|(site, phi)| any_value(cx, function, phi.ty, given.get(phi.id), site))
        .collect()
}

/// `given` if it exists, or else the first value of type `ty` that is in scope after the entry block.
fn any_value(
    cx: &Context,
    function: &Function,
    ty: Id,
    given: Option<Id>,
    site: Site,
) -> Checked<Id> {
    if let Some(given) = given.and_then(|id| cx.module.def(id)) {
        require!(
            given.ty == ty,
            given.id,
            "has the wrong type to fill an OpPhi"
        );
        return Ok(cx.available(given.id, site)?.0.id);
    }
    let locals = function
        .params
        .iter()
        .chain(function.entry().into_iter().flat_map(|entry| &entry.body));
    let found = cx
        .module
        .globals()
        .iter()
        .chain(locals)
        .find(|inst| inst.ty == ty);
    Ok(found
        .or_blame(ty, "has no value that could fill an OpPhi")?
        .id)
}

/// Requires that the new edges to `merge` bypass no definition that is used after the loop. Like
/// spirv-fuzz, this lets a use in any loop pass.
fn check_dominance(function: &Function, merge: Id, breaking: &BTreeSet<Id>) -> Checked<()> {
    let cfg = function.cfg();
    require!(
        cfg.is_reachable(merge),
        merge,
        "ends a loop with a return in it, and is unreachable"
    );
    let is_bypassed = |block: &&Block| {
        let dominates = |other| cfg.dominates(block.id(), other);
        block.id() != merge && dominates(merge) && !breaking.iter().copied().all(dominates)
    };
    let bypassed = function
        .blocks()
        .filter(is_bypassed)
        .flat_map(|it| it.body.iter().chain([&it.label]));
    let bypassed: FxHashSet<Id> = bypassed.map(|inst| inst.id).collect();
    let header = cfg.headers_merging_at(merge).next();
    for block in function
        .blocks()
        .filter(|it| Some(it.id()) != header && cfg.enclosing_loop(it.id()).is_none())
    {
        let users = block
            .body
            .iter()
            .filter(|inst| block.id() != merge || inst.op != Op::Phi);
        if let Some(id) = users
            .flat_map(Instruction::ids)
            .find(|id| bypassed.contains(id))
        {
            return Err(Refusal::about(
                id,
                "would not dominate its use after the loop",
            ));
        }
    }
    Ok(())
}

fn add_relay(module: &mut Module, plan: &Plan, relay: &Relay, carried: impl Fn(Id) -> [Id; 2]) {
    let merge = relay.branch.block;
    let [is_returning, result] = carried(merge);
    let next = module[relay.branch].id_at(0);
    if next != relay.onward {
        module.recast(
            relay.branch,
            Op::BranchConditional,
            [is_returning, relay.onward, next],
        );
    }
    for (index, &filler) in relay.fillers.iter().enumerate() {
        let inputs = relay
            .breaking
            .difference(&relay.predecessors)
            .flat_map(|&from| [filler, from]);
        module.edit(
            Site {
                block: merge,
                index,
            },
            |phi| phi.push_ids(inputs),
        );
    }
    let inputs = |which: usize, idle: Id| {
        let breaking = relay
            .breaking
            .iter()
            .map(|&from| (carried(from)[which], from));
        let others = relay
            .predecessors
            .difference(&relay.breaking)
            .map(|&from| (idle, from));
        breaking.chain(others).collect::<Vec<_>>()
    };
    let flag = Instruction::phi(plan.bool_type, is_returning, inputs(0, plan.no));
    let value = plan
        .result_type
        .map(|ty| Instruction::phi(ty, result, inputs(1, plan.idle_result)));
    module.insert(
        Site {
            block: merge,
            index: 0,
        },
        [flag].into_iter().chain(value),
    );
}

#[cfg(test)]
mod tests {
    use crate::proto::{ReturnMergingInfo, TransformationMergeFunctionReturns as Merge};
    use crate::transform::testing::*;

    fn merge(function: &str) -> Merge {
        Merge {
            function_id: id(function),
            outer_header_id: id("once"),
            unreachable_continue_id: id("never"),
            outer_return_id: id("exit"),
            return_val_id: id("result"),
            ..Merge::default()
        }
    }

    #[test]
    fn a_return_breaks_from_each_loop_in_turn() {
        let case = Case::new(
            "
              ; %int_0 is the first integer, so it fills the gaps.
              %int_fn = OpTypeFunction %int
              %f = OpFunction %int None %int_fn
              %entry = OpLabel
            + OpBranch %once
            + %once = OpLabel
            + OpLoopMerge %exit %never None
              OpBranch %10
              %10 = OpLabel
              OpLoopMerge %16 %15 None
              OpBranchConditional %true %11 %16
              %11 = OpLabel
              OpLoopMerge %14 %13 None
              OpBranchConditional %true %12 %13
              %12 = OpLabel
            - OpReturnValue %int_1
            + OpBranch %14
              %13 = OpLabel
              OpBranchConditional %true %11 %14
              %14 = OpLabel
            - %x = OpPhi %int %int_2 %13
            - OpBranch %15
            + %returning = OpPhi %bool %true %12 %false %13
            + %value = OpPhi %int %int_1 %12 %int_0 %13
            + %x = OpPhi %int %int_2 %13 %int_3 %12
            + OpBranchConditional %returning %16 %15
              %15 = OpLabel
              OpBranch %10
              %16 = OpLabel
            - OpBranch %17
            + %9000 = OpPhi %bool %returning %14 %false %10
            + %9001 = OpPhi %int %value %14 %int_0 %10
            + OpBranchConditional %9000 %exit %17
              %17 = OpLabel
            - OpReturnValue %int_2
            + OpBranch %exit
            + %exit = OpLabel
            + %result = OpPhi %int %9001 %16 %int_2 %17
            + OpReturnValue %result
            + %never = OpLabel
            + OpBranch %once
              OpFunctionEnd
            ",
        );
        let filling = |fillers| {
            let info = ReturnMergingInfo {
                merge_block_id: 14,
                is_returning_id: id("returning"),
                maybe_return_val_id: id("value"),
                opphi_to_suitable_id: pairs(fillers),
            };
            Merge {
                return_merging_info: vec![info],
                ..merge("f")
            }
        };
        case.applies(filling("x:int_3"));
        case.refuses(filling("x:true"), "%true has the wrong type");
        case.refuses(merge("main"), "does not end in an OpBranch");
    }

    #[test]
    fn a_break_must_not_run_code_or_bypass_a_definition() {
        let case = |in_merge: &str| {
            Case::new(&format!(
                "
                  %entry = OpLabel
                  OpBranch %loop
                  %loop = OpLabel
                  OpLoopMerge %end %continue None
                  OpBranchConditional %true %return %continue
                  %return = OpLabel
                  OpReturn
                  %continue = OpLabel
                  %x = OpCopyObject %int %int_1
                  OpBranchConditional %false %loop %end
                  %end = OpLabel
                  {in_merge}
                  OpBranch %after
                  %after = OpLabel
                  %y = OpCopyObject %int %x
                  OpReturn
                "
            ))
        };
        case("OpNop").refuses(merge("main"), "holds more than OpPhis");
        case("").refuses(merge("main"), "%x would not dominate its use");
    }
}
