//! Changing where a block branches to, without upsetting dominance.

use crate::transform::prelude::*;

impl Block {
    /// The target of the block's `OpBranch`.
    pub fn sole_successor(&self) -> Checked<Id> {
        require!(
            self.terminator().op == Op::Branch,
            self.id(),
            "does not end in an OpBranch"
        );
        Ok(self.terminator().id_at(0))
    }
}

/// The operands of an `OpBranchConditional` on the constant `value` that always goes to `taken`.
pub fn foregone_choice(cx: &Context, value: bool, taken: Id, never: Id) -> Checked<[Id; 3]> {
    let condition = cx
        .bool_constant(value)
        .or_refuse("the boolean constant is not declared")?;
    Ok(if value {
        [condition, taken, never]
    } else {
        [condition, never, taken]
    })
}

/// The module with an edge from `from` to `to` that is never taken, and that brings `phi_values`
/// to the `OpPhi`s of `to`. Spare values are ignored, unless the edge exists already.
pub fn with_dead_edge(
    cx: &Context,
    from: &Block,
    to: &Block,
    condition: bool,
    phi_values: &[u32],
) -> Checked<Module> {
    let successor = from.sole_successor()?;
    let choice = foregone_choice(cx, condition, successor, to.id())?;
    let is_new = successor != to.id();
    require!(
        is_new || phi_values.is_empty(),
        to.id(),
        "is the successor already, so it takes no new values"
    );
    let phis = if is_new { to.phis() } else { &[] };
    require!(
        phi_values.len() >= phis.len(),
        to.id(),
        "has an OpPhi that is given no value"
    );
    for (phi, value) in phis.iter().zip(ids(phi_values)) {
        require!(
            cx.def(value)?.ty == phi.ty,
            value,
            "has the wrong type for its OpPhi"
        );
        let is_available = match cx.module.site(value) {
            Some(def) => cx.module.site_dominates(def, from.terminator_site()),
            None => cx.module.is_available_before(value, from.terminator_site()),
        };
        require!(is_available, value, "is not available on the new edge");
    }

    let mut module = cx.module.clone();
    module.set_terminator(
        from.id(),
        Instruction::effect(Op::BranchConditional, choice),
    );
    check_dominance(&module, from.id())?;
    for (index, value) in ids(phi_values).enumerate().take(phis.len()) {
        module.edit(to.site(index), |phi| phi.push_ids([value, from.id()]));
    }
    Ok(module)
}

/// Requires of the reachable blocks in the function around `changed` that none comes before a
/// predecessor that dominates it, and that definitions dominate their uses.
pub fn check_dominance(module: &Module, changed: Id) -> Checked<()> {
    let function = module
        .function_of(changed)
        .or_blame(changed, "is not a block")?;
    let cfg = function.cfg();
    let reaches = |value, user| {
        module
            .site(value)
            .is_none_or(|def| cfg.dominates(def.block, user))
    };
    for (position, block) in function
        .blocks()
        .enumerate()
        .filter(|(_, it)| cfg.is_reachable(it.id()))
    {
        for next in block.successors() {
            let is_earlier = module
                .block_position(next)
                .is_some_and(|(_, at)| at < position);
            let is_misplaced = is_earlier && cfg.dominates(block.id(), next);
            require!(
                !is_misplaced,
                next,
                "would come before a block that dominates it"
            );
        }
        for inst in &block.body {
            let stranded = match inst.op {
                Op::Phi => inst
                    .phi_inputs()
                    .find(|&(value, from)| !reaches(value, from))
                    .map(|it| it.0),
                _ => inst.ids().find(|&value| !reaches(value, block.id())),
            };
            if let Some(value) = stranded {
                return Err(Refusal::about(value, "would not dominate all its uses"));
            }
        }
    }
    Ok(())
}
