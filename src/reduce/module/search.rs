//! The order of a reduction's tests.
//!
//! The stages of passes run in rounds. Within a stage, [`groups`] picks the cuts that share a test, and
//! [`Evidence`](super::evidence::Evidence) drops those that earlier failures speak against. A round
//! that gains nothing is followed by one with more [`Effort`], and the reduction ends when one with the
//! most gains nothing. A large module is first cut down by [`Halving`].

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Scope;
use super::candidates::{Built, Candidates, Size, Task, largest_subset};
use super::chain::Chain;
use super::evidence::Loss;
use super::groups::{self, OpenCut};
use super::halving::Halving;
use super::memory::{Effort, Key, Memory};
use super::passes::span::{self, Branches};
use super::passes::{self, Change, Pass};
use super::prelude::*;
use super::run::Run;
use crate::search::Question;

/// A cut to which the evidence gives lower odds waits for a round with more effort.
const PROMISING: f64 = 0.3;

#[derive(Clone, Copy)]
enum Step {
    Stage(usize),
    /// This follows the first stage, which strips debug information.
    Halving(Halving),
    Renumbering,
    Done,
}

/// A search for a smaller module. `C` is what a test is given for one.
#[derive(Clone)]
pub struct Reduction<C> {
    pub best: C,
    pub memory: Rc<Memory>,
    task: Rc<Task<C>>,
    module: Module,
    run: Option<Rc<dyn Run>>,
    step: Step,
    /// The size of the code when it was last halved.
    halved_at: usize,
    round_has_gained: bool,
    /// The cuts of the group that is being bisected.
    failed_group: Rc<FxHashSet<Key>>,
    pub(super) chain: Chain<C>,
}

impl<C: Clone + 'static> Reduction<C> {
    /// `best` is the interesting candidate that `module` stands for. The bug is thought to be near
    /// the `touched` ids. `memory` may come from an earlier reduction of the same code.
    /// `to_candidate` may refuse a module, which costs no test.
    pub fn new(
        (mut module, best): (Module, C),
        scope: Scope,
        touched: FxHashSet<Id>,
        mut memory: Memory,
        to_candidate: impl Fn(&Module) -> Option<C> + 'static,
    ) -> Self {
        module.assign_tags();
        memory.begin_round(Effort::Likely);
        Reduction {
            best,
            memory: Rc::new(memory),
            task: Rc::new(Task::new(&module, scope, touched, Box::new(to_candidate))),
            module,
            run: None,
            step: Step::Stage(0),
            halved_at: usize::MAX,
            round_has_gained: false,
            failed_group: Rc::default(),
            chain: Chain::default(),
        }
    }

    /// Has each candidate run before it is tested. `run` is that of the first module.
    pub fn starting_from(self, run: Option<Rc<dyn Run>>) -> Self {
        debug_assert_eq!(self.task.scope.is_defined(), run.is_some());
        Reduction { run, ..self }
    }

    /// The blocks that it may change.
    pub(super) fn blocks(&self) -> impl Iterator<Item = &Block> {
        let functions = self.task.scope.functions(&self.module);
        functions.flat_map(Function::blocks)
    }

    /// Lends `work` what builds the candidates that the current module leads to.
    pub(super) fn with_candidates<T>(
        &self,
        goes_on: &dyn Fn() -> bool,
        work: impl FnOnce(&Candidates<C>) -> Option<T>,
    ) -> Option<T> {
        let scope = self.task.scope;
        work(&Candidates {
            goes_on,
            analysis: &goes_on()
                .then(|| Analysis::new(&self.module, scope))?
                .with_trace(self.run.as_deref().map(Run::trace)),
            run: self.run.as_deref(),
            size: Size::of(&self.module, scope),
            task: &self.task,
        })
    }

    pub(super) fn next_question(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        self.with_candidates(goes_on, |candidates| self.first_question_about(candidates))
    }

    fn first_question_about(&self, candidates: &Candidates<C>) -> Option<Question<Self>> {
        let (scope, goes_on) = (self.task.scope, candidates.goes_on);
        let mut state = Reduction {
            chain: Chain::default(),
            ..self.clone()
        };
        while goes_on() {
            let question = match state.step {
                Step::Stage(stage) => state.ask_in(passes::stages(scope)[stage], candidates),
                Step::Halving(halving) => state.ask_to_halve(halving, candidates),
                Step::Renumbering => state.ask_to_renumber(),
                Step::Done => break,
            };
            if question.is_some() {
                // Cuts may have been left out of it.
                return question.filter(|_| goes_on());
            }
            state.advance();
        }
        None
    }

    fn advance(&mut self) {
        let scope = self.task.scope;
        self.failed_group = Rc::default();
        self.step = match self.step {
            Step::Stage(0) if scope.is_module() => {
                let code = span::code_length(&self.module);
                let halving = Halving::start(code).filter(|_| code < self.halved_at / 2);
                halving.map_or(Step::Stage(1), Step::Halving)
            }
            Step::Halving(_) => {
                self.halved_at = span::code_length(&self.module);
                Step::Stage(1)
            }
            Step::Stage(stage) if stage + 1 < passes::stages(scope).len() => Step::Stage(stage + 1),
            Step::Stage(_) => self.next_round(),
            Step::Renumbering | Step::Done => Step::Done,
        };
    }

    fn next_round(&mut self) -> Step {
        let effort = match self.memory.effort {
            _ if std::mem::take(&mut self.round_has_gained) => Effort::Likely,
            Effort::Likely => Effort::Unlikely,
            // Every shrink pays for the bodies of added functions, so they get no retries.
            _ if !self.task.scope.is_module() => return Step::Done,
            Effort::Unlikely => Effort::Retry,
            Effort::Retry => return Step::Renumbering,
        };
        Rc::make_mut(&mut self.memory).begin_round(effort);
        Step::Stage(0)
    }

    fn ask_to_halve(
        &mut self,
        mut halving: Halving,
        candidates: &Candidates<C>,
    ) -> Option<Question<Self>> {
        let code = span::code_length(&self.module);
        while let Some(range) = halving.next_span(code).filter(|_| (candidates.goes_on)()) {
            let build =
                |branches| candidates.build(&[&span::cut(range.clone(), branches)], |_| true);
            if let Some(built) = build(Branches::Cut).or_else(|| build(Branches::Keep)) {
                log::debug!("removing instructions {range:?} of {code}");
                self.step = Step::Halving(halving);
                return Some(self.question(built, Change::Removal, 0.5));
            }
        }
        None
    }

    /// `None` when the stage has nothing left to ask.
    fn ask_in(
        &mut self,
        stage: &'static [Pass],
        candidates: &Candidates<C>,
    ) -> Option<Question<Self>> {
        let mut open = groups::open_cuts(stage, candidates, &self.memory);
        while !open.is_empty() && (candidates.goes_on)() {
            let (chosen, odds) = groups::choose(&open, &self.failed_group);
            let build = |group: &[&OpenCut]| {
                let cuts: Vec<&Cut> = group.iter().map(|it| &it.cut).collect();
                candidates.build(&cuts, |module| self.is_promising(change_of(group), module))
            };
            let (group, built) = largest_subset(&chosen, build).unzip();
            let group = group.unwrap_or_default();
            let keys: FxHashSet<Key> = group.iter().map(|it| it.key).collect();
            // A cut that only clashes with another gets its turn later.
            let is_useless = |it: &&&OpenCut| {
                built.is_none() || !keys.contains(&it.key) && build(&[**it]).is_none()
            };
            let useless: FxHashSet<Key> =
                chosen.iter().filter(is_useless).map(|it| it.key).collect();
            for &key in &useless {
                log::trace!(
                    "skipping a cut of \"{}\": invalid, no smaller, refused or bound to fail",
                    key.pass
                );
                Rc::make_mut(&mut self.memory).skip(key);
            }
            let Some(built) = built else {
                open.retain(|it| !useless.contains(&it.key));
                continue;
            };
            log::debug!(
                "trying {} cuts, the first of \"{}\" at {}, with odds {odds:.2} and effort {:?}",
                group.len(),
                group[0].pass.name,
                group[0].cut.subject,
                self.memory.effort
            );
            let mut question = self.question(built, change_of(&group), odds);
            if let [only] = group[..] {
                Rc::make_mut(&mut question.otherwise.memory)
                    .note_failure(only.key, candidates.size);
            }
            question.otherwise.failed_group = Rc::new(keys);
            return Some(question);
        }
        None
    }

    /// Whether the evidence leaves a candidate worth a test in this round.
    fn is_promising(&self, change: Change, candidate: &Module) -> bool {
        if change == Change::Rewrite {
            return true;
        }
        let (evidence, loss) = (
            &self.memory.evidence,
            Loss::between(&self.module, candidate),
        );
        match self.memory.effort {
            Effort::Likely => evidence.odds(&loss) >= PROMISING,
            Effort::Unlikely if change == Change::Removal => evidence.odds(&loss) > 0.0,
            _ => !evidence.rules_out(&loss),
        }
    }

    pub(super) fn question(&self, built: Built<C>, change: Change, odds: f64) -> Question<Self> {
        let Built {
            mut module,
            candidate,
            run,
        } = built;
        debug_assert!(
            Size::of(&module, self.task.scope) < Size::of(&self.module, self.task.scope),
            "a reduction must end"
        );
        let loss = Loss::between(&self.module, &module);
        module.assign_tags();
        let mut if_interesting = Reduction {
            best: candidate.clone(),
            module,
            run,
            round_has_gained: true,
            ..self.clone()
        };
        let mut otherwise = self.clone();
        let evidence = &mut Rc::make_mut(&mut if_interesting.memory).evidence;
        if change == Change::Removal {
            evidence.note_removal(&loss);
            Rc::make_mut(&mut otherwise.memory)
                .evidence
                .note_failure(loss);
        } else {
            evidence.note_rewrite(&loss);
        }
        Question {
            candidate,
            odds,
            if_interesting,
            otherwise,
        }
    }

    fn ask_to_renumber(&self) -> Option<Question<Self>> {
        let module = passes::compact_ids(&self.module)?;
        let candidate = (self.task.to_candidate)(&module)?;
        log::debug!("renumbering the ids");
        let otherwise = Reduction {
            step: Step::Done,
            ..self.clone()
        };
        let if_interesting = Reduction {
            best: candidate.clone(),
            module,
            ..otherwise.clone()
        };
        Some(Question {
            candidate,
            odds: 0.95,
            if_interesting,
            otherwise,
        })
    }
}

/// The least predictable change that any of the cuts makes.
fn change_of(group: &[&OpenCut]) -> Change {
    group
        .iter()
        .map(|it| it.pass.change)
        .max()
        .unwrap_or(Change::Removal)
}
