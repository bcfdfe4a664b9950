//! Shortens arrays. A constant index beyond the new end moves to the last element.

use crate::reduce::module::interface::{is_stage_variable, with_parts};
use crate::reduce::module::parts::{is_rigid, lists_parts};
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
