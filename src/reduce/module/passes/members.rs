//! Removes the members of structs that nothing selects.

use rustc_hash::FxHashSet;

use crate::reduce::module::parts::{is_rigid, lists_parts, selectors};
use crate::reduce::module::prelude::*;

pub fn drop_unused(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let all = module
        .instructions()
        .flat_map(|inst| selectors(module, inst));
    let selected: FxHashSet<(Id, Option<u32>)> = all.map(|it| (it.composite, it.index)).collect();
    let mut cuts = vec![];
    for inst in module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::TypeStruct && !is_rigid(analysis, inst.id))
    {
        let (ty, count) = (inst.id, inst.operands.len() as u32);
        // From the last, so that each cut of a group still finds its member.
        for member in (0..count)
            .rev()
            .filter(|&member| count > 1 && !selected.contains(&(ty, Some(member))))
        {
            cuts.push(Cut::new(ty, move |editor| drop_member(editor, ty, member)).detail(member));
        }
    }
    cuts
}

fn drop_member(editor: &mut Editor, ty: Id, member: u32) {
    if editor
        .module
        .part_count(ty)
        .is_none_or(|count| count <= member.max(1))
    {
        return;
    }
    let renumber = |index: u32| index - u32::from(index > member);
    editor.reshape(ty, renumber, |inst| {
        if (inst.id == ty || lists_parts(inst, ty)) && (member as usize) < inst.operands.len() {
            inst.operands.remove(member as usize);
        } else if matches!(
            inst.op,
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString
        ) && inst.id_at(0) == ty
        {
            let index = inst.word(1);
            inst.set(1, Operand::Literal(renumber(index)));
            return index != member;
        }
        true
    });
}
