//! Making recordings, by transforming a shader at random.
//!
//! A pass proposes one transformation at a random place, after any that prepare for it. Whether it
//! applies is for replay's own preconditions to say, and whether the result is valid for the
//! verifier. What is left to a pass is what neither can see: the rules in `hazards.rs`.

mod declare;
mod dice;
mod hazards;
mod passes;
mod places;
mod recorder;
mod values;

pub use passes::{Pass, all_passes, pass_names, passes_named};
use recorder::Recorder;

use crate::recording::Recording;
use crate::replay::Variant;
use crate::spirv::Module;

/// A chosen pass gets this many places to try.
const TRIES: usize = 4;
/// After this many chosen passes in a row have found nothing to do, none is likely to.
const PATIENCE: usize = 300;

/// All that decides a recording, apart from the shader and its facts.
pub struct Recipe<'a> {
    pub seed: u64,
    /// How many transformations to record.
    pub count: usize,
    pub donors: &'a [Module],
    /// `None` for a subset that the seed picks.
    pub passes: Option<&'a [&'static Pass]>,
}

/// A new recording on the shader and facts of `start`. It is shorter than asked only if the passes
/// run out of things to do.
pub fn record(start: &Recording, recipe: &Recipe) -> Recording {
    let cx = Variant::replay(start, 0).0.context_after(0);
    let mut recorder = Recorder::new(cx, &start.facts, recipe.donors, recipe.seed);
    let mut enabled = recipe
        .passes
        .map_or_else(|| passes::swarm(&recorder.dice), <[_]>::to_vec);
    run(&mut recorder, &enabled, recipe.count);
    if recipe.passes.is_none() {
        // Only a subset that has got stuck leaves anything to do here.
        enabled = all_passes().collect();
        run(&mut recorder, &enabled, recipe.count);
    }
    // Every step leaves a valid module, so the last pass may be cut short.
    recorder.steps.truncate(recipe.count);
    start.with_steps(recorder.steps)
}

fn run(recorder: &mut Recorder, enabled: &[&Pass], count: usize) {
    let lots: Vec<&Pass> = enabled
        .iter()
        .flat_map(|&pass| std::iter::repeat_n(pass, pass.weight))
        .collect();
    let mut idle = 0;
    while recorder.steps.len() < count && idle < PATIENCE {
        let Some(pass) = recorder.dice.pick(&lots) else {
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
