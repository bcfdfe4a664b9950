//! Makes a donated function safe to call from live code: it returns, and stays within its memory.

use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::proto::TransformationAddFunction as Donation;
use crate::transform::prelude::*;

/// Edits the copy of `original` in `module`, which has been verified, and says whether it changed.
/// The result needs verifying again: a new way out of a loop can bypass a definition.
pub fn make_livesafe(
    message: &Donation,
    original: &Function,
    facts: &Facts,
    module: &mut Module,
) -> Checked<bool> {
    let mut clamps = FxHashMap::default();
    for info in message.access_chain_clamping_info.iter().rev() {
        clamps.insert(Id(info.access_chain_id), &info.compare_and_select_ids[..]);
    }
    let mut changed = false;
    // From the end, so that an insertion moves only what has been dealt with.
    for (site, inst) in original.blocks().flat_map(|block| block.sites().rev()) {
        match inst.op {
            Op::FunctionCall => {
                require!(
                    facts.is_livesafe(inst.id_at(0)),
                    inst.id_at(0),
                    "is called but is not livesafe"
                );
            }
            Op::Kill | Op::Unreachable => {
                let returns_value = module.ty(original.def.ty) != Some(Type::Void);
                let value = returns_value.then_some(Id(message.kill_unreachable_return_value_id));
                module.edit(site, |terminator| terminator.become_return(value));
                changed = true;
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                let fresh = clamps
                    .get(&inst.id)
                    .filter(|fresh| fresh.len() + 1 == inst.operands.len());
                changed |= clamp(
                    module,
                    site,
                    inst,
                    fresh.or_blame(inst.id, "has no ids to clamp its indices")?,
                )?;
            }
            _ => {}
        }
    }
    if original.blocks().any(Block::is_loop_header) {
        let limiter = Limiter::declare(message, original.id(), module)?;
        for header in original.blocks().filter(|block| block.is_loop_header()) {
            limiter.limit(message, original, header, module)?;
        }
        changed = true;
    }
    Ok(changed)
}

/// Replaces each index that is not a constant in bounds by the smaller of it and the last valid one.
fn clamp(
    module: &mut Module,
    mut site: Site,
    chain: &Instruction,
    fresh: &[proto::UInt32Pair],
) -> Checked<bool> {
    let start = site;
    let mut ty = module
        .type_id_of(chain.id_at(0))
        .and_then(|pointer| module.pointee(pointer));
    for (operand, fresh) in (1..).zip(fresh) {
        let (index, composite) = (
            chain.id_at(operand),
            ty.or_blame(chain.id, "indexes an unknown type")?,
        );
        let known = module.constant_bits(index).map(|bits| bits as u32);
        ty = module
            .ty(composite)
            .and_then(Type::element)
            .or_else(|| module.part_type(composite, known?));
        // spirv-fuzz takes an unknown length for zero, and so clamps to the largest integer.
        let count = module.part_count(composite).unwrap_or(0);
        if known.is_some_and(|index| index < count) {
            continue;
        }
        let int = module.type_id_of(index).unwrap_or_default();
        let last = module.first_constant(int, &[count.wrapping_sub(1)]);
        let last = last.or_blame(
            index,
            "cannot be clamped without a constant for the last index",
        )?;
        let (in_bounds, clamped) = (Id(fresh.first), Id(fresh.second));
        let guard = [
            Instruction::value(
                Op::ULessThanEqual,
                bool_type(module)?,
                in_bounds,
                [index, last],
            ),
            Instruction::value(Op::Select, int, clamped, [in_bounds, index, last]),
        ];
        site = module.insert(site, guard);
        module.edit(site, |chain| chain.set_id(operand, clamped));
    }
    Ok(site != start)
}

fn bool_type(module: &Module) -> Checked<Id> {
    module
        .find_type(Type::Bool)
        .or_refuse("the module has no boolean type")
}

/// One counter of iterations, shared by all the function's loops.
struct Limiter {
    counter: Id,
    limit: Id,
    one: Id,
    uint: Id,
    boolean: Id,
}

impl Limiter {
    fn declare(message: &Donation, function: Id, module: &mut Module) -> Checked<Limiter> {
        let (counter, limit) = (
            Id(message.loop_limiter_variable_id),
            Id(message.loop_limit_constant_id),
        );
        let is_int32 = matches!(module.type_of(limit), Some(Type::Int { width: 32, .. }));
        require!(
            is_int32 && module.op(limit) == Some(Op::Constant),
            limit,
            "is not a 32-bit integer constant"
        );
        let uint = module.find_type(Type::Int {
            width: 32,
            signed: false,
        });
        let uint = uint.or_refuse("the module has no unsigned 32-bit type to count iterations")?;
        let (zero, one) = (module
            .first_constant(uint, &[0])
            .zip(module.first_constant(uint, &[1])))
        .or_refuse("the module lacks an unsigned 0 or 1 to count iterations")?;
        // Of duplicate pointer types, spirv-fuzz takes the last.
        let wanted = Some(Type::Pointer {
            class: StorageClass::Function,
            pointee: uint,
        });
        let mut pointers = module
            .globals()
            .iter()
            .filter(|it| it.op == Op::TypePointer)
            .map(|it| it.id);
        let pointer = pointers.rfind(|&it| module.ty(it) == wanted && !module.is_decorated(it));
        let pointer =
            pointer.or_refuse("the module has no pointer type for a counter of iterations")?;
        module.add_local_variable(function, pointer, counter, Some(zero));
        Ok(Limiter {
            counter,
            limit,
            one,
            uint,
            boolean: bool_type(module)?,
        })
    }

    /// Counts at the loop's back edge, and goes to the merge block instead once the limit is reached.
    fn limit(
        &self,
        message: &Donation,
        original: &Function,
        header: &Block,
        module: &mut Module,
    ) -> Checked<()> {
        let (cfg, merge, header) = (
            original.cfg(),
            header.merge_block().unwrap_or_default(),
            header.id(),
        );
        // A loop whose back edge cannot be reached does not repeat.
        let Some(latch) = cfg
            .predecessors(header)
            .find(|&it| cfg.dominates(header, it))
        else {
            return Ok(());
        };
        require!(
            cfg.dominates(header, merge),
            header,
            "heads a loop that never reaches its merge block"
        );
        let info = message
            .loop_limiter_info
            .iter()
            .find(|info| info.loop_header_id == header.0);
        let info = info.or_blame(header, "heads a loop that has no ids for its limiter")?;
        let [count, next, compared, combined] = [
            info.load_id,
            info.increment_id,
            info.compare_id,
            info.logical_op_id,
        ]
        .map(Id);

        let block = module.block(latch).or_blame(latch, "is not a block")?;
        let (ending, branch) = (block.ending(), block.terminator().clone());
        require!(
            branch.op != Op::Switch && !block.is_selection_header(),
            latch,
            "ends a loop with a selection"
        );
        let is_conditional = branch.op == Op::BranchConditional;
        let (comparison, combination) = match is_conditional && branch.id_at(1) != merge {
            true => (Op::ULessThan, Op::LogicalAnd),
            false => (Op::UGreaterThanEqual, Op::LogicalOr),
        };
        let mut guard = vec![
            Instruction::value(Op::Load, self.uint, count, [self.counter]),
            Instruction::value(Op::IAdd, self.uint, next, [count, self.one]),
            Instruction::effect(Op::Store, [self.counter, next]),
            Instruction::value(comparison, self.boolean, compared, [count, self.limit]),
        ];
        let mut limited = branch.clone();
        if is_conditional {
            guard.push(Instruction::value(
                combination,
                self.boolean,
                combined,
                [branch.id_at(0), compared],
            ));
            limited.set_id(0, combined);
        } else {
            let exit = Instruction::effect(Op::BranchConditional, [compared, merge, header]);
            limited = Instruction {
                lines: branch.lines,
                ..exit
            };
            // Verifying the function finds any value that is missing or unsuitable.
            module.edit_block(merge, |body| {
                let phis = body.iter_mut().take_while(|inst| inst.op == Op::Phi);
                phis.zip(ids(&info.phi_id))
                    .for_each(|(phi, value)| phi.push_ids([value, latch]));
            });
        }
        module.insert(ending, guard);
        module.set_terminator(latch, limited);
        module.reserve(combined);
        Ok(())
    }
}
