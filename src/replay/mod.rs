//! Replaying a recording, and sequences made from it.
//!
//! Replay applies each step whose precondition holds and skips the rest. A search replays thousands of
//! sequences that start alike, so a [`Variant`] keeps snapshots of states on its way, and a sequence
//! derived from it starts from the last snapshot before their first difference.

mod fit;
mod snapshots;
mod validity;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub use fit::Fit;
use snapshots::Snapshots;
use validity::{Admission, stays_valid};

use crate::facts::Facts;
use crate::proto::Kind;
use crate::recording::{Recording, Step};
use crate::spirv::Module;
use crate::transform::{Context, OverflowPool, Refusal};

/// A shader with the transformations that made it. Clones share it.
///
/// Its steps all apply, and name any overflow ids that they drew. So they replay to the same module
/// whatever else is in the sequence, which is what lets a snapshot serve every sequence that starts
/// with the same steps.
#[derive(Clone)]
pub struct Variant(Rc<Replayed>);

struct Replayed {
    /// The original and its facts.
    origin: Rc<Recording>,
    steps: Vec<Step>,
    /// Where each step stood in the recording.
    positions: Vec<usize>,
    end: Context,
    snapshots: RefCell<Snapshots>,
    /// Whether the verifier accepts all that the steps changed.
    is_valid: OnceCell<bool>,
    binary: OnceCell<Arc<[u8]>>,
}

/// A step, with its position in the recording.
pub type Placed = (usize, Step);

/// Offers another message for the step at a position, which does not apply in this state.
pub type Adapt<'a> = dyn Fn(usize, &Context) -> Option<Kind> + 'a;

impl Variant {
    /// Replays the first `count` steps. The overflow pool starts above the ids of all of them.
    ///
    /// If all apply, the variant is spirv-fuzz's, valid or not. So it is up to SPIR-V 1.3, which is as far
    /// as spirv-fuzz goes. In a later version, a sequence that has lost steps also loses those that it
    /// would be invalid with.
    pub fn replay(recording: &Recording, count: usize) -> (Variant, Fit) {
        let (variant, fit) = Variant::replay_admitting(recording, count, Admission::Applicable);
        if fit.skipped.is_empty() || variant.module().version() < (1, 4) || variant.is_valid() {
            (variant, fit)
        } else {
            Variant::replay_admitting(recording, count, Admission::Valid)
        }
    }

    fn replay_admitting(
        recording: &Recording,
        count: usize,
        admission: Admission,
    ) -> (Variant, Fit) {
        let module = recording.module();
        let mut facts = Facts::default();
        let rejected = recording
            .facts
            .fact
            .iter()
            .enumerate()
            .filter(|(_, fact)| !facts.add(&module, fact));
        let mut fit = Fit::new(
            recording,
            &module,
            rejected.map(|(index, _)| index).collect(),
        );

        let overflow = pool(&module, &recording.steps);
        let start = Context {
            module,
            facts,
            overflow,
        };
        let mut replayed = Replayed {
            origin: Rc::new(recording.with_steps(vec![])),
            steps: vec![],
            positions: vec![],
            snapshots: RefCell::new(Snapshots::new(start.clone())),
            end: start,
            is_valid: OnceCell::new(),
            binary: OnceCell::new(),
        };
        for (position, step) in recording.steps.iter().enumerate().take(count) {
            fit.note(position, replayed.push(position, step, admission));
        }
        (Variant(Rc::new(replayed)), fit)
    }

    /// Replays another sequence on the same original, taking each step whose precondition holds.
    pub fn derive(&self, sequence: &[Placed]) -> Variant {
        self.derive_adapting(sequence, &|_, _| None)
    }

    /// As [`Variant::derive`], with a second chance for each step that is refused.
    pub fn derive_adapting(&self, sequence: &[Placed], adapt: &Adapt) -> Variant {
        self.derive_admitting(sequence, Admission::Applicable, adapt)
    }

    /// As [`Variant::derive_adapting`], without the steps that make the result invalid. If this variant
    /// is invalid itself, that may be what is wanted of it, and they stay.
    pub fn derive_valid(&self, sequence: &[Placed], adapt: &Adapt) -> Variant {
        let derived = self.derive_adapting(sequence, adapt);
        let fork = self.context_after(self.shared_steps(sequence));
        // In this order, since verifying all of this variant costs more and is seldom needed.
        if stays_valid(&fork.module, derived.module()) || !self.is_valid() {
            derived
        } else {
            self.derive_admitting(sequence, Admission::Valid, adapt)
        }
    }

    fn is_valid(&self) -> bool {
        let verify = || stays_valid(&self.0.snapshots.borrow().start().module, self.module());
        *self.0.is_valid.get_or_init(verify)
    }

    /// How many steps the sequence starts with that this variant starts with too.
    fn shared_steps(&self, sequence: &[Placed]) -> usize {
        let pairs = self.steps().iter().zip(sequence);
        pairs
            .take_while(|(mine, (_, other))| mine.is(other))
            .count()
    }

    fn derive_admitting(
        &self,
        sequence: &[Placed],
        admission: Admission,
        adapt: &Adapt,
    ) -> Variant {
        debug_assert!(sequence.is_sorted_by(|a, b| a.0 < b.0), "positions ascend");
        let shared = self.shared_steps(sequence);
        let mut end = self.context_after(shared);
        let snapshots = self.0.snapshots.borrow().up_to(shared);
        end.overflow = pool(
            &snapshots.start().module,
            sequence.iter().map(|(_, step)| step),
        );
        let mut replayed = Replayed {
            origin: self.0.origin.clone(),
            steps: self.steps()[..shared].to_vec(),
            positions: self.positions()[..shared].to_vec(),
            snapshots: RefCell::new(snapshots),
            end,
            is_valid: OnceCell::new(),
            binary: OnceCell::new(),
        };
        for (position, step) in &sequence[shared..] {
            if replayed.push(*position, step, admission).is_err()
                && let Some(adapted) = adapt(*position, &replayed.end)
            {
                // What still does not apply is skipped.
                let _ = replayed.push(*position, &Step::new(adapted), admission);
            }
        }
        Variant(Rc::new(replayed))
    }

    /// The module and the facts after the first `count` steps.
    pub fn context_after(&self, count: usize) -> Context {
        if count >= self.steps().len() {
            self.0.end.clone()
        } else {
            self.0.rebuild(count)
        }
    }

    pub fn module(&self) -> &Module {
        &self.0.end.module
    }

    /// The module's bytes, which are made only once.
    pub fn binary(&self) -> Arc<[u8]> {
        let encode = || self.module().to_bytes().into();
        self.0.binary.get_or_init(encode).clone()
    }

    pub fn facts(&self) -> &Facts {
        &self.0.end.facts
    }

    pub fn steps(&self) -> &[Step] {
        &self.0.steps
    }

    /// Where each step stood in the recording, in ascending order.
    pub fn positions(&self) -> &[usize] {
        &self.0.positions
    }

    /// The step that stood at `position` in the recording, if this variant has it.
    pub fn step_at(&self, position: usize) -> Option<&Step> {
        let index = self.positions().binary_search(&position).ok()?;
        Some(&self.steps()[index])
    }

    pub fn placed(&self) -> impl Iterator<Item = Placed> {
        self.positions()
            .iter()
            .copied()
            .zip(self.steps().iter().cloned())
    }

    /// The recording that replays to exactly this variant.
    pub fn to_recording(&self) -> Recording {
        self.0.origin.with_steps(self.steps().to_vec())
    }
}

impl Replayed {
    /// The state after `count` steps, from the nearest snapshot.
    fn rebuild(&self, count: usize) -> Context {
        let mut snapshots = self.snapshots.borrow_mut();
        let (done, mut cx) = snapshots.nearest(count);
        for kind in self.steps[done..count].iter().filter_map(Step::kind) {
            let outcome = kind.apply(&mut cx);
            debug_assert!(outcome == Ok(None), "a step that applied applies again");
        }
        snapshots.insert(count, cx.clone());
        cx
    }

    fn push(&mut self, position: usize, step: &Step, admission: Admission) -> Result<(), Refusal> {
        let kind = step
            .kind()
            .ok_or(Refusal::new("this release does not know its kind"))?;
        let overflow = self.end.overflow;
        let before = (admission == Admission::Valid).then(|| self.end.clone());
        let completed = kind.apply(&mut self.end)?;
        if let Some(before) = before.filter(|it| !stays_valid(&it.module, &self.end.module)) {
            self.end = before;
            return Err(Refusal::new("it would make the module invalid"));
        }
        // Many kinds lengthen some phi, call or interface, and hardly ever too far.
        if self.end.module.is_overlong() {
            self.end = Context {
                overflow,
                ..self.rebuild(self.steps.len())
            };
            return Err(Refusal::new(
                "it would make an instruction too long to encode",
            ));
        }
        self.steps
            .push(completed.map_or_else(|| step.clone(), Step::new));
        self.positions.push(position);
        Ok(())
    }
}

/// Starts above the original's ids and every fresh id that a step names, applicable or not.
fn pool<'s>(original: &Module, steps: impl IntoIterator<Item = &'s Step>) -> OverflowPool {
    OverflowPool::starting_at(
        steps
            .into_iter()
            .map(Step::id_bound)
            .fold(original.bound(), u32::max),
    )
}

impl Recording {
    /// Applies each transformation whose precondition holds, and returns the SPIR-V binary.
    pub fn replay(&self) -> Vec<u8> {
        Variant::replay(self, self.len()).0.module().to_bytes()
    }
}

#[cfg(test)]
mod tests;
