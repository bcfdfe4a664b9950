//! Replaces a call that ends its block by a copy of the callee's body.

use crate::transform::prelude::*;

impl Transform for proto::TransformationInlineFunction {
    type Plan = Inlining;
    const DRAWS_OVERFLOW_IDS: bool = true;

    fn fresh_ids(&self) -> Vec<u32> {
        seconds(&self.result_id_map).collect()
    }

    fn check(&self, cx: &Context) -> Checked<Inlining> {
        let inlining = Inlining::plan(&cx.module, cx.def(self.function_call_id)?.id)?;
        let copies = IdMap::new(&self.result_id_map);
        let mut fresh = FreshIds::new(cx);
        copies
            .values()
            .try_for_each(|copy| fresh.claim_spare(copy))?;
        for id in inlining.copied_ids() {
            require!(
                copies.get(id) != Some(Id::NONE),
                id,
                "is given zero for its copy"
            );
        }
        for parameter in &inlining.callee.params {
            require!(
                copies.get(parameter.id).is_none(),
                parameter.id,
                "is a parameter, and gets no copy"
            );
        }
        Ok(inlining)
    }

    fn complete(&mut self, inlining: &Inlining, pool: &mut OverflowPool) {
        let given = IdMap::new(&self.result_id_map);
        pool.fill(
            &mut self.result_id_map,
            inlining.copied_ids().filter(|&id| given.get(id).is_none()),
        );
    }

    fn apply(&self, inlining: Inlining, cx: &mut Context) {
        inlining.apply(&mut cx.module, &IdMap::new(&self.result_id_map));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.function_call_id])
    }

    fn describe(&self) -> String {
        format!("inline the call {}", Id(self.function_call_id))
    }
}

/// A call that can be inlined.
pub struct Inlining {
    call: Site,
    callee: Function,
    caller_entry: Id,
    successor: Id,
}

impl Inlining {
    /// Requires that only an `OpBranch` follows the call in its block, and that the callee has no
    /// early exit.
    pub fn plan(module: &Module, call: Id) -> Checked<Inlining> {
        let site = module
            .site(call)
            .filter(|&site| module[site].op == Op::FunctionCall);
        let (site, block) = site
            .zip(module.block_of(call))
            .or_blame(call, "is not a call")?;
        require!(
            site.plus(1) == block.terminator_site(),
            call,
            "is not the last thing that its block does"
        );
        let successor = block.sole_successor()?;
        require!(
            module.in_same_function(successor, call),
            successor,
            "is not in the caller"
        );

        let inst = &module[site];
        let callee = module
            .function(inst.id_at(0))
            .or_blame(inst.id_at(0), "is not a function")?;
        let entry = callee.entry().or_blame(callee.id(), "has no body")?.id();
        require!(
            inst.operands.len() == 1 + callee.params.len(),
            call,
            "has the wrong number of arguments"
        );
        for block in callee.blocks() {
            let exit = block.terminator().op;
            require!(
                !matches!(exit, Op::Kill | Op::Unreachable),
                block.id(),
                "ends without returning"
            );
            let is_early = exit.is_return() && !callee.cfg().post_dominates(block.id(), entry);
            require!(!is_early, block.id(), "returns early");
        }
        let is_void = module.ty(inst.ty) == Some(Type::Void);
        require!(
            !is_void || !module.is_mentioned(call),
            call,
            "is void, and yet is used"
        );
        let caller_entry = module
            .function_of(call)
            .and_then(Function::entry)
            .map(Block::id);
        let caller_entry = caller_entry
            .filter(|&it| it != entry)
            .or_blame(call, "is recursive")?;
        Ok(Inlining {
            call: site,
            callee: callee.clone(),
            caller_entry,
            successor,
        })
    }

    /// The callee's labels and results, in order. Its entry block joins the block of the call.
    pub fn copied_ids(&self) -> impl Iterator<Item = Id> {
        let code = self
            .callee
            .blocks()
            .flat_map(|block| [&block.label].into_iter().chain(&block.body));
        code.skip(1).map(|inst| inst.id).filter(|id| id.is_some())
    }

    /// `copies` must give a fresh id for each of [`Inlining::copied_ids`].
    pub fn apply(self, module: &mut Module, copies: &IdMap) {
        let Inlining {
            call: site,
            ref callee,
            caller_entry,
            successor,
        } = self;
        let call = module[site].clone();
        let arguments = callee
            .params
            .iter()
            .map(|parameter| parameter.id)
            .zip(call.ids().skip(1));
        let entry = callee.entry().map(|entry| (entry.id(), site.block));
        let copied = self.copied_ids().map(|id| (id, copies.rename(id)));
        let renamed: IdMap = copied.chain(arguments).chain(entry).collect();

        let mut returning = site.block;
        let mut copy_block = |block: &Block| {
            let mut copy = block.clone();
            for inst in [&mut copy.label].into_iter().chain(&mut copy.body) {
                inst.id = renamed.rename(inst.id);
                inst.map_ids(|id| renamed.rename(id));
            }
            if let Some(exit) = copy.body.pop_if(|inst| inst.op.is_return()) {
                let result = exit.ids().next();
                copy.body.extend(
                    result.map(|it| Instruction::value(Op::CopyObject, call.ty, call.id, [it])),
                );
                copy.body.push(Instruction {
                    lines: exit.lines,
                    ..Instruction::branch(successor)
                });
                returning = copy.id();
            }
            copy
        };
        let mut blocks = callee
            .blocks()
            .map(&mut copy_block)
            .collect::<Vec<_>>()
            .into_iter();
        let (variables, code): (Vec<_>, Vec<_>) = blocks
            .next()
            .into_iter()
            .flat_map(|entry| entry.body)
            .partition(|inst| inst.op == Op::Variable);

        module.strip(call.id);
        module.edit_block(site.block, |body| {
            body.truncate(site.index);
            body.extend(code);
        });
        module.redirect_phis(successor, site.block, returning);
        module.insert_blocks_before(successor, blocks);
        module.insert(
            Site {
                block: caller_entry,
                index: 0,
            },
            variables.into_iter().rev(),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationInlineFunction as Inline;
    use crate::transform::testing::*;

    fn inline(call: &str, copies: &str) -> Inline {
        Inline {
            function_call_id: id(call),
            result_id_map: pairs(copies),
        }
    }

    #[test]
    fn copies_the_body_and_hoists_its_variables() {
        let case = Case::new(
            "
            - OpName %call \"call\"
              %signature = OpTypeFunction %int %int
              %entry = OpLabel
            + %9000 = OpVariable %Function_int Function
            + %a2 = OpVariable %Function_int Function
              %early = OpFunctionCall %int %f %int_1
              OpBranch %caller
              %caller = OpLabel
            - %call = OpFunctionCall %int %f %early
            + OpStore %a2 %early
            + OpBranch %9001
            + %9001 = OpLabel
            + %x2 = OpPhi %int %early %caller
            + %call = OpCopyObject %int %x2
              OpBranch %after
              %after = OpLabel
            - %y = OpPhi %int %call %caller
            + %y = OpPhi %int %call %9001
              %buried = OpFunctionCall %int %f %y
              OpNop
              OpReturn

              %f = OpFunction %int None %signature
              %parameter = OpFunctionParameter %int
              %first = OpLabel
              %a = OpVariable %Function_int Function
              %b = OpVariable %Function_int Function
              OpStore %a %parameter
              OpBranch %second
              %second = OpLabel
              %x = OpPhi %int %parameter %first
              OpReturnValue %x
              OpFunctionEnd
            ",
        );
        case.applies(inline("call", "a:a2 x:x2"));
        case.refuses(inline("call", "a:a2 x:a2"), "%a2 is named for two");
        case.refuses(inline("call", "parameter:p2"), "%parameter is a parameter");
        case.refuses(inline("buried", ""), "is not the last thing");
        case.refuses(inline("y", ""), "%y is not a call");
    }

    #[test]
    fn refuses_an_early_exit_or_a_named_void_result() {
        let case = |name: &str, exit: &str| {
            Case::new(&format!(
                "
                  OpName %{name} \"name\"
                  %entry = OpLabel
                  %call = OpFunctionCall %void %f
                  OpBranch %after
                  %after = OpLabel
                  OpReturn

                  %f = OpFunction %void None %void_fn
                  %if = OpLabel
                  OpSelectionMerge %end None
                  OpBranchConditional %true %then %end
                  %then = OpLabel
                  {exit}
                  %end = OpLabel
                  OpReturn
                  OpFunctionEnd
                "
            ))
        };
        case("f", "OpReturn").refuses(inline("call", ""), "%then returns early");
        case("f", "OpKill").refuses(inline("call", ""), "%then ends without returning");
        case("call", "OpBranch %end").refuses(inline("call", ""), "%call is void, and yet is used");
    }
}
