//! Shortens arrays. A constant index beyond the new end moves to the last element.

use rustc_hash::FxHashSet;

use crate::reduce::module::interface::{is_bound, is_stage_variable, with_parts};
use crate::reduce::module::parts::{is_rigid, lists_parts, selectors};
use crate::reduce::module::prelude::*;

/// To one element, or else to half.
pub fn shorten(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    // The stage sets the lengths of many inputs and outputs.
    let fixed = with_parts(module, is_stage_variable);
    let arrays = module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::TypeArray)
        .map(|inst| inst.id);
    let mut cuts = vec![];
    for ty in arrays.filter(|&ty| !fixed.contains(&ty) && !is_rigid(analysis, ty)) {
        let count = module.part_count(ty).unwrap_or(0);
        let lengths = [
            (count > 1).then_some(1),
            (count > 2).then(|| count.div_ceil(2)),
        ];
        for (rank, length) in lengths.into_iter().flatten().enumerate() {
            cuts.push(
                Cut::new(ty, move |editor| _ = resize(editor, ty, length))
                    .detail(length)
                    .rank(rank),
            );
        }
    }
    cuts
}

/// An array of one element becomes a struct of one member, which needs no constant for its length.
pub fn to_structs(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let mut fixed: FxHashSet<Id> = with_parts(module, |it| is_bound(module, it));
    for inst in module.instructions() {
        // Only a literal or an `OpConstant` can select a member.
        let is_variable = |at: usize| {
            inst.operands[at]
                .id()
                .is_some_and(|id| module.op(id) != Some(Op::Constant))
        };
        let selectors = selectors(module, inst).into_iter();
        fixed.extend(
            selectors
                .filter(|it| it.index != Some(0) || is_variable(it.operand))
                .map(|it| it.composite),
        );
    }
    let can_change = |array: &&Instruction| {
        array.op == Op::TypeArray
            && module.part_count(array.id) == Some(1)
            && analysis.users(array.id_at(1)).len() == 1
            && !(fixed.contains(&array.id)
                || module.is_decorated(array.id)
                || is_rigid(analysis, array.id))
    };
    let change = |array: &Instruction| {
        let mut new = array.clone();
        new.op = Op::TypeStruct;
        new.operands.truncate(1);
        Cut::replacing(array, new)
    };
    module
        .globals()
        .iter()
        .filter(can_change)
        .map(change)
        .collect()
}

fn resize(editor: &mut Editor, ty: Id, length: u32) -> Option<()> {
    let int = editor.module.type_id_of(editor.module.def(ty)?.id_at(1))?;
    let constant = editor.integer(int, length);
    let clamp = |index: u32| index.min(length - 1);
    editor.reshape(ty, clamp, |inst| {
        if inst.id == ty {
            inst.set_id(1, constant);
        } else if lists_parts(inst, ty) {
            inst.operands.truncate(length as usize);
        }
        true
    });
    Some(())
}
