//! Removes the members of structs that nothing selects.

use rustc_hash::FxHashSet;

use crate::reduce::module::parts::{is_rigid, lists_parts, selectors};
use crate::reduce::module::prelude::*;

/// Each cut walks the whole module, so the members of a large struct share cuts.
const MOST_CUTS: usize = 16;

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
        // From the last, so that each cut of a group still finds its members.
        let unused: Vec<u32> = (0..count)
            .rev()
            .filter(|&member| !selected.contains(&(ty, Some(member))))
            .collect();
        for members in unused
            .chunks(unused.len().div_ceil(MOST_CUTS).max(1))
            .filter(|_| count > 1)
        {
            let dropped = members.to_vec();
            cuts.push(
                Cut::new(ty, move |editor| drop_members(editor, ty, &dropped))
                    .detail((members, count)),
            );
        }
    }
    cuts
}

/// `members` are in descending order.
fn drop_members(editor: &mut Editor, ty: Id, members: &[u32]) {
    let count = editor.module.part_count(ty).unwrap_or(0);
    if count as usize <= members.len() || count <= members[0] {
        return;
    }
    let is_dropped = |index: u32| members.binary_search_by(|it| index.cmp(it)).is_ok();
    let renumber =
        |index: u32| index - (members.len() - members.partition_point(|&it| it >= index)) as u32;
    editor.reshape(ty, renumber, |inst| {
        if inst.id == ty || lists_parts(inst, ty) {
            let mut indices = 0..;
            inst.operands
                .retain(|_| !indices.next().is_some_and(is_dropped));
        } else if matches!(
            inst.op,
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString
        ) && inst.id_at(0) == ty
        {
            let index = inst.word(1);
            inst.set(1, Operand::Literal(renumber(index)));
            return !is_dropped(index);
        }
        true
    });
}
