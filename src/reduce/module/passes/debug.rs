//! Strips names, sources, lines and non-semantic instructions.

use crate::reduce::module::prelude::*;

pub fn strip(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let statements = [Section::Names, Section::Processes]
        .into_iter()
        .flat_map(|it| module.section(it));
    let mut cuts: Vec<Cut> = statements.map(Cut::dropping).collect();
    // A source and its continuations go together.
    let is_source = |inst: &Instruction| {
        matches!(
            inst.op,
            Op::Source | Op::SourceContinued | Op::SourceExtension
        )
    };
    if module.section(Section::Sources).iter().any(is_source) {
        let remove = move |editor: &mut Editor| editor.rewrite(|inst| !is_source(inst));
        cuts.push(Cut::new(Id::NONE, remove).detail("sources"));
    }
    if module.instructions().any(|inst| inst.lines.is_some()) {
        let remove = |editor: &mut Editor| editor.rewrite(|inst| (inst.lines = None, true).1);
        cuts.push(Cut::new(Id::NONE, remove).detail("lines"));
    }
    for set in module
        .section(Section::Imports)
        .iter()
        .filter(|set| is_debug_set(&set.string(0)))
        .map(|set| set.id)
    {
        let is_from_set = move |inst: &Instruction| {
            matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) && inst.id_at(0) == set
        };
        cuts.push(Cut::new(set, move |editor| {
            editor.rewrite(|inst| !is_from_set(inst))
        }));
    }
    cuts
}

fn is_debug_set(name: &str) -> bool {
    name.starts_with("NonSemantic.") || matches!(name, "DebugInfo" | "OpenCL.DebugInfo.100")
}
