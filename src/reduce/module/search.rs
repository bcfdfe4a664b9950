//! Choosing which cuts to test together.
//!
//! The stages of passes run in rounds until one changes nothing. Within a stage, each cut has a risk
//! that the bug needs what it removes. A test takes the safest cuts, as many as leave about even
//! odds. If it fails, that group is bisected down to one cut, which is remembered. It is tried
//! again only once the code near it has changed, or at the very end if anything has.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Scope;
use super::candidates::{Candidates, Size, ToCandidate, largest_subset};
use super::memory::{Context, Key, Memory, Status};
use super::passes::{self, Pass};
use super::prelude::*;
use crate::search::{Question, Search};

/// A group grows while its chance of passing stays above this.
const LEAST_ODDS: f64 = 0.4;
/// How much likelier a cut is to fail if it affects what transformations touched.
const TOUCHED_WEIGHT: f64 = 5.0;
const RISK_OF_RETRY: f64 = 0.7;

struct Task<C> {
    scope: Scope,
    touched: FxHashSet<Id>,
    unverifiable: FxHashSet<Id>,
    to_candidate: Box<ToCandidate<C>>,
}

#[derive(Clone)]
pub struct Reduction<C> {
    pub best: C,
    pub memory: Rc<Memory>,
    task: Rc<Task<C>>,
    module: Module,
    /// Past the last stage, only the compaction of ids is left, and then nothing.
    stage: usize,
    round_has_gained: bool,
    /// The cuts of a group that failed.
    failed_group: Rc<FxHashSet<Key>>,
}

struct Offer {
    pass: &'static Pass,
    cut: Cut,
    key: Key,
    context: Context,
    status: Status,
    risk: f64,
}

impl<C: Clone + 'static> Reduction<C> {
    /// `best` is the interesting candidate that `module` stands for. The bug is thought to be near
    /// the `touched` ids. `memory` may come from an earlier reduction of the same code.
    pub fn new(
        (module, best): (Module, C),
        scope: Scope,
        touched: FxHashSet<Id>,
        mut memory: Memory,
        to_candidate: impl Fn(&Module) -> Option<C> + 'static,
    ) -> Self {
        let functions = scope.functions(&module).map(Function::id);
        let unverifiable = functions
            .filter(|&id| module.verify_function(id).is_err())
            .collect();
        let task = Rc::new(Task {
            scope,
            touched,
            unverifiable,
            to_candidate: Box::new(to_candidate),
        });
        memory.begin_round();
        let (memory, failed_group) = (Rc::new(memory), Rc::default());
        Reduction {
            best,
            memory,
            task,
            module,
            stage: 0,
            round_has_gained: false,
            failed_group,
        }
    }

    fn offers(&self, stage: &'static [Pass], analysis: &Analysis, size: Size) -> Vec<Offer> {
        let cuts = stage.iter().flat_map(|pass| {
            (pass.cuts)(analysis)
                .into_iter()
                .map(move |cut| (pass, cut))
        });
        let offer = |(pass, cut): (&'static Pass, Cut)| {
            let key = Key {
                pass: pass.name,
                subject: cut.subject,
                detail: cut.detail,
            };
            let context = Context {
                surroundings: analysis.surroundings(cut.subject),
                size,
            };
            let status = self.memory.status(&key, context);
            Offer {
                pass,
                cut,
                key,
                context,
                status,
                risk: 0.0,
            }
        };
        cuts.map(offer).collect()
    }

    /// A bug needs few things however large the module, though one that has needed many needs more.
    fn assess(&self, open: &mut [Offer], failures: usize) {
        let weight = |offer: &Offer| {
            if offer
                .cut
                .affects
                .iter()
                .any(|id| self.task.touched.contains(id))
            {
                TOUCHED_WEIGHT
            } else {
                1.0
            }
        };
        let share = (1.5 + 0.5 * failures as f64) / open.iter().map(weight).sum::<f64>();
        for offer in open.iter_mut() {
            let is_retry = offer.status == Status::WorthRetrying;
            offer.risk = if is_retry {
                RISK_OF_RETRY
            } else {
                offer.pass.risk.min(share * weight(offer))
            };
        }
        open.sort_by(|a, b| a.cut.rank.cmp(&b.cut.rank).then(a.risk.total_cmp(&b.risk)));
    }

    /// The next group to test, and the chance that it passes.
    fn choose<'o>(&self, open: &'o [Offer]) -> (Vec<&'o Offer>, f64) {
        let mut failed_group: Vec<&Offer> = open
            .iter()
            .filter(|offer| self.failed_group.contains(&offer.key))
            .collect();
        if !failed_group.is_empty() {
            let half = failed_group.iter().map(|offer| offer.risk).sum::<f64>() / 2.0;
            let mut risk = 0.0;
            let count = failed_group
                .iter()
                .take_while(|offer| (risk += offer.risk, risk <= half * 1.001).1)
                .count();
            let odds = if failed_group.len() == 1 { 0.05 } else { 0.5 };
            failed_group.truncate(count.max(1));
            return (failed_group, odds);
        }
        let (mut group, mut odds) = (vec![], 1.0);
        for offer in open
            .iter()
            .take_while(|offer| offer.cut.rank == open[0].cut.rank)
        {
            if !group.is_empty() && odds * (1.0 - offer.risk) < LEAST_ODDS {
                break;
            }
            odds *= 1.0 - offer.risk;
            group.push(offer);
        }
        (group, odds)
    }

    /// `None` when the stage has nothing left to ask.
    fn ask_in(
        &mut self,
        stage: &'static [Pass],
        candidates: &Candidates<C>,
    ) -> Option<Question<Self>> {
        let (failed, mut open): (Vec<_>, Vec<_>) = self
            .offers(stage, candidates.analysis, candidates.size)
            .into_iter()
            .partition(|it| it.status == Status::Failed);
        open.retain(|offer| offer.status != Status::Useless);
        let is_inherited =
            |offer: &&Offer| offer.pass.failure_is_inherited && !self.memory.is_thorough;
        let needed: Vec<Id> = failed
            .iter()
            .filter(is_inherited)
            .map(|offer| offer.cut.subject)
            .collect();
        let is_promising = |group: &[&Offer]| candidates.is_promising(&cuts_of(group), &needed);
        self.assess(&mut open, failed.len());
        while !open.is_empty() {
            let (chosen, odds) = self.choose(&open);
            let group = largest_subset(&chosen, is_promising);
            let made = if group.is_empty() {
                None
            } else {
                candidates.make(&cuts_of(&group))
            };
            let in_group: FxHashSet<Key> = group.iter().map(|offer| offer.key).collect();
            // A cut that only clashes with another gets its turn later.
            let is_useless = |offer: &&Offer| {
                made.is_none() || !in_group.contains(&offer.key) && !is_promising(&[offer])
            };
            let useless: FxHashSet<Key> = chosen
                .iter()
                .copied()
                .filter(is_useless)
                .map(|offer| offer.key)
                .collect();
            useless
                .iter()
                .for_each(|&key| Rc::make_mut(&mut self.memory).note_useless(key));
            let Some((module, candidate)) = made else {
                open.retain(|offer| !useless.contains(&offer.key));
                continue;
            };
            debug_assert!(
                Size::of(&module, self.task.scope) < candidates.size,
                "a reduction must end"
            );
            let mut otherwise = Reduction {
                failed_group: Rc::new(in_group),
                ..self.clone()
            };
            if let [only] = group[..] {
                Rc::make_mut(&mut otherwise.memory).note_failure(only.key, only.context);
            }
            let if_interesting = Reduction {
                best: candidate.clone(),
                module,
                round_has_gained: true,
                ..self.clone()
            };
            return Some(Question {
                candidate,
                odds,
                if_interesting,
                otherwise,
            });
        }
        None
    }

    /// Starts another round if one could gain anything. Bodies get no thorough rounds, since every
    /// shrink pays for theirs.
    fn end_round(&mut self) {
        let memory = Rc::make_mut(&mut self.memory);
        let has_gained = std::mem::take(&mut self.round_has_gained);
        if has_gained
            || self.task.scope.is_module() && !std::mem::replace(&mut memory.is_thorough, true)
        {
            memory.begin_round();
            self.stage = 0;
        }
    }

    fn ask_to_compact(self) -> Option<Question<Self>> {
        let module = passes::compact_ids(&self.module).filter(|_| self.task.scope.is_module())?;
        let candidate = (self.task.to_candidate)(&module)?;
        let otherwise = Reduction {
            stage: self.stage + 1,
            ..self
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

fn cuts_of<'o>(group: &[&'o Offer]) -> Vec<&'o Cut> {
    group.iter().map(|offer| &offer.cut).collect()
}

impl<C: Clone + 'static> Search for Reduction<C> {
    type Candidate = C;

    fn ask(&self) -> Option<Question<Self>> {
        let Task {
            scope,
            ref unverifiable,
            ref to_candidate,
            ..
        } = *self.task;
        let (stages, analysis) = (passes::stages(scope), Analysis::new(&self.module, scope));
        let candidates = Candidates {
            analysis: &analysis,
            size: Size::of(&self.module, scope),
            to_candidate,
            unverifiable,
        };
        let mut state = self.clone();
        while let Some(stage) = stages.get(state.stage) {
            if let Some(question) = state.ask_in(stage, &candidates) {
                return Some(question);
            }
            (state.stage, state.failed_group) = (state.stage + 1, Rc::default());
            if state.stage == stages.len() {
                state.end_round();
            }
        }
        (state.stage == stages.len()).then(|| state.ask_to_compact())?
    }
}
