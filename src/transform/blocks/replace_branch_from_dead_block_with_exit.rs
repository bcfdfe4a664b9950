//! Ends a dead block by leaving the function or the invocation, instead of branching on.

use super::edges::check_dominance;
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceBranchFromDeadBlockWithExit {
    /// The result, since checking dominance takes a module without the edge.
    type Plan = Module;

    fn check(&self, cx: &Context) -> Checked<Module> {
        // Any result in the block may stand for it.
        let named = cx.def(self.block_id)?.id;
        let block = cx
            .module
            .block_of(named)
            .or_blame(named, "is not a block")?;
        let (dead, successor) = (block.id(), block.sole_successor()?);
        require!(cx.facts.is_dead(dead), dead, "is not known to be dead");
        let returned = check_exit(self, cx, block.terminator_site())?;
        let cfg = cx.cfg(dead)?;
        require!(
            cfg.predecessors(successor).len() > 1,
            successor,
            "has no other predecessor"
        );
        require!(
            !cfg.is_in_continue_construct(dead),
            dead,
            "is in a continue construct"
        );

        let mut module = cx.module.clone();
        module.recast(block.terminator_site(), Op(self.opcode), returned);
        check_dominance(&module, dead)?;
        module.edit_phis(successor, |phi| {
            let others = phi.phi_inputs().filter(|&(_, from)| from != dead);
            phi.operands = Instruction::phi(phi.ty, phi.id, others).operands;
        });
        Ok(module)
    }

    fn apply(&self, result: Module, cx: &mut Context) {
        cx.module = result;
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.block_id, self.return_value_id])
    }

    fn describe(&self) -> String {
        let (block, op) = (Id(self.block_id), Op(self.opcode));
        match op {
            Op::ReturnValue => {
                format!(
                    "end the dead block {block} by returning {}",
                    Id(self.return_value_id)
                )
            }
            _ => format!("end the dead block {block} with {op}"),
        }
    }
}

/// Requires that the exit may stand at `site`, and gives the value that it returns.
fn check_exit(
    message: &proto::TransformationReplaceBranchFromDeadBlockWithExit,
    cx: &Context,
    site: Site,
) -> Checked<Option<Id>> {
    let (module, function) = (&cx.module, &cx.function_of(site.block)?.def);
    match Op(message.opcode) {
        Op::Unreachable => {}
        op @ (Op::Kill | Op::TerminateInvocation) => {
            let mut models = module
                .section(Section::EntryPoints)
                .iter()
                .map(|entry| entry.word(0));
            let is_fragment = |model| model == spirv::ExecutionModel::Fragment as u32;
            require!(
                models.all(is_fragment),
                "only a fragment shader may end its invocation"
            );
            let is_known =
                module.version() >= (1, 6) || module.has_extension("SPV_KHR_terminate_invocation");
            require!(
                op == Op::Kill || is_known,
                "OpTerminateInvocation needs SPIR-V 1.6 or its extension"
            );
        }
        Op::Return => {
            require!(
                module.ty(function.ty) == Some(Type::Void),
                function.id,
                "must return a value"
            );
        }
        Op::ReturnValue => {
            let (value, _) = cx.available(message.return_value_id, site)?;
            require!(
                value.ty == function.ty,
                value.id,
                "does not have the function's return type"
            );
            return Ok(Some(value.id));
        }
        _ => return Err(Refusal::new("that opcode is not an exit")),
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceBranchFromDeadBlockWithExit as Exit;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn exit(block: &str, op: Op, value: &str) -> Exit {
        Exit {
            block_id: id(block),
            opcode: op.0,
            return_value_id: id(value),
        }
    }

    #[test]
    fn the_successor_loses_its_phi_input() {
        let case = Case::new(
            "
              %int_fn = OpTypeFunction %int
              %f = OpFunction %int None %int_fn
              %entry = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %end %first
              %first = OpLabel
              OpBranch %dead
              %dead = OpLabel
            - OpBranch %end
            + OpReturnValue %int_2
              %end = OpLabel
            - %x = OpPhi %int %int_1 %dead %int_0 %entry
            + %x = OpPhi %int %int_0 %entry
              OpReturnValue %x
              OpFunctionEnd
            ",
        );
        case.refuses(
            exit("dead", Op::Kill, "none"),
            "%dead is not known to be dead",
        );
        let case = case.dead("first").dead("dead");
        case.applies(exit("dead", Op::ReturnValue, "int_2"));
        case.refuses(
            exit("first", Op::Kill, "none"),
            "%dead has no other predecessor",
        );
        case.refuses(exit("dead", Op::Return, "none"), "%f must return a value");
        case.refuses(
            exit("dead", Op::ReturnValue, "true"),
            "the function's return type",
        );
        case.refuses(exit("dead", Op::ReturnValue, "x"), "%x is not available");
        case.refuses(
            exit("dead", Op::TerminateInvocation, "none"),
            "needs SPIR-V 1.6",
        );
        case.refuses(exit("dead", Op::Nop, "none"), "not an exit");
    }

    #[test]
    fn the_layout_must_suit_the_new_dominators() {
        let case = Case::new(
            "
              OpEntryPoint Vertex %main \"main\"
              %entry = OpLabel
              OpSelectionMerge %end None
              OpBranchConditional %true %live %dead
              %dead = OpLabel
              OpBranch %end
              %end = OpLabel
              OpReturn
              %live = OpLabel
              OpBranch %end
            ",
        );
        let case = case.dead("dead");
        case.refuses(
            exit("dead", Op::Unreachable, "none"),
            "%end would come before a block that dominates",
        );
        case.refuses(exit("dead", Op::Kill, "none"), "only a fragment shader");
    }
}
