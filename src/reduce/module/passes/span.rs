//! Removes a span of code, whatever it holds, in linear time.
//!
//! Instructions are counted in layout order, through all functions. Effects in the span go, and so do
//! the constructs, switch cases, functions and entry points that lie wholly in it. A value gives way to an operand
//! of its own type where it has one, so that data still flows across the gap. Code outside the span
//! stays even if it is left unused.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::branches::cases;
use super::entry_points::withdraw;
use crate::reduce::module::liveness::has_effect;
use crate::reduce::module::prelude::*;
use crate::spirv::IdTable;

/// Whether the cut may change branches. Code with unusual exits can be invalid if it does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branches {
    Cut,
    Keep,
}

/// How many instructions spans are taken from.
pub fn code_length(module: &Module) -> usize {
    module
        .functions()
        .flat_map(Function::blocks)
        .map(|block| 1 + block.body.len())
        .sum()
}

pub fn cut(range: Range<usize>, branches: Branches) -> Cut {
    Cut::new(Id::NONE, move |editor| {
        let span = Span::new(editor.analysis, range.clone());
        span.remove_instructions(editor);
        if branches == Branches::Cut {
            span.remove_branches(editor);
        }
    })
}

/// Removes the instructions before each block's ending, but those with these tags.
pub fn all_but(staying: FxHashSet<Tag>) -> Cut {
    Cut::new(Id::NONE, move |editor| {
        let goes = |_, inst: &Instruction| !staying.contains(&inst.tag());
        remove_where(editor, goes);
        // Here even a variable stays for its own sake.
        let results = editor.analysis.sites().map(|(_, inst)| inst.id);
        (editor.kept).extend(results.filter(|&id| staying.contains(&id.into())));
    })
}

struct Span<'a> {
    analysis: &'a Analysis<'a>,
    range: Range<usize>,
    /// Where each block's label stands.
    starts: IdTable<usize>,
}

impl<'a> Span<'a> {
    fn new(analysis: &'a Analysis<'a>, range: Range<usize>) -> Self {
        let (mut starts, mut position) = (IdTable::default(), 0);
        for block in analysis.blocks() {
            starts.set(block.id(), position);
            position += 1 + block.body.len();
        }
        Span {
            analysis,
            range,
            starts,
        }
    }

    fn has_label(&self, block: Id) -> bool {
        self.range.contains(&self.starts.get(block))
    }

    fn has(&self, site: Site) -> bool {
        self.range
            .contains(&(self.starts.get(site.block) + 1 + site.index))
    }

    fn has_function(&self, function: &Function) -> bool {
        function
            .entry()
            .is_some_and(|entry| self.has_label(entry.id()))
            && function
                .blocks()
                .all(|block| self.has(block.terminator_site()))
    }

    fn remove_instructions(&self, editor: &mut Editor) {
        let module = self.analysis.module;
        let mut going = FxHashSet::default();
        for function in self.analysis.functions() {
            if self.has_function(function) {
                going.insert(function.id());
                editor.kept.remove(&function.id());
            } else {
                editor.kept.insert(function.id());
            }
        }
        let entries = module.section(Section::EntryPoints).iter();
        let (lost, staying): (Vec<_>, Vec<_>) =
            entries.partition(|it| going.contains(&it.id_at(1)));
        if !self.analysis.scope.keeps_interface() {
            // A module needs one.
            let spared = usize::from(staying.is_empty());
            lost.into_iter()
                .skip(spared)
                .for_each(|entry| withdraw(editor, entry));
        }
        remove_where(editor, |site, inst| {
            self.has(site) || inst.op == Op::FunctionCall && going.contains(&inst.id_at(0))
        });
    }

    fn remove_branches(&self, editor: &mut Editor) {
        for block in self.analysis.blocks() {
            let id = block.id();
            if self.has_label(id) {
                editor.joined.insert(id);
                if editor.kept.remove(&id) {
                    editor.rewire(id);
                }
            }
            if let Some(target) = self.shortcut(block) {
                editor.set_ending(id, [Instruction::branch(target)]);
                // In a deep nest, the merge blocks lie far from their headers.
                editor.joined.extend(block.merge_block());
            } else if block.terminator().op == Op::Switch {
                self.remove_cases(editor, block);
            }
        }
    }

    /// Where a header in the span can go instead: to its merge block, or to the one arm that reaches
    /// beyond the span.
    fn shortcut(&self, header: &Block) -> Option<Id> {
        let merge = header.merge_block().filter(|_| self.has(header.ending()))?;
        if self.starts.get(merge) <= self.range.end {
            return Some(merge);
        }
        if header.is_loop_header() || header.terminator().op != Op::BranchConditional {
            return None;
        }
        let is_empty = |arm: Id| {
            let block = self.analysis.module.block(arm);
            arm == merge
                || block.is_some_and(|it| it.starts_with(Op::Branch) && it.branches_to(merge))
        };
        let arms = header.successors().filter(|&arm| !is_empty(arm));
        let last = arms
            .clone()
            .max_by_key(|&arm| self.starts.get(arm))
            .unwrap_or(merge);
        (arms.count() < 2 || self.starts.get(last) <= self.range.end).then_some(last)
    }

    fn remove_cases(&self, editor: &mut Editor, header: &Block) {
        let mut switch = header.terminator().clone();
        // The last case that starts in the span may reach beyond it.
        let starts = header.named_blocks().map(|it| self.starts.get(it));
        let last = starts.filter(|&start| start <= self.range.end).max();
        let stays = |case: &&[Operand]| {
            let target = case.last().and_then(|it| it.id()).unwrap_or_default();
            !self.has_label(target) || Some(self.starts.get(target)) == last
        };
        switch.operands.truncate(2);
        switch
            .operands
            .extend(cases(header.terminator()).filter(stays).flatten().copied());
        if switch != *header.terminator() {
            editor.module.set_terminator(header.id(), switch);
            editor.rewire(header.id());
        }
    }
}

/// Takes out the instructions before each block's ending that `goes` picks. The others stay, used or not.
fn remove_where(editor: &mut Editor, goes: impl Fn(Site, &Instruction) -> bool) {
    let analysis = editor.analysis;
    let module = analysis.module;
    for block in analysis.blocks() {
        for (site, inst) in block.sites().take(block.ending().index) {
            if !goes(site, inst) {
                if inst.id.is_some() && inst.op != Op::Variable {
                    editor.kept.insert(inst.id);
                }
                continue;
            }
            editor.kept.remove(&inst.id);
            // An instruction that we cannot decode may define an id.
            let can_go = inst.op.known().is_some() && replace_result(editor, site, inst);
            if can_go && has_effect(module, inst) {
                editor.remove(site);
            }
        }
    }
}

/// Whether the result has no users left. Nothing can stand in for a pointer or an image, so those
/// stay while they are used.
fn replace_result(editor: &mut Editor, site: Site, inst: &Instruction) -> bool {
    let analysis = editor.analysis;
    let module = analysis.module;
    let users = analysis.users(inst.id);
    if users.is_empty() {
        return true;
    }
    let is_data = module
        .ty(inst.ty)
        .is_some_and(|ty| ty.is_scalar() || ty.is_composite());
    if !is_data || users.iter().any(|user| user.op.known().is_none()) {
        return false;
    }
    let mut operands = inst.ids().map(|id| editor.replacement(id));
    let forwarded = operands.find(|&id| {
        module.function_of(id).is_some()
            && module.type_id_of(id) == Some(inst.ty)
            && module.is_available_before(id, site)
    });
    drop(operands);
    let new = forwarded
        .or_else(|| editor.undef(inst.ty))
        .or_else(|| editor.constant(inst.ty));
    new.inspect(|&new| editor.replace(inst.id, new)).is_some()
}
