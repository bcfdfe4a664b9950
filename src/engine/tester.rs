//! From runs of the test to verdicts in the checkpoint.

use std::cell::Cell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::checkpoint::{Checkpoint, Entry, Observed, Round};
use super::output::OutputFolder;
use super::runs::{Order, Runs};
use super::screen::Screen;
use super::{Content, EngineError, Event, Observer, Progress, Stop};
use crate::support::{Cancellation, Digest};
use crate::test::policy::{Decision, Purpose, Tally};
use crate::test::{Baseline, Filtering, Finding, Harness, Observation, Patience, Verdict};

/// How often progress is shown.
const TICK: Duration = Duration::from_millis(250);
/// When the first run has no time limit, the user gets a hint after this long.
const SLOW_START: Duration = Duration::from_secs(60);

pub struct Tester<'t, C> {
    pub runs: Runs<'t, C>,
    pub checkpoint: Checkpoint,
    /// The candidates about which the test could not tell. They are not stored, so that a resumed
    /// reduction asks again.
    pub skipped: HashSet<Digest>,
    /// Those that have had a second try, after the device came back.
    pub retried: HashSet<Digest>,
    /// Refuses the candidates that are not worth a run, if the test makes demands.
    pub screen: Option<Screen>,
    /// The input's.
    pub input: Digest,
    /// What to show while waiting, but for the number of runs.
    pub progress: Progress,
    pub progress_shown: Cell<Instant>,
    pub context: Context<'t>,
}

/// What a reduction is lent, and never changes.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub harness: &'c Harness<'c>,
    pub output: Option<&'c OutputFolder>,
    pub cancellation: &'c Cancellation,
    pub observer: &'c dyn Observer,
}

/// What came of waiting for one run.
pub enum Step<C> {
    /// It is in the checkpoint.
    Recorded(Observation),
    Cancelled,
    Inconclusive(Candidate<C>, String),
}

impl<C: Content> Tester<'_, C> {
    /// How often the test has been started, before a resume too.
    pub fn total_runs(&self) -> u64 {
        self.checkpoint.earlier_runs + self.runs.started()
    }

    pub fn entry(&self, candidate: &Candidate<C>) -> Option<&Entry> {
        self.checkpoint.get(candidate.digest(), Round::Search)
    }

    /// Whether it is interesting, if that has been decided.
    pub fn known(&self, candidate: &Candidate<C>) -> Option<bool> {
        let verdict = self.entry(candidate).and_then(|entry| entry.verdict);
        let is_refused = || self.screen.as_ref().is_some_and(|it| !it.admits(candidate));
        let skipped =
            || (self.skipped.contains(candidate.digest()) || is_refused()).then_some(false);
        verdict
            .map(|it| it == Verdict::Interesting)
            .or_else(skipped)
    }

    /// Whether it was rejected on fewer runs than `purpose` needs.
    pub fn is_unsure(&self, candidate: &Candidate<C>, purpose: Purpose) -> bool {
        self.entry(candidate).is_some_and(|entry| {
            entry.may_be_reopened()
                && self.decide(purpose, entry.tally(), candidate.prior) != Decision::Reject
        })
    }

    fn decide(&self, purpose: Purpose, tally: Tally, prior: f64) -> Decision {
        let experience = self.checkpoint.experience(&self.input);
        self.context
            .harness
            .policy
            .decide(purpose, tally, prior, &experience)
    }

    /// Tests one candidate, with nothing beside it, until there is a verdict. Returns its last run.
    pub fn settle(
        &mut self,
        candidate: &Candidate<C>,
        purpose: Purpose,
    ) -> Result<Observation, Stop> {
        self.wind_down()?;
        let round = round_of(purpose);
        loop {
            match self.step(&[candidate], purpose)? {
                Step::Inconclusive(_, reason) => return Err(self.cannot_tell(reason).into()),
                Step::Recorded(last) => {
                    let entry = self.checkpoint.get(candidate.digest(), round);
                    if entry.is_some_and(|entry| entry.verdict.is_some()) {
                        return Ok(last);
                    }
                }
                Step::Cancelled => {}
            }
        }
    }

    pub fn cannot_tell(&self, reason: String) -> EngineError {
        EngineError::CannotTell {
            command: self.context.harness.description.command.clone(),
            reason,
        }
    }

    /// Waits for one run to end. `wanted` holds undecided candidates, the most urgent first.
    pub fn step(&mut self, wanted: &[&Candidate<C>], purpose: Purpose) -> Result<Step<C>, Stop> {
        if self.context.cancellation.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let checkpoint = &self.checkpoint;
        self.runs
            .steer(wanted, |it| order(checkpoint, it.digest(), purpose));
        let limit = self.context.harness.time_limit;
        let mut unlimited_since = limit
            .for_run(checkpoint.baseline.as_ref(), 1)
            .is_none()
            .then(Instant::now);
        while !self.runs.is_idle() {
            self.show_progress();
            if let Some((candidate, ended)) = self.runs.next(TICK) {
                self.pass_on_notices();
                return Ok(self.take(candidate, ended?, purpose)?);
            }
            let is_slow = |since: &mut Instant| since.elapsed() > SLOW_START;
            if unlimited_since.take_if(is_slow).is_some() {
                self.context.observer.note(
                    "the first test is still running; if a hang is the bug, pass --hang with --timeout",
                );
            }
        }
        Err(Stop::TestLimit)
    }

    fn pass_on_notices(&self) {
        let observer = self.context.observer;
        self.runs.notices().for_each(|it| observer.warn(&it));
    }

    pub fn show_progress_if_due(&self) {
        if self.progress_shown.get().elapsed() >= TICK {
            self.show_progress();
        }
    }

    fn show_progress(&self) {
        self.progress_shown.set(Instant::now());
        self.pass_on_notices();
        self.context.observer.event(Event::Progress(Progress {
            tests: self.total_runs(),
            ..self.progress
        }));
    }

    /// Cancels the runs of a search, keeping what comes in meanwhile.
    pub fn wind_down(&mut self) -> Result<(), EngineError> {
        self.runs.cancel_all();
        while !self.runs.is_idle() {
            if let Some((candidate, Ok(observation))) = self.runs.next(TICK) {
                self.take(candidate, observation, Purpose::Search)?;
            }
        }
        Ok(())
    }

    /// Cancels all runs and drops what they say, since they shared a device that was in trouble.
    pub fn abandon_runs(&mut self) {
        self.runs.cancel_all();
        while !self.runs.is_idle() {
            self.runs.next(TICK);
        }
    }

    fn take(
        &mut self,
        candidate: Candidate<C>,
        observation: Option<Observation>,
        purpose: Purpose,
    ) -> Result<Step<C>, EngineError> {
        let name = candidate.digest().short();
        let Some(observation) = observation else {
            log::debug!("{name}: cancelled");
            return Ok(Step::Cancelled);
        };
        let Observation { finding, run, .. } = &observation;
        log::debug!(
            "{name}: {finding:?} ({}) in {:.3?}",
            run.ending,
            run.duration
        );
        log::trace!("{name} printed: {}", run.excerpt());
        match finding {
            Finding::Inconclusive(reason) => {
                return Ok(Step::Inconclusive(candidate, reason.clone()));
            }
            Finding::OtherFailure => self.keep_other_bug(&candidate, &observation)?,
            Finding::Hit if self.checkpoint.baseline.is_none() => {
                self.checkpoint.baseline = Some(Baseline::of(&observation));
            }
            _ => {}
        }
        self.record(&candidate, &observation, purpose)?;
        Ok(Step::Recorded(observation))
    }

    fn record(
        &mut self,
        candidate: &Candidate<C>,
        observation: &Observation,
        purpose: Purpose,
    ) -> Result<(), EngineError> {
        let (prior, flags, candidate) = (candidate.prior, candidate.flags(), candidate.digest());
        let Observation { finding, run, .. } = observation;
        let mut entry = self.checkpoint.entry(candidate, round_of(purpose));
        let is_hit = *finding == Finding::Hit;
        let tally = entry.tally() + if is_hit { Tally::HIT } else { Tally::MISS };
        (entry.seconds, entry.runs) = (run.duration.as_secs_f64(), self.total_runs());
        if is_hit {
            // Only a candidate's first hit is looked at with the debugger.
            let new = observation.stack.as_ref().map(|it| it.backtrace.clone());
            let backtrace = new.or(entry.observed.and_then(|it| it.backtrace));
            entry.observed = Some(Observed {
                backtrace,
                ..Observed::of(run)
            });
        }
        let baseline = self.checkpoint.baseline.as_ref();
        match baseline.filter(|it| is_hit && it.signature == observation.signature) {
            Some(baseline) => entry.signature = baseline.full_signature(),
            None if is_hit || tally.hits == 0 && observation.signature.is_some() => {
                entry.signature = observation.full_signature();
            }
            None => {}
        }
        let failed_otherwise = tally.hits == 0 && entry.signature.is_some();
        if failed_otherwise && !self.context.harness.description.flags.is_empty() {
            entry.flags = Some(flags.to_vec());
        }
        let verdict = match (finding, self.decide(purpose, tally, prior)) {
            (Finding::Invalid, _) => Some(Verdict::Invalid),
            (_, Decision::RunAgain) => None,
            (_, Decision::Accept) => Some(Verdict::Interesting),
            (Finding::TimedOut, Decision::Reject) => Some(Verdict::TimedOut),
            (_, Decision::Reject) if failed_otherwise => Some(Verdict::OtherFailure),
            (_, Decision::Reject) => Some(Verdict::Boring),
        };
        if let Some(verdict) = verdict {
            log::info!(
                "{}: {verdict:?} ({purpose:?}, {tally:?})",
                candidate.short()
            );
        }
        Ok(self.checkpoint.record(entry.with(tally, verdict))?)
    }

    /// Saves the first candidate with each other signature.
    fn keep_other_bug(
        &self,
        candidate: &Candidate<C>,
        observation: &Observation,
    ) -> Result<(), EngineError> {
        let (Some(output), Some(signature)) = (self.context.output, &observation.full_signature())
        else {
            return Ok(());
        };
        let has_it = |entry: &Entry| {
            entry.verdict != Some(Verdict::Invalid) && entry.signature.as_ref() == Some(signature)
        };
        if !self.checkpoint.entries().any(has_it) {
            let (extension, bytes) = candidate.content().stored();
            self.context.observer.event(Event::OtherBug {
                path: output.keep_other_bug(signature, extension, &bytes)?,
                signature: signature.clone(),
            });
        }
        Ok(())
    }
}

fn round_of(purpose: Purpose) -> Round {
    Round::from(purpose == Purpose::Confirmation)
}

fn order(checkpoint: &Checkpoint, candidate: &Digest, purpose: Purpose) -> Order {
    let tally = checkpoint.tally(candidate);
    let is_known_to_tell = matches!(purpose, Purpose::Input | Purpose::Confirmation);
    Order {
        baseline: checkpoint.baseline.clone(),
        repetition: tally.runs(),
        filtering: if is_known_to_tell || tally.hits > 0 {
            Filtering::Done
        } else {
            Filtering::Failures
        },
        patience: if is_known_to_tell {
            Patience::Long
        } else {
            Patience::Short
        },
    }
}
