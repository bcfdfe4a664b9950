//! Strips names, sources, lines and non-semantic instructions: each sort at once, or else piece by piece.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::reduce::module::prelude::*;

pub fn strip(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let statements = [Section::Names, Section::Processes]
        .into_iter()
        .flat_map(|it| module.section(it));
    let mut cuts: Vec<Cut> = statements.map(Cut::dropping).collect();
    let mut strip_all = |subject: Id, sort: &str, is_of_sort: Rc<dyn Fn(&Instruction) -> bool>| {
        let mut is_there = false;
        module.for_each_written(|inst| is_there |= is_of_sort(inst));
        let remove = move |editor: &mut Editor| {
            editor.rewrite(|inst| {
                if inst.attached().iter().any(&*is_of_sort) {
                    let left: Vec<_> = inst
                        .attached()
                        .iter()
                        .filter(|it| !is_of_sort(it))
                        .cloned()
                        .collect();
                    inst.lines = (!left.is_empty()).then(|| Rc::new(left));
                }
                !is_of_sort(inst)
            })
        };
        cuts.extend(is_there.then(|| Cut::new(subject, remove).detail(sort)));
    };
    strip_all(Id::NONE, "sources", Rc::new(is_source));
    strip_all(
        Id::NONE,
        "lines",
        Rc::new(|inst| matches!(inst.op, Op::Line | Op::NoLine)),
    );
    let imports = module
        .section(Section::Imports)
        .iter()
        .map(|import| import.id);
    for set in imports.filter(|&set| module.is_non_semantic_set(set)) {
        strip_all(
            set,
            "set",
            Rc::new(move |inst| inst.op.is_extended() && inst.id_at(0) == set),
        );
    }
    cuts
}

fn is_source(inst: &Instruction) -> bool {
    matches!(
        inst.op,
        Op::Source | Op::SourceContinued | Op::SourceExtension
    )
}

/// Keeps one of each statement that stands several times. Any other cut takes all of them or none.
fn repeats(module: &Module) -> Vec<Cut> {
    let is_new = |seen: &mut FxHashSet<_>, inst: &Instruction| {
        inst.id.is_some() || seen.insert((inst.op, Vec::from_iter(inst.words())))
    };
    let has_repeats = |section: &Section| {
        let mut seen = FxHashSet::default();
        !module
            .section(*section)
            .iter()
            .all(|it| is_new(&mut seen, it))
    };
    let cut = |(number, section): (usize, Section)| {
        let keep_first = move |editor: &mut Editor| {
            let mut seen = FxHashSet::default();
            let module = &mut editor.module;
            module.edit_section(section, |all| all.retain(|it| is_new(&mut seen, it)));
        };
        Cut::new(Id::NONE, keep_first).detail(("repeats", number))
    };
    let sections = Section::ALL.into_iter().enumerate();
    sections
        .filter(|(_, it)| has_repeats(it))
        .map(cut)
        .collect()
}

/// Single sources and lines, what stands between blocks and after functions, and the optional operands
/// of debug information. The passes for unused globals and for effects take the rest.
pub fn pieces(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let mut cuts = repeats(module);
    let sources = module.section(Section::Sources);
    for (at, inst) in sources
        .iter()
        .enumerate()
        .filter(|(_, inst)| is_source(inst))
    {
        let is_continued = sources
            .get(at + 1)
            .is_some_and(|next| next.op == Op::SourceContinued);
        if is_continued && inst.op == Op::Source {
            continue;
        }
        cuts.push(Cut::dropping(inst));
        // Its language and version are followed by a file, and then by the text.
        for length in [2, 3]
            .into_iter()
            .filter(|&it| inst.op == Op::Source && it < inst.operands.len())
        {
            cuts.push(truncation(inst, length).rank(length));
        }
    }
    for inst in module.instructions().filter(|inst| inst.lines.is_some()) {
        let tag = inst.tag();
        cuts.push(
            Cut::new(inst.id, move |editor| _ = editor.bared.insert(tag))
                .about(inst)
                .detail("attached"),
        );
    }
    let after_functions = module.functions().flat_map(|function| &function.end);
    for id in after_functions
        .map(|inst| inst.id)
        .filter(|&id| id.is_some() && analysis.users(id).is_empty())
    {
        cuts.push(Cut::new(id, move |editor| _ = editor.discarded.insert(id)));
    }
    for inst in module
        .globals()
        .iter()
        .filter(|inst| module.is_non_semantic(inst))
    {
        let (length, least) = (
            inst.operands.len(),
            module.required_operands(inst).unwrap_or(2),
        );
        // All optional operands, half of them or the last.
        let mut lengths = vec![least, least.midpoint(length), length - 1];
        lengths.retain(|it| (least..length).contains(it));
        lengths.dedup();
        let truncations = lengths.into_iter().map(|length| truncation(inst, length));
        cuts.extend(truncations.enumerate().map(|(rank, cut)| cut.rank(rank)));
    }
    cuts
}

fn truncation(inst: &Instruction, length: usize) -> Cut {
    let mut shorter = inst.clone();
    shorter.operands.truncate(length);
    Cut::replacing(inst, shorter)
}
