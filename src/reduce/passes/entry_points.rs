//! Removes entry points, and lets another function take the place of one.

use crate::reduce::prelude::*;

/// Removes one of several entry points, with its execution modes.
pub fn remove(survey: &Survey) -> Vec<Cut> {
    let all = survey.module.section(Section::EntryPoints);
    let removal = |entry: &Instruction| {
        let (entry, function) = (entry.clone(), entry.id_at(1));
        let detail = entry
            .operands
            .iter()
            .filter(|it| it.id().is_none())
            .copied()
            .collect::<Vec<_>>();
        let remove = move |draft: &mut Draft| {
            if draft.module.section(Section::EntryPoints).len() > 1 {
                draft
                    .module
                    .edit_section(Section::EntryPoints, |all| all.retain(|it| *it != entry));
            }
            if !draft.module.is_entry_point(function) {
                draft.module.edit_section(Section::ExecutionModes, |all| {
                    all.retain(|it| it.id_at(0) != function)
                });
            }
        };
        Cut::new(function, remove).detail(detail)
    };
    all.iter()
        .filter(|_| all.len() > 1 && !survey.scope.keeps_interface())
        .map(removal)
        .collect()
}

/// Drops the only entry point's function in favour of another of its type. This gets rid of a call
/// that cannot be inlined.
pub fn promote(survey: &Survey) -> Vec<Cut> {
    let module = survey.module;
    let [entry] = module.section(Section::EntryPoints) else {
        return vec![];
    };
    let Some(main) = module.function(entry.id_at(1)) else {
        return vec![];
    };
    let is_heir = |it: &&Function| {
        it.id() != main.id() && it.signature() == main.signature() && it.entry().is_some()
    };
    let old = main.id();
    let promotion = |(rank, new): (usize, Id)| {
        let promote = move |draft: &mut Draft| {
            for section in [Section::EntryPoints, Section::ExecutionModes] {
                draft.module.edit_section(section, |all| {
                    all.iter_mut().for_each(|it| it.replace_uses(old, new))
                });
            }
        };
        Cut::new(new, promote).rank(rank)
    };
    // What the heir uses is only known to be in the interface if the entry point called it.
    let is_listed = |function: &&Function| {
        let is_shared = |id: Id| module.op(id) == Some(Op::Variable) && module.site(id).is_none();
        let must_list = |id: Id| {
            module.version() >= (1, 4)
                || module
                    .def(id)
                    .is_some_and(crate::reduce::interface::is_stage_variable)
        };
        function
            .instructions()
            .flat_map(Instruction::ids)
            .all(|id| !is_shared(id) || !must_list(id) || entry.uses(id))
    };
    survey
        .functions()
        .filter(is_heir)
        .filter(is_listed)
        .map(Function::id)
        .enumerate()
        .map(promotion)
        .collect()
}
