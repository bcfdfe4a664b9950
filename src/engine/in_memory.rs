//! Shrinking against a closure, with no processes or files.

use std::collections::HashMap;
use std::convert::Infallible;

use super::candidate::Candidate;
use super::phases::{self, Tester};
use crate::recording::Recording;
use crate::replay::Variant;
use crate::search::Oracle;
use crate::test::Digest;

struct Closure<F> {
    is_interesting: F,
    answers: HashMap<Digest, bool>,
}

impl<F: FnMut(&[u8]) -> bool> Oracle<Candidate> for Closure<F> {
    type Stop = Infallible;

    fn jobs(&self) -> usize {
        1
    }

    fn known(&self, candidate: &Candidate) -> Option<bool> {
        self.answers.get(candidate.specimen.digest()).copied()
    }

    fn work(&mut self, wanted: &[&Candidate]) -> Result<(), Infallible> {
        let specimen = &wanted[0].specimen;
        self.answers.insert(
            specimen.digest().clone(),
            (self.is_interesting)(specimen.bytes()),
        );
        Ok(())
    }

    fn accept(&mut self, _: &Candidate) {}
}

impl<F: FnMut(&[u8]) -> bool> Tester for Closure<F> {}

impl Recording {
    /// Finds a recording whose variant is still interesting, and from which no single
    /// transformation can be removed. The functions that it adds are cut down too. `None`
    /// if this recording's own variant is not interesting.
    ///
    /// `is_interesting` gets SPIR-V binaries, never the same one twice. Nothing validates them.
    pub fn shrink(&self, is_interesting: impl FnMut(&[u8]) -> bool) -> Option<Recording> {
        let full = Candidate::new(Variant::replay(self, self.len()).0);
        let mut closure = Closure {
            is_interesting,
            answers: HashMap::new(),
        };
        let Ok(()) = closure.work(&[&full]);
        closure.known(&full)?.then(|| {
            let Ok(best) = phases::run(full.variant, &mut closure);
            best.variant.to_recording()
        })
    }
}
