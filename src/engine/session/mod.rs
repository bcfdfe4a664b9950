//! One sitting of a shrink: answers from the checkpoint or from tests, and the best result on disk.

mod confirmation;
mod results;

use std::time::{Duration, Instant};

use results::Unsaved;

use super::candidate::Candidate;
use super::checkpoint::{Entry, Observed};
use super::output::{MINIMAL_SHADER, OutputDir, REDUCED_BUNDLE, REDUCED_SHADER, SUMMARY};
use super::phases::Tester;
use super::specimen::{Source, Specimen};
use super::summary::{Instructions, Summary, Transformations};
use super::trials::Trials;
use super::{EarlierResults, Interrupt, Observer, Progress, Settings, ShrinkError};
use crate::recording::Opened;
use crate::replay::Variant;
use crate::search::Oracle;
use crate::test::{Assessment, Baseline, Digest, Judge, Verdict};

/// How often progress is shown while tests run.
const TICK: Duration = Duration::from_millis(100);
/// When the first test has no time limit, the user gets a hint after this long.
const SLOW_START: Duration = Duration::from_secs(60);

pub enum Stop {
    TestLimit,
    Interrupted,
    Failed(ShrinkError),
}

impl<E: Into<ShrinkError>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

pub struct Session<'s> {
    // First, so that tests end before the directory is unlocked.
    trials: Trials,
    output: OutputDir,
    settings: &'s Settings,
    interrupt: &'s Interrupt,
    observer: &'s dyn Observer,
    started: Instant,
    earlier_runs: u64,
    transformations: Transformations,
    instructions: Instructions,
    phase: &'static str,
    best: Candidate,
    /// The best variant, until a deep shrink goes on from it.
    smallest: Specimen,
    smallest_size: usize,
    /// Each shader that a deep shrink has accepted, in order.
    trail: Vec<Specimen>,
    unsaved: Unsaved,
    /// After a resume, the summary of the results on disk, until they are replaced.
    held: Option<Summary>,
    history: Vec<Progress>,
}

impl<'s> Session<'s> {
    /// Claims the output directory, and makes sure that `full` is interesting.
    pub fn start(
        opened: &Opened,
        full: Variant,
        judge: Judge,
        settings: &'s Settings,
        interrupt: &'s Interrupt,
        observer: &'s dyn Observer,
    ) -> Result<Self, ShrinkError> {
        let (applied, size) = (full.steps().len(), full.module().instruction_count());
        let inputs = opened.paths().chain(settings.test.command.files());
        let best = Candidate::new(full.clone());
        let mut session = Session {
            output: OutputDir::claim(&settings.output, settings.earlier_results, inputs)?,
            trials: Trials::new(judge, interrupt.clone()),
            settings,
            interrupt,
            observer,
            started: Instant::now(),
            earlier_runs: 0,
            transformations: Transformations {
                recorded: opened.recording.len(),
                applied,
                remaining: applied,
            },
            instructions: Instructions {
                original: full.context_after(0).module.instruction_count(),
                variant: size,
                reduced: size,
            },
            phase: if applied == 0 {
                "testing the shader"
            } else {
                "testing the full variant"
            },
            smallest: best.specimen.clone(),
            smallest_size: size,
            trail: vec![],
            best,
            unsaved: Unsaved::default(),
            held: None,
            history: vec![],
        };
        let (inputs, test) = (
            Digest::of(&opened.recording.to_bundle()),
            settings.test.fingerprint(),
        );
        let resumed = match settings.earlier_results {
            EarlierResults::Resume => session.output.checkpoint.load(&inputs, &test)?,
            _ => None,
        };
        let baseline = match resumed {
            Some(baseline) => session.resume(baseline)?,
            None => session.establish(inputs, test)?,
        };
        baseline
            .signature
            .as_ref()
            .inspect(|signature| observer.note(&format!("signature: {signature}")));
        session.trials.judge.baseline.get_or_init(|| baseline);
        session.output.sweep();
        session.improve(&session.smallest.clone());
        Ok(session)
    }

    fn resume(&mut self, baseline: Baseline) -> Result<Baseline, ShrinkError> {
        self.held = self.output.summary();
        if let Some(minimal) = self.held.as_ref().and_then(|held| held.minimal)
            && self
                .settings
                .deep
                .is_none_or(|deep| deep.keep_interface != minimal.keeps_interface)
        {
            let reason = if minimal.keeps_interface {
                "it was made with --deep --keep-interface"
            } else {
                "it was made with --deep, and without --keep-interface"
            };
            return Err(ShrinkError::CannotResume {
                path: self.settings.output.clone(),
                reason,
            });
        }
        let checkpoint = &mut self.output.checkpoint;
        self.earlier_runs = checkpoint
            .entries()
            .map(|entry| entry.runs)
            .max()
            .unwrap_or(0);
        self.settings
            .test
            .timeout
            .inspect(|&limit| checkpoint.forget_timeouts_below(limit));
        self.observer
            .note(&format!("resuming after test run {}", self.earlier_runs));
        Ok(baseline)
    }

    /// Tests the full variant, and begins the checkpoint.
    fn establish(&mut self, inputs: Digest, test: Digest) -> Result<Baseline, ShrinkError> {
        let full = self.smallest.clone();
        let first = self.test_alone(&full).map_err(|stop| match stop {
            Stop::TestLimit => ShrinkError::NoBudget,
            Stop::Interrupted => ShrinkError::Interrupted,
            Stop::Failed(error) => error,
        })?;
        let Assessment {
            verdict,
            signature,
            run,
        } = &first;
        if *verdict != Verdict::Interesting {
            return Err(ShrinkError::NotInteresting {
                subject: if self.is_bare() {
                    "the shader"
                } else {
                    "the full variant"
                },
                command: self.settings.test.command.to_string(),
                expected: self.settings.test.matchers.to_string(),
                ending: run.ending,
                output: run.excerpt(),
            });
        }
        let baseline = Baseline {
            signature: signature.clone(),
            seconds: run.duration.as_secs_f64(),
        };
        self.output.remove(&[SUMMARY]);
        self.output
            .checkpoint
            .begin(inputs, test, baseline.clone())?;
        self.record(&full, &first, false)?;
        self.output.remove(if self.is_bare() {
            &[REDUCED_SHADER, REDUCED_BUNDLE]
        } else {
            &[MINIMAL_SHADER]
        });
        Ok(baseline)
    }

    /// Whether there is only a shader to reduce, and no sequence.
    fn is_bare(&self) -> bool {
        self.transformations.recorded == 0
    }

    fn improve(&mut self, specimen: &Specimen) {
        self.smallest_size = specimen.module().instruction_count();
        (self.smallest, self.unsaved.minimal) = (specimen.clone(), true);
        if let Source::Variant(variant) = specimen.source() {
            self.transformations.remaining = variant.steps().len();
            self.instructions.reduced = self.smallest_size;
            self.best = Candidate {
                variant: variant.clone(),
                specimen: specimen.clone(),
            };
            self.unsaved.reduced = true;
        } else {
            self.trail.push(specimen.clone());
        }
        let tests = self
            .output
            .checkpoint
            .get(specimen.digest(), false)
            .map_or(0, |entry| entry.runs);
        self.history.push(Progress {
            tests,
            ..self.progress()
        });
    }

    fn test_alone(&mut self, candidate: &Specimen) -> Result<Assessment, Stop> {
        self.wind_down()?;
        loop {
            if let Some((_, assessment)) = self.next_verdict(&[candidate])? {
                return Ok(assessment);
            }
        }
    }

    /// Cancels all tests, keeping the verdicts that come in meanwhile.
    fn wind_down(&mut self) -> Result<(), ShrinkError> {
        self.trials.steer(&[], 0);
        while !self.trials.is_idle() {
            if let Some((candidate, Ok(Some(assessment)))) = self.trials.next(TICK) {
                self.record(&candidate, &assessment, false)?;
            }
        }
        Ok(())
    }

    /// Waits for a test to end. `None` if it ended without a verdict.
    fn next_verdict(
        &mut self,
        wanted: &[&Specimen],
    ) -> Result<Option<(Specimen, Assessment)>, Stop> {
        if self.interrupt.signal().is_some() {
            return Err(Stop::Interrupted);
        }
        self.trials.steer(wanted, self.settings.jobs);
        let mut hint_due = self.trials.judge.time_limit().is_none();
        while !self.trials.is_idle() {
            self.observer.progress(self.progress());
            if let Some((candidate, finding)) = self.trials.next(TICK) {
                return Ok(finding?.map(|assessment| (candidate, assessment)));
            } else if hint_due && self.started.elapsed() > SLOW_START {
                self.observer.note(
                    "the first test is still running; if a hang is the bug, pass --hang with --timeout",
                );
                hint_due = false;
            }
        }
        Err(Stop::TestLimit)
    }

    fn record(
        &mut self,
        candidate: &Specimen,
        assessment: &Assessment,
        confirmation: bool,
    ) -> Result<(), ShrinkError> {
        let Assessment {
            verdict,
            signature,
            run,
        } = assessment;
        if let (Verdict::OtherFailure, Some(signature)) = (verdict, signature)
            && !self
                .output
                .checkpoint
                .entries()
                .any(|it| it.verdict == *verdict && it.signature.as_ref() == Some(signature))
        {
            let path = self.output.keep_other_bug(signature, candidate)?;
            self.observer.note(&format!(
                "saved another failure as {}: {signature}",
                path.display()
            ));
        }
        self.output.checkpoint.record(Entry {
            shader: candidate.digest().clone(),
            verdict: *verdict,
            confirmation,
            signature: signature.clone(),
            observed: (*verdict == Verdict::Interesting).then(|| Observed::of(run)),
            seconds: run.duration.as_secs_f64(),
            runs: self.runs(),
        })
    }

    fn runs(&self) -> u64 {
        self.earlier_runs + self.trials.judge.runs()
    }

    fn progress(&self) -> Progress {
        let (transformations, instructions) = (self.transformations.remaining, self.smallest_size);
        Progress {
            phase: self.phase,
            transformations,
            instructions,
            tests: self.runs(),
        }
    }
}

impl<C: AsRef<Specimen>> Oracle<C> for Session<'_> {
    type Stop = Stop;

    fn jobs(&self) -> usize {
        self.settings.jobs
    }

    fn known(&self, candidate: &C) -> Option<bool> {
        let entry = self
            .output
            .checkpoint
            .get(candidate.as_ref().digest(), false);
        entry.map(|entry| entry.verdict == Verdict::Interesting)
    }

    fn work(&mut self, wanted: &[&C]) -> Result<(), Stop> {
        self.save_if_changed()?;
        let wanted: Vec<&Specimen> = wanted.iter().map(|candidate| candidate.as_ref()).collect();
        if let Some((candidate, assessment)) = self.next_verdict(&wanted)? {
            self.record(&candidate, &assessment, false)?;
        }
        Ok(())
    }

    fn accept(&mut self, candidate: &C) {
        self.improve(candidate.as_ref());
    }
}

impl Tester for Session<'_> {
    fn enter(&mut self, phase: &'static str) {
        self.phase = phase;
    }
}
