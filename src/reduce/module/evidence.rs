//! What failed tests say about candidates that have not been tested.
//!
//! A candidate's *loss* is the set of instructions that it lacks. If it fails, the bug needs at least
//! one of them. What a later, interesting candidate removes is struck from every such set, so the sets
//! narrow down to what is needed. A new candidate that loses a whole set would fail too, and one that
//! loses most of a set probably would. This carries knowledge from one pass to the next: once a store
//! is known to be needed, no run is spent on the loop, the function or the call around it.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::prelude::*;

#[derive(Default)]
pub struct Loss(FxHashSet<Tag>);

impl Loss {
    pub fn between(before: &Module, after: &Module) -> Loss {
        let tags = |module| Module::instructions(module).map(Instruction::tag);
        let left: FxHashSet<Tag> = tags(after).collect();
        // Blocks come and go with the code around them, and would blur what two losses share.
        let code = before
            .instructions()
            .filter(|inst| !matches!(inst.op, Op::Label | Op::Branch));
        Loss(
            code.map(Instruction::tag)
                .filter(|tag| !left.contains(tag))
                .collect(),
        )
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn shared_with(&self, other: &Loss) -> usize {
        self.0.intersection(&other.0).count()
    }
}

#[derive(Clone, Default)]
pub struct Evidence {
    /// None is empty, and none holds all of another.
    failures: Vec<Rc<Loss>>,
}

impl Evidence {
    pub fn note_failure(&mut self, loss: Loss) {
        if loss.len() > 0 && self.odds(&loss) > 0.0 {
            self.failures
                .retain(|failure| failure.shared_with(&loss) < loss.len());
            self.failures.push(Rc::new(loss));
        }
    }

    /// The bug does not need what an interesting candidate removed.
    pub fn note_removal(&mut self, loss: &Loss) {
        for failure in self
            .failures
            .iter_mut()
            .filter(|it| it.shared_with(loss) > 0)
        {
            *failure = Rc::new(Loss(&failure.0 - &loss.0));
        }
        self.failures.retain(|failure| failure.len() > 0);
    }

    /// What an interesting candidate rewrote may live on in another form, and still be needed.
    pub fn note_rewrite(&mut self, loss: &Loss) {
        self.failures
            .retain(|failure| failure.shared_with(loss) == 0);
    }

    /// The chance that a candidate spares what is known to be needed.
    pub fn odds(&self, loss: &Loss) -> f64 {
        let spared =
            |failure: &Rc<Loss>| 1.0 - failure.shared_with(loss) as f64 / failure.len() as f64;
        self.failures.iter().map(spared).fold(1.0, f64::min)
    }

    /// Whether a candidate with a smaller loss, all within this one, has failed.
    pub fn rules_out(&self, loss: &Loss) -> bool {
        let is_within = |it: &Rc<Loss>| it.len() < loss.len() && it.shared_with(loss) == it.len();
        self.failures.iter().any(is_within)
    }
}
