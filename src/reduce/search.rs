//! Choosing which cuts to test together.
//!
//! The stages of passes run in rounds until one changes nothing. Within a stage, each cut has a risk
//! that the bug needs what it removes. A test takes the safest cuts, as many as leave about even
//! odds. If it fails, that group is bisected down to one cut, which is remembered. It is tried
//! again only once the code near it has changed, or at the very end if anything has.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Scope;
use super::attempt::{Attempts, Realise, Size, largest_subset};
use super::memory::{Circumstances, Key, Memory, Standing};
use super::passes::{self, Pass};
use super::prelude::*;
use crate::search::{Question, Search};

/// A group grows while its chance of passing stays above this.
const LEAST_ODDS: f64 = 0.4;
/// How much likelier a cut is to fail if it affects what transformations touched.
const SUSPICION: f64 = 5.0;
const RISK_OF_RETRY: f64 = 0.7;

struct Task<C> {
    scope: Scope,
    touched: FxHashSet<Id>,
    unverifiable: FxHashSet<Id>,
    realise: Box<Realise<C>>,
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
    suspects: Rc<FxHashSet<Key>>,
}

struct Offer {
    pass: &'static Pass,
    cut: Cut,
    key: Key,
    circumstances: Circumstances,
    standing: Standing,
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
        realise: impl Fn(&Module) -> Option<C> + 'static,
    ) -> Self {
        let functions = scope.functions(&module).map(Function::id);
        let unverifiable = functions
            .filter(|&id| module.verify_function(id).is_err())
            .collect();
        let task = Rc::new(Task {
            scope,
            touched,
            unverifiable,
            realise: Box::new(realise),
        });
        memory.begin_round();
        let (memory, suspects) = (Rc::new(memory), Rc::default());
        Reduction {
            best,
            memory,
            task,
            module,
            stage: 0,
            round_has_gained: false,
            suspects,
        }
    }

    fn offers(&self, stage: &'static [Pass], survey: &Survey, size: Size) -> Vec<Offer> {
        let cuts = stage
            .iter()
            .flat_map(|pass| (pass.cuts)(survey).into_iter().map(move |cut| (pass, cut)));
        let offer = |(pass, cut): (&'static Pass, Cut)| {
            let key = Key {
                pass: pass.name,
                subject: cut.subject,
                detail: cut.detail,
            };
            let circumstances = Circumstances {
                surroundings: survey.surroundings(cut.subject),
                size,
            };
            let standing = self.memory.standing(&key, circumstances);
            Offer {
                pass,
                cut,
                key,
                circumstances,
                standing,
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
                SUSPICION
            } else {
                1.0
            }
        };
        let share = (1.5 + 0.5 * failures as f64) / open.iter().map(weight).sum::<f64>();
        for offer in open.iter_mut() {
            let is_retry = offer.standing == Standing::WorthRetrying;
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
        let mut suspects: Vec<&Offer> = open
            .iter()
            .filter(|offer| self.suspects.contains(&offer.key))
            .collect();
        if !suspects.is_empty() {
            let half = suspects.iter().map(|offer| offer.risk).sum::<f64>() / 2.0;
            let mut risk = 0.0;
            let count = suspects
                .iter()
                .take_while(|offer| (risk += offer.risk, risk <= half * 1.001).1)
                .count();
            let odds = if suspects.len() == 1 { 0.05 } else { 0.5 };
            suspects.truncate(count.max(1));
            return (suspects, odds);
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
    fn ask_in(&mut self, stage: &'static [Pass], attempts: &Attempts<C>) -> Option<Question<Self>> {
        let (failed, mut open): (Vec<_>, Vec<_>) = self
            .offers(stage, attempts.survey, attempts.size)
            .into_iter()
            .partition(|it| it.standing == Standing::Failed);
        open.retain(|offer| offer.standing != Standing::Useless);
        let is_inherited =
            |offer: &&Offer| offer.pass.failure_is_inherited && !self.memory.is_thorough;
        let vital: Vec<Id> = failed
            .iter()
            .filter(is_inherited)
            .map(|offer| offer.cut.subject)
            .collect();
        let is_promising = |group: &[&Offer]| attempts.is_promising(&cuts_of(group), &vital);
        self.assess(&mut open, failed.len());
        while !open.is_empty() {
            let (chosen, odds) = self.choose(&open);
            let group = largest_subset(&chosen, is_promising);
            let made = if group.is_empty() {
                None
            } else {
                attempts.make(&cuts_of(&group))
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
            let mut otherwise = Reduction {
                suspects: Rc::new(in_group),
                ..self.clone()
            };
            if let [only] = group[..] {
                Rc::make_mut(&mut otherwise.memory).note_failure(only.key, only.circumstances);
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
        let candidate = (self.task.realise)(&module)?;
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
            ref realise,
            ..
        } = *self.task;
        let (stages, survey) = (passes::stages(scope), Survey::new(&self.module, scope));
        let attempts = Attempts {
            survey: &survey,
            size: Size::of(&self.module, scope),
            realise,
            unverifiable,
        };
        let mut state = self.clone();
        while let Some(stage) = stages.get(state.stage) {
            if let Some(question) = state.ask_in(stage, &attempts) {
                return Some(question);
            }
            (state.stage, state.suspects) = (state.stage + 1, Rc::default());
            if state.stage == stages.len() {
                state.end_round();
            }
        }
        (state.stage == stages.len()).then(|| state.ask_to_compact())?
    }
}
