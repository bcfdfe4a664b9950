//! Recording under a validator, and dropping the steps that it rejects.
//!
//! The validator sees the whole variant once, which nearly always settles the matter. If it objects,
//! bisection finds a step that turns an accepted variant into a rejected one. Recording goes on from
//! just before that step with other random choices, and a pass that has failed twice is given up.
//! From then on the validator is asked more often, so that less work is lost to each rejection.

use super::Options;
use super::recorder::Recorder;
use super::schedule::Schedule;
use crate::recording::Recording;
use crate::replay::Variant;

/// How many steps are recorded after a rejection before the validator is asked again. It doubles
/// each time that the validator agrees.
const FIRST_BATCH: usize = 32;

/// Whoever runs a recording.
pub trait Supervisor {
    /// Why the recording must end early.
    type Stop;

    /// Called before each attempt at a step, with the number recorded so far.
    fn proceed(&mut self, recorded: usize) -> Result<(), Self::Stop>;

    /// What a validator has against this SPIR-V binary. `None` if it is valid, or nothing validates.
    fn complaint(&mut self, variant: &[u8]) -> Result<Option<String>, Self::Stop>;
}

/// A step that the validator rejected.
pub struct Dropped {
    pub kind: &'static str,
    pub complaint: String,
}

/// A new recording on the shader and facts of `start`, which the validator must accept. It is shorter
/// than asked only if the passes run out of things to do.
pub fn record_supervised<S: Supervisor>(
    start: &Recording,
    options: &Options,
    supervisor: &mut S,
) -> Result<(Recording, Vec<Dropped>), S::Stop> {
    let cx = Variant::replay(start, 0).0.context_after(0);
    let mut recorder = Recorder::new(cx, &start.facts, options.donors, options.seed);
    let mut schedule = Schedule::new(options.passes, &recorder.rng);
    let (mut accepted, mut batch, mut dropped) = (0, options.count, vec![]);
    while accepted < options.count {
        let goal = options.count.min(accepted + batch);
        while recorder.steps.len() < goal && !schedule.is_exhausted() {
            schedule.run_one(&mut recorder, |count| supervisor.proceed(count))?;
        }
        // Every step leaves a valid module, so the last pass may be cut short.
        let length = recorder.steps.len().min(options.count);
        if length == accepted {
            break;
        }
        let recording = start.with_steps(recorder.steps[..length].to_vec());
        let variant = match length == recorder.steps.len() {
            true => recorder.module().to_bytes(),
            false => recording.replay(),
        };
        let Some(mut complaint) = supervisor.complaint(&variant)? else {
            (accepted, batch) = (length, 2 * batch);
            continue;
        };
        let (variant, mut rejected) = (Variant::replay(&recording, length).0, length);
        while rejected - accepted > 1 {
            let middle = accepted.midpoint(rejected);
            match supervisor.complaint(&variant.context_after(middle).module.to_bytes())? {
                Some(earlier) => (rejected, complaint) = (middle, earlier),
                None => accepted = middle,
            }
        }
        let kind = recorder.steps[accepted].name();
        log::debug!("dropping step {accepted}, {kind}: {complaint}");
        dropped.push(Dropped { kind, complaint });
        schedule.take_back(accepted);
        recorder.steps.truncate(accepted);
        (recorder.cx, batch) = (variant.context_after(accepted), FIRST_BATCH);
    }
    recorder.steps.truncate(accepted);
    Ok((start.with_steps(recorder.steps), dropped))
}
