//! Moves a region into a new function. What it uses from outside becomes parameters, and what is
//! used after it comes back in a struct. Its entry block stays, holding the call.

use rustc_hash::FxHashSet;

use crate::transform::prelude::*;
use crate::transform::region::Region;

pub struct Plan {
    region: Region,
    /// Each with its type, in the order of their definitions.
    inputs: Vec<(Id, Id)>,
    outputs: Vec<(Id, Id)>,
    /// Where the exit block's merge instruction and terminator start. They stay with the caller.
    ending: Site,
    /// The new function's result type.
    result: Id,
}

impl Plan {
    fn signature(&self) -> Vec<Id> {
        [self.result]
            .into_iter()
            .chain(self.inputs.iter().map(|&(_, ty)| ty))
            .collect()
    }
}

impl Transform for proto::TransformationOutlineFunction {
    type Plan = Plan;

    const RISK: Risk = Risk::High;
    const DRAWS_OVERFLOW_IDS: bool = true;

    fn fresh_ids(&self) -> Vec<u32> {
        let named = [
            self.new_function_struct_return_type_id,
            self.new_function_type_id,
            self.new_function_id,
            self.new_function_region_entry_block,
            self.new_caller_result_id,
            self.new_callee_result_id,
        ];
        seconds(&self.input_id_to_fresh_id)
            .chain(seconds(&self.output_id_to_fresh_id))
            .chain(named)
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let (entry, exit) = (cx.block(self.entry_block)?, cx.block(self.exit_block)?);
        let mut fresh = FreshIds::new(cx);
        self.fresh_ids()
            .into_iter()
            .try_for_each(|id| fresh.claim_spare(id))?;
        let starts_badly = entry.starts_with(Op::Variable) || entry.starts_with(Op::Phi);
        require!(
            !starts_badly,
            entry.id(),
            "starts with an OpVariable or OpPhi"
        );
        require!(
            !entry.is_loop_header() && !exit.is_loop_header(),
            "the region starts or ends with a loop header"
        );
        let function = cx.function_of(exit.id())?;
        let cfg = function.cfg();
        require!(
            !cfg.is_merge_or_continue(exit.id()),
            exit.id(),
            "is a merge block or continue target"
        );
        let region = Region::between(cx, self.entry_block, self.exit_block)?;
        for &block in &region.blocks {
            require!(
                cfg.predecessors(block).all(|it| cfg.is_reachable(it)),
                block,
                "has an unreachable predecessor"
            );
        }

        let [inputs, outputs] =
            crossing_values(&cx.module, function, &region, exit.terminator_site());
        let is_pointer = |ty| cx.module.ty(ty).is_some_and(Type::is_pointer);
        for &(id, ty) in &inputs {
            let is_declared =
                matches!(cx.module.op(id), Some(Op::Variable | Op::FunctionParameter));
            require!(
                is_declared || !is_pointer(ty),
                id,
                "is a computed pointer, which cannot be an argument"
            );
        }
        for &(id, ty) in &outputs {
            require!(
                !is_pointer(ty),
                id,
                "is a pointer, which cannot be returned"
            );
        }
        let result = match outputs[..] {
            [] => cx
                .module
                .find_type(Type::Void)
                .or_refuse("the module has no void type")?,
            _ => Id(self.new_function_struct_return_type_id),
        };
        let plan = Plan {
            region,
            inputs,
            outputs,
            ending: exit.ending(),
            result,
        };
        require!(
            defined_ids(self, &plan, &cx.module).all(Id::is_some),
            "an id that it needs is zero"
        );
        Ok(plan)
    }

    fn complete(&mut self, plan: &Plan, pool: &mut OverflowPool) {
        pool.fill(
            &mut self.input_id_to_fresh_id,
            plan.inputs.iter().map(|&(id, _)| id),
        );
        pool.fill(
            &mut self.output_id_to_fresh_id,
            plan.outputs.iter().map(|&(id, _)| id),
        );
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let Plan {
            region,
            inputs,
            outputs,
            ending,
            result,
        } = &plan;
        let module = &mut cx.module;
        ids(&self.fresh_ids()).for_each(|id| module.reserve(id));
        let [callee, callee_entry, call, returned] = [
            self.new_function_id,
            self.new_function_region_entry_block,
            self.new_caller_result_id,
            self.new_callee_result_id,
        ]
        .map(Id);
        let parameters =
            IdMap::new(&self.input_id_to_fresh_id).only(inputs.iter().map(|&(id, _)| id));
        let results =
            IdMap::new(&self.output_id_to_fresh_id).only(outputs.iter().map(|&(id, _)| id));
        // A struct cannot hold void, so the caller makes such an output anew.
        let members: Vec<_> = outputs
            .iter()
            .copied()
            .filter(|&(_, ty)| module.ty(ty) != Some(Type::Void))
            .collect();
        let signature = declare_signature(module, &plan, &members, Id(self.new_function_type_id));

        let leave = match outputs[..] {
            [] => vec![Instruction::effect(Op::Return, [])],
            _ => vec![
                Instruction::value(
                    Op::CompositeConstruct,
                    *result,
                    returned,
                    members.iter().map(|&(id, _)| id),
                ),
                Instruction::effect(Op::ReturnValue, [returned]),
            ],
        };
        let ending = module.edit_block(region.exit, |body| {
            body.splice(ending.index.., leave).collect::<Vec<_>>()
        });
        let ending = ending.unwrap_or_default();
        for next in ending.iter().flat_map(Instruction::targets) {
            module.redirect_phis(next, region.exit, region.entry);
        }

        let mut caller = vec![
            Instruction::value(Op::FunctionCall, *result, call, [callee])
                .with_ids(inputs.iter().map(|&(id, _)| id)),
        ];
        caller.extend(outputs.iter().map(|&(id, ty)| {
            match members.iter().position(|&(member, _)| member == id) {
                Some(index) => Instruction::value(Op::CompositeExtract, ty, id, [call])
                    .with_literals([index as u32]),
                None => Instruction::value(Op::Undef, ty, id, []),
            }
        }));
        caller.extend(ending);

        let entry_body = module.edit_block(region.entry, |body| std::mem::replace(body, caller));
        let mut blocks = vec![Block::new(callee_entry, entry_body.unwrap_or_default())];
        blocks.extend(
            region
                .blocks
                .iter()
                .filter(|&&it| it != region.entry)
                .filter_map(|&it| module.take_block(it)),
        );
        for inst in blocks.iter_mut().flat_map(|block| &mut block.body) {
            inst.id = results.rename(inst.id);
            inst.map_ids(|id| {
                if id == region.entry {
                    callee_entry
                } else {
                    parameters.rename(results.rename(id))
                }
            });
        }
        let parameter = |&(id, ty): &(Id, Id)| {
            Instruction::value(Op::FunctionParameter, ty, parameters.rename(id), [])
        };
        let header = Function::header(*result, callee, signature);
        module.add_function(Function::new(
            header,
            inputs.iter().map(parameter).collect(),
            blocks,
        ));

        for &(input, _) in inputs {
            if cx.facts.is_pointee_irrelevant(input) {
                cx.add_irrelevant_pointee(parameters.rename(input));
            }
        }
        if cx.facts.is_livesafe(region.function) {
            cx.add_livesafe(callee);
        }
        if cx.facts.is_dead(region.entry) {
            cx.add_dead_block(callee_entry);
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.entry_block, self.exit_block, self.new_function_id])
    }

    fn describe(&self) -> String {
        let [entry, exit, function] =
            [self.entry_block, self.exit_block, self.new_function_id].map(Id);
        format!("move the blocks from {entry} to {exit} into a new function {function}")
    }
}

/// The values that flow into the region and out of it. The exit's terminator counts as outside,
/// except that a parameter that it uses is still passed in.
fn crossing_values(
    module: &Module,
    function: &Function,
    region: &Region,
    terminator: Site,
) -> [Vec<(Id, Id)>; 2] {
    let mut crossing = FxHashSet::default();
    for (site, inst) in function.sites() {
        let in_region = region.contains(site.block);
        crossing.extend(inst.ids().filter(|&id| match module.site(id) {
            Some(def) => region.contains(def.block) != (in_region && site != terminator),
            None => in_region && module.op(id) == Some(Op::FunctionParameter),
        }));
    }
    let crossing = function
        .instructions()
        .filter(|inst| crossing.contains(&inst.id))
        .map(|inst| (inst.id, inst.ty));
    let is_inside = |id| {
        module
            .site(id)
            .is_some_and(|def| region.contains(def.block))
    };
    let (outputs, inputs) = crossing.partition(|&(id, _)| is_inside(id));
    [inputs, outputs]
}

/// Those of the message's fresh ids that this region has a use for.
fn defined_ids(
    message: &proto::TransformationOutlineFunction,
    plan: &Plan,
    module: &Module,
) -> impl Iterator<Item = Id> {
    let mut needed = vec![
        message.new_function_id,
        message.new_function_region_entry_block,
        message.new_caller_result_id,
        plan.result.0,
    ];
    needed.extend((!plan.outputs.is_empty()).then_some(message.new_callee_result_id));
    needed.extend(
        module
            .find_signature(&plan.signature())
            .is_none()
            .then_some(message.new_function_type_id),
    );
    for (map, values) in [
        (&message.input_id_to_fresh_id, &plan.inputs),
        (&message.output_id_to_fresh_id, &plan.outputs),
    ] {
        needed.extend(
            IdMap::new(map)
                .only(values.iter().map(|&(id, _)| id))
                .values()
                .map(|id| id.0),
        );
    }
    needed.into_iter().map(Id)
}

/// Declares the returned struct, if any, and finds or declares the function's type.
fn declare_signature(module: &mut Module, plan: &Plan, members: &[(Id, Id)], fresh: Id) -> Id {
    if !plan.outputs.is_empty() {
        module.add_global(Instruction::declaration(
            Op::TypeStruct,
            plan.result,
            members.iter().map(|&(_, ty)| ty),
        ));
    }
    let types = plan.signature();
    module.find_signature(&types).unwrap_or_else(|| {
        module.add_global(Instruction::declaration(Op::TypeFunction, fresh, types));
        fresh
    })
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationOutlineFunction as Outline;
    use crate::transform::testing::*;

    fn outline(entry: &str, exit: &str) -> Outline {
        Outline {
            entry_block: id(entry),
            exit_block: id(exit),
            new_function_struct_return_type_id: id("results"),
            new_function_type_id: id("signature"),
            new_function_id: id("callee"),
            new_function_region_entry_block: id("callee_entry"),
            new_caller_result_id: id("call"),
            new_callee_result_id: id("returned"),
            input_id_to_fresh_id: pairs("variable:parameter"),
            output_id_to_fresh_id: vec![],
        }
    }

    #[test]
    fn passes_values_in_and_out_and_keeps_the_facts() {
        let case = Case::new(
            "
            + %results = OpTypeStruct %int
            + %signature = OpTypeFunction %results %Function_int
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
              OpBranch %first
              %first = OpLabel
            - %x = OpLoad %int %variable
            - OpBranch %last
            - %last = OpLabel
            - %y = OpPhi %int %x %first
            + %call = OpFunctionCall %results %callee %variable
            + %y = OpCompositeExtract %int %call 0
              OpBranch %after
              %after = OpLabel
            - %z = OpPhi %int %y %last
            + %z = OpPhi %int %y %first
              OpReturn
            + %callee = OpFunction %results None %signature
            + %parameter = OpFunctionParameter %Function_int
            + %callee_entry = OpLabel
            + %x = OpLoad %int %parameter
            + OpBranch %last
            + %last = OpLabel
            + %9000 = OpPhi %int %x %callee_entry
            + %returned = OpCompositeConstruct %results %9000
            + OpReturnValue %returned
            + OpFunctionEnd
            ",
        );
        let after = case
            .dead("first")
            .irrelevant_pointee("variable")
            .applies(outline("first", "last"));
        assert!(after.facts.is_dead(named("callee_entry")));
        assert!(after.facts.is_pointee_irrelevant(named("parameter")));
    }

    #[test]
    fn refuses_unsuitable_ends_and_crossing_pointers() {
        let case = Case::new(
            "
              %entry = OpLabel
              %variable = OpVariable %Function_vec2 Function
              OpBranch %if
              %if = OpLabel
              %pointer = OpAccessChain %Function_float %variable %int_0
              OpSelectionMerge %end None
              OpBranchConditional %true %then %end
              %then = OpLabel
              OpStore %pointer %float_1
              OpBranch %end
              %end = OpLabel
              OpReturn
            ",
        );
        case.refuses(outline("entry", "if"), "starts with an OpVariable");
        case.refuses(outline("if", "end"), "%end is a merge block");
        case.refuses(outline("if", "then"), "%then does not post-dominate");
        case.refuses(
            outline("if", "if"),
            "%pointer is a pointer, which cannot be returned",
        );
        case.refuses(outline("then", "then"), "%pointer is a computed pointer");
    }
}
