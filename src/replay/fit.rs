//! How well a recording fits its shader.

use crate::recording::{Opened, Recording, Step};
use crate::spirv::Module;
use crate::transform::Refusal;

/// What a replay had to pass over. In a whole recording on its own shader, that is nothing.
pub struct Fit {
    pub tried: usize,
    /// By position in the recording.
    pub skipped: Vec<(usize, Refusal)>,
    rejected_facts: Vec<usize>,
    looks_like_variant: bool,
}

impl Fit {
    pub(super) fn new(recording: &Recording, original: &Module, rejected_facts: Vec<usize>) -> Fit {
        // An original's id bound lies below the ids that are added, and a variant's among the last.
        let bounds = recording
            .steps
            .iter()
            .map(Step::id_bound)
            .filter(|&bound| bound > 0);
        let covered = bounds
            .clone()
            .filter(|&bound| bound <= original.bound())
            .count();
        let looks_like_variant =
            covered * 2 > bounds.clone().count() && bounds.max() >= Some(original.bound());
        Fit {
            tried: 0,
            skipped: vec![],
            rejected_facts,
            looks_like_variant,
        }
    }

    pub(super) fn note(&mut self, position: usize, outcome: Result<(), Refusal>) {
        self.tried += 1;
        self.skipped
            .extend(outcome.err().map(|refusal| (position, refusal)));
    }

    pub fn facts_warning(&self, opened: &Opened) -> Option<String> {
        let first = self.rejected_facts.first()?;
        Some(format!(
            "{}: ignoring {} of {} facts that do not fit the shader, first number {first}. A fact must name ids or a \
             uniform that the shader has, with a value of its type; check that both files belong together",
            opened.facts.as_ref()?.display(),
            self.rejected_facts.len(),
            opened.recording.facts.fact.len(),
        ))
    }

    /// How many transformations did not apply, the first reason, and the likely cause.
    pub fn skip_warning(&self, opened: &Opened) -> Option<String> {
        let (position, refusal) = self.skipped.first()?;
        let shader = opened.shader.display();
        let cause = if self.looks_like_variant {
            format!(
                "{shader} already has the ids that they add, so it may be the variant or another shader; name the original with --shader"
            )
        } else {
            let facts = if opened.facts.is_none() {
                ", that no --facts file is missing"
            } else {
                ""
            };
            format!(
                "Unless some were removed on purpose, check that {shader} is the shader it was recorded on{facts}, and \
                 that it comes from spirv-fuzz v2021.3 or later"
            )
        };
        Some(format!(
            "{}: {} of {} transformations do not apply. The first is number {position} ({}): {refusal}. {cause}",
            opened.sequence.display(),
            self.skipped.len(),
            self.tried,
            opened.recording.steps[*position].name(),
        ))
    }
}
