//! Replaces a value, wherever it is an operand, so that it and what only it needs can go.

use rustc_hash::FxHashMap;

use crate::reduce::draft::is_storage_only;
use crate::reduce::liveness::has_effect;
use crate::reduce::prelude::*;

/// The results in blocks that would go if nothing used them.
fn computed<'m>(survey: &Survey<'m>) -> impl Iterator<Item = (Site, &'m Instruction)> {
    survey
        .sites()
        .filter(|(_, inst)| !has_effect(survey.module, inst) && is_replaceable(survey, inst))
}

fn is_replaceable(survey: &Survey, value: &Instruction) -> bool {
    let users = survey.users(value.id);
    !users.is_empty()
        && !survey.unused.contains(&value.id)
        && users.iter().all(|user| user.op.known().is_some())
}

/// The constants and undefined values whose users would take any value. Scopes, image offsets and
/// the lengths of arrays must stay what they are.
fn constants<'m>(survey: &Survey<'m>) -> impl Iterator<Item = &'m Instruction> {
    let takes_any = |user: &&Instruction| {
        user.op.is_pure()
            || user.op.is_terminator()
            || matches!(user.op, Op::Store | Op::FunctionCall | Op::ExtInst)
                && survey.module.site(user.id).is_some() == user.id.is_some()
            || matches!(user.op, Op::Variable | Op::ConstantComposite)
    };
    let globals = survey
        .module
        .globals()
        .iter()
        .filter(|_| survey.scope.is_module());
    globals.filter(move |inst| {
        (inst.op.is_constant() || inst.op == Op::Undef)
            && is_replaceable(survey, inst)
            && !survey.frozen.contains(&inst.id)
            && survey.users(inst.id).iter().all(takes_any)
    })
}

fn is_plain(module: &Module, value: &Instruction) -> bool {
    module.ty(value.ty).is_some_and(|ty| !ty.is_pointer()) && !is_storage_only(module, value.ty)
}

pub fn to_undef(survey: &Survey) -> Vec<Cut> {
    let values = constants(survey).chain(computed(survey).map(|(_, inst)| inst));
    let wanted = values.filter(|inst| {
        survey.scope.allows_undef() && inst.op != Op::Undef && is_plain(survey.module, inst)
    });
    let replacement = |inst: &Instruction| {
        let (id, ty) = (inst.id, inst.ty);
        Cut::new(id, move |draft| {
            match (draft.undef(ty), draft.module.site(id)) {
                (Some(undef), _) => draft.replace(id, undef),
                (None, Some(site)) => draft.module.edit(site, |inst| {
                    *inst = Instruction::value(Op::Undef, ty, id, [])
                }),
                (None, None) => {}
            }
        })
    };
    wanted.map(replacement).collect()
}

pub fn to_constant(survey: &Survey) -> Vec<Cut> {
    let composites = constants(survey).filter(|inst| inst.ids().next().is_some());
    let nullified = composites
        .filter(|inst| survey.module.can_be_constant(inst.ty))
        .map(|inst| {
            let null = Instruction::value(Op::ConstantNull, inst.ty, inst.id, []);
            Cut::new(inst.id, move |draft| draft.redefine_global(&null))
        });
    let replaced = computed(survey)
        .filter(|(_, inst)| survey.module.can_be_constant(inst.ty))
        .map(|(_, inst)| {
            let (id, ty) = (inst.id, inst.ty);
            Cut::new(id, move |draft| {
                draft
                    .constant(ty)
                    .into_iter()
                    .for_each(|constant| draft.replace(id, constant))
            })
        });
    nullified.chain(replaced).collect()
}

/// Skips an instruction: an operation gives way to an operand, an `OpPhi` to one of its inputs and a
/// load to what was stored.
pub fn to_operand(survey: &Survey) -> Vec<Cut> {
    let module = survey.module;
    let mut cuts = vec![];
    for (site, inst) in computed(survey) {
        let stores = survey
            .users(inst.id_at(0))
            .iter()
            .filter(|user| inst.op == Op::Load && user.op == Op::Store);
        let mut sources: Vec<Id> = vec![];
        for id in inst.ids().chain(stores.map(|store| store.id_at(1))) {
            let fits =
                module.type_id_of(id) == Some(inst.ty) && module.is_available_before(id, site);
            sources.extend((fits && !sources.contains(&id)).then_some(id));
        }
        // Constants have had their turn.
        sources.sort_by_key(|&id| module.function_of(id).is_none());
        cuts.extend(
            sources
                .into_iter()
                .take(2)
                .enumerate()
                .map(|(rank, new)| substitution(inst.id, new).rank(rank)),
        );
    }
    cuts
}

/// Replaces a value by the first or the latest one of its type that dominates it, and a pointer
/// into a composite by a variable of its own.
pub fn to_dominating(survey: &Survey) -> Vec<Cut> {
    let module = survey.module;
    let mut cuts = vec![];
    let mut firsts: FxHashMap<Id, Id> = FxHashMap::default();
    for inst in module
        .globals()
        .iter()
        .filter(|inst| inst.op.is_constant() || inst.op == Op::Variable)
    {
        firsts.entry(inst.ty).or_insert(inst.id);
    }
    let variables = module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::Variable && survey.scope.is_module());
    for inst in constants(survey).chain(variables.filter(|inst| is_replaceable(survey, inst))) {
        let first = firsts.get(&inst.ty).filter(|&&first| first != inst.id);
        cuts.extend(first.map(|&first| substitution(inst.id, first)));
    }
    let mut earlier: FxHashMap<(Id, Id), Vec<Id>> = FxHashMap::default();
    for function in survey.functions() {
        for inst in function
            .instructions()
            .skip(1)
            .filter(|inst| inst.ty.is_some())
        {
            earlier
                .entry((function.id(), inst.ty))
                .or_default()
                .push(inst.id);
        }
    }
    for (site, inst) in computed(survey) {
        let peers = module
            .function_of(inst.id)
            .and_then(|function| earlier.get(&(function.id(), inst.ty)));
        let peers = peers
            .into_iter()
            .flatten()
            .copied()
            .take_while(|&id| id != inst.id);
        let mut available =
            peers.filter(|&id| !inst.uses(id) && module.is_available_before(id, site));
        let options = available
            .next()
            .into_iter()
            .chain(available.last())
            .enumerate();
        cuts.extend(options.map(|(rank, new)| substitution(inst.id, new).rank(rank)));
        if inst.op.is_access_chain() {
            let (id, ty) = (inst.id, inst.ty);
            let detach = move |draft: &mut Draft| {
                draft
                    .variable(ty, site.block)
                    .into_iter()
                    .for_each(|it| draft.replace(id, it))
            };
            cuts.push(Cut::new(id, detach).rank(2));
        }
    }
    cuts
}

fn substitution(old: Id, new: Id) -> Cut {
    Cut::new(old, move |draft| draft.replace(old, new)).detail(new)
}
