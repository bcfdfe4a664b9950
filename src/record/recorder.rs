//! A recording in the making.

use std::cell::Cell;

use super::focus::Focus;
use super::rng::Rng;
use super::rules::Rules;
use crate::facts::Uniform;
use crate::proto::{FactSequence, Kind, UInt32Pair, fact};
use crate::recording::Step;
use crate::spirv::{Id, Module};
use crate::transform::{Context, OverflowPool};

/// Spelling out a product of two 4 x 4 matrices takes 312.
const MOST_IDS_IN_A_LIST: u32 = 320;

pub struct Recorder<'a> {
    /// The shader after `steps`.
    pub cx: Context,
    pub steps: Vec<Step>,
    pub rng: Rng,
    pub original: Module,
    pub rules: Rules,
    pub focus: Focus,
    pub uniforms: Vec<Uniform>,
    pub donors: &'a [Module],
    next_id: Cell<u32>,
}

impl<'a> Recorder<'a> {
    pub fn new(cx: Context, facts: &FactSequence, donors: &'a [Module], seed: u64) -> Self {
        let uniforms = facts.fact.iter().filter_map(|fact| match &fact.kind {
            Some(fact::Kind::ConstantUniformFact(it)) => cx
                .facts
                .uniform(it.uniform_buffer_element_descriptor.as_ref()?)
                .cloned(),
            _ => None,
        });
        let rng = Rng::new(seed);
        Recorder {
            steps: vec![],
            rules: Rules::of(&cx.module),
            focus: Focus::choose(&cx.module, &cx.module, &rng),
            rng,
            original: cx.module.clone(),
            uniforms: uniforms.collect(),
            donors,
            next_id: Cell::new(cx.module.bound().clamp(1, Id::MAX_BOUND)),
            cx,
        }
    }

    pub fn module(&self) -> &Module {
        &self.cx.module
    }

    /// An id that no step names yet, as messages hold it.
    pub fn fresh(&self) -> u32 {
        self.next_id.replace(self.next_id.get() + 1)
    }

    /// An id map that gives each key a fresh id.
    pub fn fresh_for(&self, keys: impl IntoIterator<Item = Id>) -> Vec<UInt32Pair> {
        keys.into_iter()
            .map(|Id(first)| UInt32Pair {
                first,
                second: self.fresh(),
            })
            .collect()
    }

    pub fn fresh_pair(&self) -> UInt32Pair {
        UInt32Pair {
            first: self.fresh(),
            second: self.fresh(),
        }
    }

    /// Records the transformation if it applies and leaves the module valid. A kind that can draw
    /// overflow ids may leave its id maps empty: it is recorded with them filled in.
    pub fn propose(&mut self, message: impl Into<Kind>) -> Option<()> {
        let kind = message.into();
        let mut next = Context {
            overflow: OverflowPool::starting_at(self.next_id.get()),
            ..self.cx.clone()
        };
        let completed = kind.apply(&mut next).ok()?;
        only_if(!next.module.is_overlong() && self.rules.allow(self.module(), &next.module))?;
        self.next_id.set(next.overflow.draw());
        self.steps.push(Step::new(completed.unwrap_or(kind)));
        self.cx = next;
        Some(())
    }

    /// Proposes a message that defines one fresh id, and returns that id.
    pub fn define<M: Into<Kind>>(&mut self, message: impl FnOnce(u32) -> M) -> Option<Id> {
        let id = self.fresh();
        self.propose(message(id)).map(|()| Id(id))
    }

    /// Proposes a message that must list exactly as many fresh ids as it uses. Only its precondition
    /// knows how many that is, so each length is tried.
    pub fn propose_with_ids<M: Into<Kind>>(
        &mut self,
        message: impl Fn(Vec<u32>) -> M,
    ) -> Option<()> {
        (1..=MOST_IDS_IN_A_LIST).find_map(|count| {
            self.attempt(|it| it.propose(message((0..count).map(|_| it.fresh()).collect())))
        })
    }

    /// Takes back all that `work` recorded, unless it succeeds.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (cx, length, next_id) = (self.cx.clone(), self.steps.len(), self.next_id.get());
        let outcome = work(self);
        if outcome.is_none() {
            self.cx = cx;
            self.steps.truncate(length);
            self.next_id.set(next_id);
        }
        outcome
    }
}

/// Gives up on a proposal, with `?`, unless the condition holds.
pub fn only_if(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Ids as messages hold them.
pub fn numbers(ids: impl IntoIterator<Item = Id>) -> Vec<u32> {
    ids.into_iter().map(|id| id.0).collect()
}
