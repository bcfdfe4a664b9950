//! Making recordings, by transforming a shader at random.
//!
//! A pass proposes one transformation at a random place, after any that prepare for it. Whether it
//! applies is for replay's own preconditions to say, and whether the result is valid for the
//! verifier. What is left to a pass is what neither can see: the rules in `hazards.rs`.

mod declare;
mod hazards;
mod passes;
mod places;
mod recorder;
mod rng;
mod values;

pub use passes::{Pass, all_passes, pass_names, passes_named};
use recorder::Recorder;

use crate::recording::Recording;
use crate::replay::Variant;
use crate::spirv::Module;

/// A chosen pass gets this many places to try.
const TRIES: usize = 4;
/// After this many chosen passes in a row have found nothing to do, none is likely to.
const MOST_IDLE_PASSES: usize = 300;

/// All that decides a recording, apart from the shader and its facts.
pub struct Options<'a> {
    pub seed: u64,
    /// How many transformations to record.
    pub count: usize,
    pub donors: &'a [Module],
    /// `None` for a subset that the seed picks.
    pub passes: Option<&'a [&'static Pass]>,
}

/// A new recording on the shader and facts of `start`. It is shorter than asked only if the passes
/// run out of things to do.
pub fn record(start: &Recording, options: &Options) -> Recording {
    let cx = Variant::replay(start, 0).0.context_after(0);
    let mut recorder = Recorder::new(cx, &start.facts, options.donors, options.seed);
    let mut enabled = options
        .passes
        .map_or_else(|| passes::swarm(&recorder.rng), <[_]>::to_vec);
    run(&mut recorder, &enabled, options.count);
    if options.passes.is_none() {
        // Only a subset that has got stuck leaves anything to do here.
        enabled = all_passes().collect();
        run(&mut recorder, &enabled, options.count);
    }
    // Every step leaves a valid module, so the last pass may be cut short.
    recorder.steps.truncate(options.count);
    start.with_steps(recorder.steps)
}

fn run(recorder: &mut Recorder, enabled: &[&Pass], count: usize) {
    let weighted: Vec<&Pass> = enabled
        .iter()
        .flat_map(|&pass| std::iter::repeat_n(pass, pass.weight))
        .collect();
    let mut idle = 0;
    while recorder.steps.len() < count && idle < MOST_IDLE_PASSES {
        let Some(pass) = recorder.rng.pick(&weighted) else {
            return;
        };
        let before = recorder.steps.len();
        (0..TRIES).find_map(|_| recorder.attempt(pass.run));
        idle = if recorder.steps.len() > before {
            0
        } else {
            idle + 1
        };
    }
}

#[cfg(test)]
mod tests;
