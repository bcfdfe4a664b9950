//! Removes entry points, and lets another function take the place of one.

use crate::reduce::module::prelude::*;

/// Removes one of several entry points, with its execution modes.
pub fn remove(analysis: &Analysis) -> Vec<Cut> {
    let all = analysis.module.section(Section::EntryPoints);
    let removal = |entry: &Instruction| {
        let (entry, function) = (entry.clone(), entry.id_at(1));
        let detail = entry
            .operands
            .iter()
            .filter(|it| it.id().is_none())
            .copied()
            .collect::<Vec<_>>();
        let remove = move |editor: &mut Editor| {
            if editor.module.section(Section::EntryPoints).len() > 1 {
                editor
                    .module
                    .edit_section(Section::EntryPoints, |all| all.retain(|it| *it != entry));
            }
            if !editor.module.is_entry_point(function) {
                editor.module.edit_section(Section::ExecutionModes, |all| {
                    all.retain(|it| it.id_at(0) != function)
                });
            }
        };
        Cut::new(function, remove).detail(detail)
    };
    all.iter()
        .filter(|_| all.len() > 1 && !analysis.scope.keeps_interface())
        .map(removal)
        .collect()
}

/// Drops the only entry point's function in favour of another of its type. This gets rid of a call
/// that cannot be inlined.
pub fn promote(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let [entry] = module.section(Section::EntryPoints) else {
        return vec![];
    };
    let Some(main) = module.function(entry.id_at(1)) else {
        return vec![];
    };
    let is_replacement = |it: &&Function| {
        it.id() != main.id() && it.signature() == main.signature() && it.entry().is_some()
    };
    let old = main.id();
    let promotion = |(rank, new): (usize, Id)| {
        let promote = move |editor: &mut Editor| {
            for section in [Section::EntryPoints, Section::ExecutionModes] {
                editor.module.edit_section(section, |all| {
                    all.iter_mut().for_each(|it| it.replace_uses(old, new))
                });
            }
        };
        Cut::new(new, promote).rank(rank)
    };
    // What the replacement uses is only known to be in the interface if the entry point called it.
    let is_listed = |function: &&Function| {
        let is_shared = |id: Id| module.op(id) == Some(Op::Variable) && module.site(id).is_none();
        let must_list = |id: Id| {
            module.version() >= (1, 4)
                || module
                    .def(id)
                    .is_some_and(crate::reduce::module::interface::is_stage_variable)
        };
        function
            .instructions()
            .flat_map(Instruction::ids)
            .all(|id| !is_shared(id) || !must_list(id) || entry.uses(id))
    };
    analysis
        .functions()
        .filter(is_replacement)
        .filter(is_listed)
        .map(Function::id)
        .enumerate()
        .map(promotion)
        .collect()
}
