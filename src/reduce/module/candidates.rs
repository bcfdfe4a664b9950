//! From a set of cuts to a candidate that is valid and smaller, without any test.

use rustc_hash::FxHashSet;

use super::Scope;
use super::prelude::*;

/// Turns a module into what is tested, or refuses it.
pub type ToCandidate<C> = dyn Fn(&Module) -> Option<C>;

/// Every accepted candidate is smaller in this order, so a reduction ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// A loop counts for more, since the selection that replaces it may need a condition.
    pub instructions: usize,
    in_functions: usize,
    words: usize,
    array_elements: u64,
    hints: usize,
}

impl Size {
    pub fn of(module: &Module, scope: Scope) -> Size {
        let mut size = Size::default();
        let mut count = |inst: &Instruction| {
            size.instructions += if inst.op == Op::LoopMerge { 4 } else { 1 };
            size.words += inst.operands.len();
            match inst.op {
                Op::TypeArray => {
                    size.array_elements += u64::from(module.part_count(inst.id).unwrap_or(0))
                }
                _ => size.hints += usize::from(super::passes::has_control_hint(inst)),
            }
        };
        match scope {
            Scope::Module(_) => module.for_each_written(count),
            Scope::Body { .. } => scope
                .functions(module)
                .flat_map(Function::instructions)
                .for_each(&mut count),
        }
        let code = scope.functions(module).flat_map(Function::sites);
        Size {
            in_functions: code.filter(|(_, inst)| inst.op != Op::Undef).count(),
            ..size
        }
    }
}

pub struct Candidates<'a, C> {
    pub analysis: &'a Analysis<'a>,
    pub size: Size,
    pub to_candidate: &'a ToCandidate<C>,
    /// Functions that the verifier rejected from the start. Only the validator can judge those.
    pub unverifiable: &'a FxHashSet<Id>,
}

impl<C> Candidates<'_, C> {
    /// Whether the cuts can be made together, and leave all of `needed` in place.
    pub fn is_promising(&self, cuts: &[&Cut], needed: &[Id]) -> bool {
        let editor = Editor::new(self.analysis, cuts.iter().copied());
        let cleaned = editor.without_dead_code([]);
        let leaves_needed = needed.iter().all(|&id| cleaned.def(id).is_some());
        leaves_needed
            && self.is_smaller_and_valid(&cleaned)
            && ((self.to_candidate)(&cleaned).is_some() || self.is_accepted_with_dead_code(&editor))
    }

    fn is_accepted_with_dead_code(&self, editor: &Editor) -> bool {
        !editor.dead_results().is_empty() && (self.to_candidate)(&editor.module).is_some()
    }

    /// The result of promising cuts, with as much swept away as `to_candidate` allows.
    pub fn make(&self, cuts: &[&Cut]) -> Option<(Module, C)> {
        let editor = Editor::new(self.analysis, cuts.iter().copied());
        let accepted =
            |module: Module| (self.to_candidate)(&module).map(|candidate| (module, candidate));
        accepted(editor.without_dead_code([])).or_else(|| {
            let dead_results = editor.dead_results();
            let without = |gone: &[Id]| {
                editor
                    .without_dead_code(dead_results.iter().copied().filter(|id| !gone.contains(id)))
            };
            let gone = largest_subset(&dead_results, |gone| {
                (self.to_candidate)(&without(gone)).is_some()
            });
            accepted(without(&gone)).filter(|(module, _)| self.is_smaller_and_valid(module))
        })
    }

    fn is_smaller_and_valid(&self, module: &Module) -> bool {
        let scope = self.analysis.scope;
        let is_valid =
            |id: Id| self.unverifiable.contains(&id) || module.verify_function(id).is_ok();
        Size::of(module, scope) < self.size
            && module.bound() < Id::MAX_BOUND
            && scope.functions(module).map(Function::id).all(is_valid)
            && (!scope.is_module() || !self.leaves_dangling(module))
    }

    /// Whether anything names an id that has lost its definition.
    fn leaves_dangling(&self, module: &Module) -> bool {
        let is_lost = |id: Id| module.def(id).is_none() && self.analysis.module.def(id).is_some();
        module
            .instructions()
            .flat_map(Instruction::ids)
            .any(is_lost)
    }
}

/// Takes as many of `items` as stay acceptable together, asking about halves where the whole is not.
pub fn largest_subset<T: Copy>(items: &[T], is_acceptable: impl Fn(&[T]) -> bool) -> Vec<T> {
    let (mut taken, mut pending) = (vec![], vec![items]);
    while let Some(chunk) = pending.pop() {
        taken.extend(chunk);
        if !chunk.is_empty() && !is_acceptable(&taken) {
            taken.truncate(taken.len() - chunk.len());
            let (first, second) = chunk.split_at(chunk.len() / 2);
            pending.extend([second, first].into_iter().filter(|_| chunk.len() > 1));
        }
    }
    taken
}
