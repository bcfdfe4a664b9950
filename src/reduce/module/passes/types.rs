//! Replaces a type by a simpler one throughout, so that fewer need declaring.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::reduce::module::interface::{is_bound, is_stage_variable, storage_class, with_parts};
use crate::reduce::module::liveness::describes_target;
use crate::reduce::module::parts::{lists_parts, selectors};
use crate::reduce::module::prelude::*;

/// A composite gives way to its one sort of part, a number to an integer of its width or to a
/// boolean, and any type to an earlier twin.
pub fn simplify(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let is_varying = |it: &Instruction| {
        is_stage_variable(it) && module.has_decoration(it.id, Decoration::Location)
    };
    let (fixed, varying) = (
        with_parts(module, |it| is_bound(module, it) && !is_varying(it)),
        with_parts(module, is_varying),
    );
    let unchecked = unchecked_types(module);
    let chains = analysis
        .sites()
        .filter(|(_, inst)| inst.op.is_access_chain() && inst.operands.len() == 2);
    let chained: FxHashSet<Id> = chains
        .flat_map(|(_, inst)| selectors(module, inst))
        .map(|it| it.composite)
        .collect();
    // An input that became an integer would need more decorations.
    let inputs = with_parts(module, |it| storage_class(it) == Some(StorageClass::Input));
    let mut firsts = FxHashMap::default();
    let mut cuts = vec![];
    for inst in module
        .globals()
        .iter()
        .filter(|inst| inst.op.is_type() && !module.is_decorated(inst.id))
    {
        let (old, first) = (
            inst.id,
            *firsts.entry((inst.op, &inst.operands)).or_insert(inst.id),
        );
        let can_vary = !varying.contains(&old)
            || inst.op == Op::TypeVector
            || inst.op == Op::TypeFloat && !inputs.contains(&old);
        if !can_vary
            || [&fixed, &unchecked, &analysis.frozen]
                .iter()
                .any(|it| it.contains(&old))
        {
            continue;
        }
        if first != old {
            cuts.push(Cut::new(old, move |editor| substitute(editor, old, first)).detail(first));
        }
        match module.ty(old) {
            Some(Type::Struct) if inst.operands.len() != 1 => {}
            Some(ty) if ty.is_composite() => {
                let unwrapping = |chains| {
                    Cut::new(old, move |editor| _ = unwrap(editor, old, chains)).detail(chains)
                };
                cuts.push(unwrapping(EmptyChains::Remove).rank(1));
                if chained.contains(&old) {
                    cuts.push(unwrapping(EmptyChains::Keep).rank(2));
                }
            }
            Some(Type::Int { width, .. } | Type::Float { width }) if width >= 32 => {
                let integers = [true, false]
                    .into_iter()
                    .filter_map(|signed| module.find_type(Type::Int { width, signed }));
                // A number that is only moved about has no constants.
                let is_moved = !varying.contains(&old)
                    && analysis.users(old).iter().all(|it| it.op != Op::Constant);
                let boolean = module.find_type(Type::Bool).filter(|_| is_moved);
                let others = boolean
                    .into_iter()
                    .chain(integers)
                    .filter(|&new| new != old);
                cuts.extend(others.map(|new| {
                    Cut::new(old, move |editor| substitute(editor, old, new))
                        .detail(new)
                        .rank(3)
                }));
            }
            _ => {}
        }
    }
    cuts
}

/// The types that instructions work on for which the verifier lacks rules, with their parts.
fn unchecked_types(module: &Module) -> FxHashSet<Id> {
    let is_checked = |inst: &&Instruction| match inst.op {
        Op::TypeMatrix
        | Op::TypeImage
        | Op::SpecConstantOp
        | Op::SpecConstantComposite
        | Op::Switch => false,
        Op::Variable | Op::Load | Op::Store | Op::CopyMemory | Op::EntryPoint => true,
        op => {
            op.is_pure()
                || op.is_type()
                || op.is_constant()
                || op.is_terminator()
                || describes_target(inst)
                || (Op::Function..=Op::FunctionCall).contains(&op)
        }
    };
    let mentioned = module
        .instructions()
        .filter(|inst| !is_checked(inst))
        .flat_map(|inst| inst.ids().chain([inst.ty]));
    let types: FxHashSet<Id> = mentioned
        .map(|id| module.type_id_of(id).unwrap_or(id))
        .collect();
    with_parts(module, |global| types.contains(&global.id))
}

/// What becomes of an access chain that loses its only index. A bug may need the instruction itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EmptyChains {
    Remove,
    Keep,
}

fn unwrap(editor: &mut Editor, ty: Id, chains: EmptyChains) -> Option<()> {
    let before = editor.module.clone();
    let part = before.def(ty)?.id_at(0);
    let mut copies = vec![];
    editor.rewrite(|inst| {
        let into: Vec<_> = selectors(&before, inst)
            .into_iter()
            .filter(|it| it.composite == ty)
            .collect();
        into.iter()
            .rev()
            .for_each(|selector| _ = inst.operands.remove(selector.operand));
        let may_go = chains != EmptyChains::Keep || !inst.op.is_access_chain();
        let selects_nothing = !into.is_empty()
            && may_go
            && inst.operands.len() == 1 + usize::from(inst.op == Op::CompositeInsert);
        if inst.op == Op::ConstantComposite && inst.ty == ty {
            *inst = Instruction::value(Op::ConstantNull, ty, inst.id, []);
        } else if selects_nothing || lists_parts(inst, ty) {
            // Of the parts of a new composite, one that is computed more likely matters.
            let computed = inst
                .ids()
                .find(|&id| !selects_nothing && before.site(id).is_some());
            *inst = Instruction::value(
                Op::CopyObject,
                inst.ty,
                inst.id,
                [computed.unwrap_or(inst.id_at(0))],
            );
            copies.push(inst.id);
        }
        true
    });
    for copy in copies {
        let source = editor.module.def(copy)?.id_at(0);
        editor.replace(copy, source);
    }
    substitute(editor, ty, part);
    Some(())
}

fn substitute(editor: &mut Editor, old: Id, new: Id) {
    if editor.module.def(new).is_none() {
        return;
    }
    // Only a scalar can come later than the type that it replaces, and it depends on nothing.
    editor.module.edit_section(Section::Globals, |all| {
        let position = |id| all.iter().position(|inst| inst.id == id);
        if let Some((old, new)) = position(old)
            .zip(position(new))
            .filter(|(old, new)| old < new)
        {
            all.swap(old, new);
            all[old + 1..=new].rotate_right(1);
        }
    });
    merge_twins(editor, [(old, new)]);
}

/// Applies the replacements, and then merges the types and constants that are alike, as SPIR-V
/// demands of most types. Structs may differ by name alone, so they stay apart.
pub fn merge_twins(editor: &mut Editor, replacements: impl IntoIterator<Item = (Id, Id)>) {
    let mut replaced: FxHashMap<Id, Id> = replacements.into_iter().collect();
    let mut firsts = FxHashMap::default();
    for mut inst in editor.module.globals().iter().cloned() {
        let is_plain = inst.op.is_type() && inst.op != Op::TypeStruct
            || inst.op == Op::Undef
            || (Op::ConstantTrue..=Op::ConstantNull).contains(&inst.op);
        if is_plain && !editor.module.is_decorated(inst.id) && !replaced.contains_key(&inst.id) {
            rename(&mut inst, &replaced);
            let first = *firsts
                .entry((inst.op, inst.ty, inst.operands))
                .or_insert(inst.id);
            replaced.extend((first != inst.id).then_some((inst.id, first)));
        }
    }
    editor.rewrite(|inst| {
        let is_replaced = replaced.contains_key(&if describes_target(inst) {
            inst.id_at(0)
        } else {
            inst.id
        });
        rename(inst, &replaced);
        !is_replaced
    });
}

fn rename(inst: &mut Instruction, replaced: &FxHashMap<Id, Id>) {
    inst.ty = replaced.get(&inst.ty).copied().unwrap_or(inst.ty);
    inst.map_ids(|id| replaced.get(&id).copied().unwrap_or(id));
}
