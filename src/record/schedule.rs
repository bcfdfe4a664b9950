//! Which pass runs next.

use super::focus::Focus;
use super::passes::{Pass, all_passes, swarm};
use super::recorder::Recorder;
use super::rng::Rng;

/// A chosen pass gets this many places to try.
const TRIES: usize = 4;
/// After this many chosen passes in a row have found nothing to do, none is likely to.
const MOST_IDLE_PASSES: usize = 300;
/// A pass is given up once the validator has rejected this many of its steps.
const MOST_REJECTIONS: usize = 2;

pub struct Schedule {
    /// Each as often as its weight says.
    enabled: Vec<&'static Pass>,
    /// Whether all passes take over if those enabled run out of things to do.
    may_widen: bool,
    idle: usize,
    /// The pass that recorded each step.
    authors: Vec<&'static str>,
    /// The pass that recorded each rejected step.
    rejected: Vec<&'static str>,
}

impl Schedule {
    /// With no passes `named`, a random subset of them all.
    pub fn new(named: Option<&[&'static Pass]>, rng: &Rng) -> Schedule {
        Schedule {
            enabled: weighted(named.map_or_else(|| swarm(rng), <[_]>::to_vec)),
            may_widen: named.is_none(),
            idle: 0,
            authors: vec![],
            rejected: vec![],
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.idle >= MOST_IDLE_PASSES
    }

    /// Gives a random pass its turn. `proceed` is asked before each attempt.
    pub fn run_one<E>(
        &mut self,
        recorder: &mut Recorder,
        mut proceed: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let before = recorder.steps.len();
        debug_assert_eq!(self.authors.len(), before);
        let is_trusted = |pass: &&Pass| {
            let rejections = self.rejected.iter().filter(|&&name| name == pass.name);
            rejections.count() < MOST_REJECTIONS
        };
        if let Some(pass) = recorder.rng.pick(&self.enabled).copied().filter(is_trusted) {
            recorder.focus = Focus::choose(recorder.module(), &recorder.original, &recorder.rng);
            for _ in 0..TRIES {
                proceed(before)?;
                if recorder.attempt(pass.run).is_some() {
                    break;
                }
            }
            self.authors.resize(recorder.steps.len(), pass.name);
        }
        self.idle = if recorder.steps.len() > before {
            0
        } else {
            self.idle + 1
        };
        if self.is_exhausted() && std::mem::take(&mut self.may_widen) {
            (self.enabled, self.idle) = (weighted(all_passes()), 0);
        }
        Ok(())
    }

    /// Notes that the validator has rejected this step, which goes with all after it.
    pub fn take_back(&mut self, step: usize) {
        self.rejected.push(self.authors[step]);
        self.authors.truncate(step);
        self.idle = 0;
    }
}

fn weighted(passes: impl IntoIterator<Item = &'static Pass>) -> Vec<&'static Pass> {
    let repeated = |pass: &'static Pass| std::iter::repeat_n(pass, pass.weight);
    passes.into_iter().flat_map(repeated).collect()
}
