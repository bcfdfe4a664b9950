//! From a set of cuts to a candidate that is valid and smaller, without any test.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Scope;
use super::passes::defined;
use super::prelude::*;
use super::run::{self, Run};

/// Turns a module into what is tested, or refuses it.
type ToCandidate<C> = dyn Fn(&Module) -> Option<C>;

/// What stays the same throughout a reduction.
pub struct Task<C> {
    pub scope: Scope,
    /// The bug is thought to be near these.
    pub touched: FxHashSet<Id>,
    pub to_candidate: Box<ToCandidate<C>>,
    /// Functions that the verifier rejected from the start. Only the validator can check those.
    unverifiable: FxHashSet<Id>,
}

impl<C> Task<C> {
    pub fn new(
        module: &Module,
        scope: Scope,
        touched: FxHashSet<Id>,
        to_candidate: Box<ToCandidate<C>>,
    ) -> Self {
        let functions = scope.functions(module).map(Function::id);
        let unverifiable = functions
            .filter(|&id| module.verify_function(id).is_err())
            .collect();
        Task {
            scope,
            touched,
            to_candidate,
            unverifiable,
        }
    }
}

/// Every accepted candidate is smaller in this order, so a reduction ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// A loop counts for more, since the selection that replaces it may need a condition.
    pub instructions: usize,
    in_functions: usize,
    named_entry_points: usize,
    words: usize,
    array_elements: u64,
    hints: usize,
    /// Of a module that stays well defined: its undefined values, loop bounds and invocations.
    magnitudes: u64,
}

impl Size {
    pub fn of(module: &Module, scope: Scope) -> Size {
        let mut size = Size::default();
        let mut count = |inst: &Instruction| {
            size.instructions += if inst.op == Op::LoopMerge { 4 } else { 1 };
            size.words += inst.operands.len();
            if scope.is_defined() {
                size.magnitudes +=
                    defined::magnitude(module, inst) + u64::from(inst.op == Op::Undef);
            }
            match inst.op {
                Op::TypeArray => {
                    size.array_elements += u64::from(module.part_count(inst.id).unwrap_or(0))
                }
                Op::EntryPoint => {
                    size.named_entry_points += usize::from(super::passes::has_own_name(inst))
                }
                _ => size.hints += usize::from(super::passes::has_control_hint(inst)),
            }
        };
        match scope {
            Scope::Module(_) | Scope::Defined(_) => module.for_each_written(count),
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

/// A module that is valid and smaller, and what is tested for it.
pub struct Built<C> {
    pub module: Module,
    pub candidate: C,
    pub run: Option<Rc<dyn Run>>,
}

/// Builds the candidates that one module leads to.
pub struct Candidates<'a, C> {
    pub analysis: &'a Analysis<'a>,
    pub size: Size,
    pub task: &'a Task<C>,
    /// Once this says no, nothing more is built.
    pub goes_on: &'a dyn Fn() -> bool,
    /// Of the module, if candidates must stay well defined.
    pub run: Option<&'a dyn Run>,
}

impl<C> Candidates<'_, C> {
    /// `None` unless the cuts give a candidate that `is_wanted` accepts. The caller's closure may be
    /// slow, so it is asked last.
    pub fn build(&self, cuts: &[&Cut], is_wanted: impl Fn(&Module) -> bool) -> Option<Built<C>> {
        let goes_on = self.goes_on;
        let cuts = cuts.iter().copied().take_while(|_| goes_on());
        let editor = goes_on().then(|| Editor::new(self.analysis, cuts))?;
        let mut module = goes_on().then(|| editor.without_dead_code([]))?;
        if self.task.scope.is_defined() {
            module = defined::variables::without_new_dead_stores(module, self.analysis);
        }
        if !(goes_on() && self.is_smaller_and_valid(&module) && goes_on() && is_wanted(&module)) {
            return None;
        }
        self.accepted(module)
            .or_else(|| self.with_needed_dead_code(&editor))
    }

    fn accepted(&self, module: Module) -> Option<Built<C>> {
        let (module, run) = match self.run {
            Some(run) => {
                let (module, run) = run::admit(run, self.analysis, module)?;
                // Initial values may have used up the gain.
                (Size::of(&module, self.task.scope) < self.size).then_some((module, Some(run)))?
            }
            None => (module, None),
        };
        let candidate = (self.task.to_candidate)(&module)?;
        Some(Built {
            module,
            candidate,
            run,
        })
    }

    /// Later transformations may need values of an added function that the function itself does not.
    fn with_needed_dead_code(&self, editor: &Editor) -> Option<Built<C>> {
        if self.task.scope.is_module() {
            return None;
        }
        let dead = Some(editor.dead_results()).filter(|dead| !dead.is_empty())?;
        let whole = self.accepted(editor.module.clone())?;
        let without = |gone: &[Id]| {
            let gone: FxHashSet<&Id> = gone.iter().collect();
            self.accepted(
                editor.without_dead_code(dead.iter().copied().filter(|id| !gone.contains(id))),
            )
        };
        let best = largest_subset(&dead, without).map_or(whole, |(_, built)| built);
        self.is_smaller_and_valid(&best.module).then_some(best)
    }

    fn is_smaller_and_valid(&self, module: &Module) -> bool {
        let scope = self.analysis.scope;
        let is_valid =
            |id: Id| self.task.unverifiable.contains(&id) || module.verify_function(id).is_ok();
        Size::of(module, scope) < self.size
            && module.bound() < Id::MAX_BOUND
            && scope.functions(module).map(Function::id).all(is_valid)
            && (!scope.is_module() || !self.leaves_dangling(module))
    }

    /// Whether anything names an id that has lost its definition.
    fn leaves_dangling(&self, module: &Module) -> bool {
        let is_lost = |id: Id| module.def(id).is_none() && self.analysis.module.def(id).is_some();
        let all = module
            .instructions()
            .flat_map(|inst| inst.attached().iter().chain([inst]));
        all.chain(module.trailing())
            .flat_map(Instruction::ids)
            .any(is_lost)
    }
}

/// Takes as many of `items` as `build` accepts together, trying halves where the whole is refused.
/// `None` if it accepts none.
pub fn largest_subset<T: Copy, R>(
    items: &[T],
    build: impl Fn(&[T]) -> Option<R>,
) -> Option<(Vec<T>, R)> {
    let (mut taken, mut best, mut pending) = (vec![], None, vec![items]);
    while let Some(chunk) = pending.pop().filter(|chunk| !chunk.is_empty()) {
        taken.extend(chunk);
        if let Some(built) = build(&taken) {
            best = Some(built);
            continue;
        }
        taken.truncate(taken.len() - chunk.len());
        if chunk.len() > 1 {
            let (first, second) = chunk.split_at(chunk.len() / 2);
            pending.extend([second, first]);
        }
    }
    Some((taken, best?))
}
