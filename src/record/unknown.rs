//! Leaving alone the instructions that are newer than our grammar.
//!
//! Such an instruction is only a list of words, so neither a transformation nor the verifier sees what
//! it defines or uses. Here any of its words counts as a use, and either of its first two as its result.

use crate::spirv::{Function, Id, Instruction, Module, Op, Site};

pub fn is_unknown(inst: &Instruction) -> bool {
    inst.op.known().is_none()
}

/// The ids that an instruction uses, or for an unknown one, may use.
pub fn possible_ids(inst: &Instruction) -> impl Iterator<Item = Id> {
    let operands = inst.operands.iter();
    operands.filter_map(|it| it.id().or(is_unknown(inst).then(|| Id(it.word()))))
}

fn unknown_in(function: &Function) -> Vec<(Site, &Instruction)> {
    Vec::from_iter(function.sites().filter(|(_, inst)| is_unknown(inst)))
}

/// Whether a step that changed `function` has neither copied nor moved an unknown instruction, nor
/// come between one and its operands or the uses of its result.
pub fn are_left_alone(before: &Module, after: &Module, function: &Function) -> bool {
    let old = before.function(function.id()).map_or(vec![], unknown_in);
    let new = unknown_in(function);
    let keeps_operands = |(&(was_at, was), &(site, inst)): (&(Site, &_), &(Site, &Instruction))| {
        let mut operands = possible_ids(was).filter(|&id| before.is_available_before(id, was_at));
        was == inst
            && operands
                .all(|id| after.op(id) == before.op(id) && after.is_available_before(id, site))
    };
    let follows_definition = |site: Site, user: &Instruction, operand: usize| {
        let id = user.id_at(operand);
        if !id.is_some() || after.def(id).is_some() {
            return true;
        }
        let from = after
            .block(user.id_at(operand + 1))
            .filter(|_| user.op == Op::Phi);
        let site = from.map_or(site, |from| from.terminator_site());
        let may_define = |inst: &Instruction| inst.words().take(2).any(|word| word == id.0);
        // The first to name it is its definition. With none, that is a global.
        let definition = new.iter().find(|(_, inst)| may_define(inst));
        definition.is_none_or(|&(at, _)| after.site_dominates(at, site))
    };
    // One unknown instruction may use the result of another, so their order must stay too.
    let keeps_order = |at: usize| {
        let was_ordered = |earlier: &usize| before.site_dominates(old[*earlier].0, old[at].0);
        let nearest = (0..at).rfind(was_ordered);
        nearest.is_none_or(|earlier| after.site_dominates(new[earlier].0, new[at].0))
    };
    old.len() == new.len()
        && old.iter().zip(&new).all(keeps_operands)
        && (0..new.len()).all(keeps_order)
        && function.sites().all(|(site, inst)| {
            (0..inst.operands.len()).all(|operand| follows_definition(site, inst, operand))
        })
}
