//! Replaces a value, wherever it is an operand, so that it and what only it needs can go.

use rustc_hash::FxHashMap;

use crate::reduce::module::declare::is_storage_only;
use crate::reduce::module::interface::storage_class;
use crate::reduce::module::liveness::has_effect;
use crate::reduce::module::prelude::*;
use crate::spirv::Capability;

/// How many values are looked at for one that can take the place of another.
const NEAREST: usize = 32;

/// The results in blocks that would go if nothing used them.
fn computed<'m>(analysis: &Analysis<'m>) -> impl Iterator<Item = (Site, &'m Instruction)> {
    analysis
        .sites()
        .filter(|(_, inst)| is_computed(analysis, inst))
}

fn is_computed(analysis: &Analysis, inst: &Instruction) -> bool {
    !has_effect(analysis.module, inst) && is_replaceable(analysis, inst)
}

fn is_replaceable(analysis: &Analysis, value: &Instruction) -> bool {
    let users = analysis.users(value.id);
    !users.is_empty()
        && !analysis.unused.contains(&value.id)
        && users.iter().all(|user| user.op.known().is_some())
}

/// The constants and undefined values whose users would take any value. Scopes, image offsets and
/// the lengths of arrays must stay what they are.
fn constants<'m>(analysis: &Analysis<'m>) -> impl Iterator<Item = &'m Instruction> {
    let takes_any = |user: &&Instruction| {
        user.op.is_pure()
            || user.op.is_terminator()
            || matches!(user.op, Op::Store | Op::FunctionCall | Op::ExtInst)
                && analysis.module.site(user.id).is_some() == user.id.is_some()
            || matches!(user.op, Op::Variable | Op::ConstantComposite)
            || user.op == Op::SpecConstantOp && !analysis.frozen.contains(&user.id)
    };
    let globals = analysis
        .module
        .globals()
        .iter()
        .filter(|_| analysis.scope.is_module());
    globals.filter(move |inst| {
        (inst.op.is_constant() || inst.op == Op::Undef)
            && is_replaceable(analysis, inst)
            && !analysis.frozen.contains(&inst.id)
            && analysis.users(inst.id).iter().all(takes_any)
    })
}

/// Replacements reach only the code, so they gain nothing for what declarations alone use.
fn is_used_in_code(analysis: &Analysis, value: &Instruction) -> bool {
    let is_code =
        |user: &&Instruction| !user.id.is_some() || analysis.module.site(user.id).is_some();
    analysis.users(value.id).iter().any(is_code)
}

fn is_plain(module: &Module, value: &Instruction) -> bool {
    let is_logical = |ty: Type| ty.is_pointer() && !module.has_capability(Capability::Addresses);
    module.ty(value.ty).is_some_and(|ty| !is_logical(ty)) && !is_storage_only(module, value.ty)
}

pub fn to_undef(analysis: &Analysis) -> Vec<Cut> {
    // Debug information takes lines and sizes as constants.
    let is_described = |inst: &Instruction| {
        analysis
            .users(inst.id)
            .iter()
            .any(|user| analysis.module.is_non_semantic(user))
    };
    let values = constants(analysis)
        .filter(|inst| is_used_in_code(analysis, inst) && !is_described(inst))
        .chain(computed(analysis).map(|(_, inst)| inst));
    let wanted = values.filter(|inst| {
        analysis.scope.allows_undef() && inst.op != Op::Undef && is_plain(analysis.module, inst)
    });
    let replacement = |inst: &Instruction| {
        let (id, ty) = (inst.id, inst.ty);
        Cut::new(id, move |editor| {
            match (editor.undef(ty), editor.module.site(id)) {
                (Some(undef), _) => editor.replace(id, undef),
                (None, Some(site)) => editor.module.edit(site, |inst| {
                    *inst = Instruction::value(Op::Undef, ty, id, [])
                }),
                (None, None) => {}
            }
        })
    };
    wanted.map(replacement).collect()
}

pub fn to_constant(analysis: &Analysis) -> Vec<Cut> {
    let composites = constants(analysis).filter(|inst| inst.ids().next().is_some());
    let nullified = composites
        .filter(|inst| analysis.module.can_be_constant(inst.ty))
        .map(|inst| {
            let null = Instruction::value(Op::ConstantNull, inst.ty, inst.id, []);
            Cut::new(inst.id, move |editor| editor.redefine_global(&null))
        });
    let replaced = computed(analysis)
        .filter(|(_, inst)| analysis.module.can_be_constant(inst.ty))
        .map(|(_, inst)| {
            let (id, ty) = (inst.id, inst.ty);
            Cut::new(id, move |editor| {
                editor
                    .constant(ty)
                    .into_iter()
                    .for_each(|constant| editor.replace(id, constant))
            })
        });
    nullified.chain(replaced).collect()
}

/// Turns a comparison of numbers into the negation of a boolean. The condition is still computed where it
/// was, and the numbers can go.
pub fn to_negation(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let is_comparison = |inst: &Instruction| {
        (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&inst.op)
            && module.ty(inst.ty) == Some(Type::Bool)
    };
    let negation = |(site, inst): (Site, &Instruction)| {
        let ty = inst.ty;
        Cut::new(inst.id, move |editor| {
            if let Some(operand) = editor.placeholder(ty, site) {
                editor.module.recast(site, Op::LogicalNot, [operand]);
            }
        })
    };
    computed(analysis)
        .filter(|(_, inst)| is_comparison(inst))
        .map(negation)
        .collect()
}

/// Takes a part of a part in one step.
pub fn join_extractions(analysis: &Analysis) -> Vec<Cut> {
    let is_extraction = |id: Id| analysis.module.op(id) == Some(Op::CompositeExtract);
    let can_join = |outer: &Instruction| {
        is_extraction(outer.id)
            && is_extraction(outer.id_at(0))
            && analysis.users(outer.id_at(0)).len() == 1
    };
    let joining = |(site, outer): (Site, &Instruction)| {
        let inner = outer.id_at(0);
        Cut::new(outer.id, move |editor| {
            if let Some(path) = editor.module.def(inner).map(|it| it.operands.clone()) {
                editor.module.edit(site, |outer| {
                    outer.operands.remove(0);
                    outer.operands.insert_many(0, path);
                });
            }
        })
    };
    analysis
        .sites()
        .filter(|(_, inst)| can_join(inst))
        .map(joining)
        .collect()
}

/// Skips an instruction: an operation gives way to an operand, an `OpPhi` to one of its inputs and a
/// load to what was stored.
pub fn to_operand(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let mut cuts = vec![];
    // The last two values stored through each pointer, in layout order.
    let mut stored: FxHashMap<Id, [Id; 2]> = FxHashMap::default();
    for (site, inst) in analysis.sites() {
        if inst.op == Op::Store {
            let latest = stored.entry(inst.id_at(0)).or_default();
            *latest = [inst.id_at(1), latest[0]];
        }
        if !is_computed(analysis, inst) {
            continue;
        }
        let stores = stored.get(&inst.id_at(0)).filter(|_| inst.op == Op::Load);
        let mut sources: Vec<Id> = vec![];
        for id in inst
            .ids()
            .take(NEAREST)
            .chain(stores.into_iter().flatten().copied())
        {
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
pub fn to_dominating(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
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
        .filter(|inst| inst.op == Op::Variable && analysis.scope.is_module());
    for inst in constants(analysis).chain(variables.filter(|inst| is_replaceable(analysis, inst))) {
        let first = firsts
            .get(&inst.ty)
            .filter(|&&first| first != inst.id && is_used_in_code(analysis, inst));
        cuts.extend(first.map(|&first| substitution(inst.id, first)));
    }
    let mut earlier: FxHashMap<(Id, Id), Vec<Id>> = FxHashMap::default();
    let code = analysis
        .functions()
        .flat_map(|it| it.instructions().skip(1).map(|inst| (it.id(), inst)));
    for (function, inst) in code.filter(|(_, inst)| inst.ty.is_some()) {
        let peers = earlier.entry((function, inst.ty)).or_default();
        peers.push(inst.id);
        let Some(site) = module.site(inst.id).filter(|_| is_computed(analysis, inst)) else {
            continue;
        };
        let is_available = |&&id: &&Id| !inst.uses(id) && module.is_available_before(id, site);
        let first = peers.iter().take(NEAREST).find(is_available);
        let latest = peers.iter().rev().take(NEAREST).find(is_available);
        let options = first
            .into_iter()
            .chain(latest.filter(|_| latest != first))
            .copied()
            .enumerate();
        cuts.extend(options.map(|(rank, new)| substitution(inst.id, new).rank(rank)));
        if inst.op.is_access_chain() {
            let (id, ty) = (inst.id, inst.ty);
            let detach = move |editor: &mut Editor| {
                editor
                    .variable(ty, site.block)
                    .into_iter()
                    .for_each(|it| editor.replace(id, it))
            };
            cuts.push(Cut::new(id, detach).rank(2));
        }
    }
    cuts
}

fn substitution(old: Id, new: Id) -> Cut {
    Cut::new(old, move |editor| editor.replace(old, new)).detail(new)
}

/// Replaces a variable that is only loaded and stored by one of another storage class, such as the
/// output that it is copied to.
pub fn to_other_variable(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let is_writable = |inst: &&Instruction| {
        matches!(
            storage_class(inst),
            Some(StorageClass::Output | StorageClass::Private)
        )
    };
    let mut firsts: FxHashMap<Option<Id>, &Instruction> = FxHashMap::default();
    for global in module.globals().iter().filter(is_writable) {
        firsts.entry(module.pointee(global.ty)).or_insert(global);
    }
    let is_plain = |inst: &&Instruction| {
        let users = analysis.users(inst.id);
        matches!(
            storage_class(inst),
            Some(StorageClass::Function | StorageClass::Private)
        ) && !users.is_empty()
            && users
                .iter()
                .all(|user| matches!(user.op, Op::Load | Op::Store))
    };
    let mut copies: FxHashMap<(Id, Id), Vec<Site>> = FxHashMap::default();
    for (site, store) in analysis.sites().filter(|(_, inst)| inst.op == Op::Store) {
        if let Some(load) = module.def(store.id_at(1)).filter(|it| it.op == Op::Load) {
            copies
                .entry((load.id_at(0), store.id_at(0)))
                .or_default()
                .push(site);
        }
    }
    let replacement = |inst: &Instruction| {
        let other = firsts
            .get(&module.pointee(inst.ty))
            .filter(|other| other.ty != inst.ty)?;
        let (old, new) = (inst.id, other.id);
        // These would only copy the variable to itself.
        let copies = copies.get(&(old, new)).cloned().unwrap_or_default();
        let replace = move |editor: &mut Editor| {
            editor.replace(old, new);
            copies.iter().for_each(|&site| editor.remove(site));
        };
        Some(Cut::new(old, replace).detail(new))
    };
    // With several entry points, the other variable may not be in the interface of all.
    let variables = module
        .instructions()
        .filter(|_| module.section(Section::EntryPoints).len() == 1);
    variables.filter(is_plain).filter_map(replacement).collect()
}
