//! One sitting of a shrink: answers from the checkpoint or from tests, and the best result on disk.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::checkpoint::{Entry, Observed};
use super::output::{OutputDir, REDUCED_BUNDLE, REDUCED_SHADER, SUMMARY, other_bug_file};
use super::phases::Tester;
use super::summary::{Instructions, OtherBug, Remaining, Status, Summary, Tests, Transformations};
use super::trials::Trials;
use super::{EarlierResults, Interrupt, Observer, Outcome, Progress, Settings, ShrinkError};
use crate::judge::{Assessment, Baseline, Digest, Ending, Judge, Verdict};
use crate::recording::Opened;
use crate::replay::Variant;
use crate::search::{List, Oracle};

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
    is_saved: bool,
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
            phase: "testing the full variant",
            best: Candidate::new(full),
            is_saved: false,
            history: vec![],
        };
        let (inputs, test) = (Digest::of(&opened.recording.to_bundle()), settings.test.fingerprint());
        let resumed = match settings.earlier_results {
            EarlierResults::Resume => session.output.checkpoint.load(&inputs, &test)?,
            _ => None,
        };
        let baseline = match resumed {
            Some(baseline) => session.resume(baseline),
            None => session.establish(inputs, test)?,
        };
        baseline.signature.as_ref().inspect(|signature| observer.note(&format!("signature: {signature}")));
        session.trials.judge.baseline.get_or_init(|| baseline);
        session.output.sweep();
        session.accept(&session.best.clone());
        Ok(session)
    }

    fn resume(&mut self, baseline: Baseline) -> Baseline {
        let checkpoint = &mut self.output.checkpoint;
        self.earlier_runs = checkpoint.entries().map(|entry| entry.runs).max().unwrap_or(0);
        self.settings.test.timeout.inspect(|&limit| checkpoint.forget_timeouts_below(limit));
        self.observer.note(&format!("resuming after {} test runs", self.earlier_runs));
        baseline
    }

    /// Tests the full variant, and begins the checkpoint.
    fn establish(&mut self, inputs: Digest, test: Digest) -> Result<Baseline, ShrinkError> {
        let full = self.best.clone();
        let first = self.test_alone(&full).map_err(|stop| match stop {
            Stop::TestLimit => ShrinkError::NoBudget,
            Stop::Interrupted => ShrinkError::Interrupted,
            Stop::Failed(error) => error,
        })?;
        let Assessment { verdict, signature, run } = &first;
        let command = &self.settings.test.command;
        match (verdict, run.ending) {
            (Verdict::Interesting, _) => {}
            (_, Ending::Exited(status @ (126 | 127))) => {
                return Err(command.failed_inside(status, excerpt(&run.text())).into());
            }
            (_, ending) => {
                let expected = self.settings.test.matchers.to_string();
                return Err(ShrinkError::NotInteresting {
                    command: command.to_string(),
                    expected,
                    ending,
                    output: excerpt(&run.text()),
                });
            }
        }
        let baseline = Baseline { signature: signature.clone(), seconds: run.duration.as_secs_f64() };
        self.output.checkpoint.begin(inputs, test, baseline.clone())?;
        self.record(&full, &first, false)?;
        Ok(baseline)
    }

    /// Tests the result a second time, unless an earlier sitting has or no run is left.
    pub fn confirm(&mut self) -> Result<(), Stop> {
        self.enter("confirming");
        let best = self.best.clone();
        if self.output.checkpoint.get(best.digest(), true).is_none() {
            self.save_if_changed()?;
            match self.test_alone(&best) {
                Err(Stop::TestLimit) => {}
                second => self.record(&best, &second?, true)?,
            }
        }
        Ok(())
    }

    fn test_alone(&mut self, candidate: &Candidate) -> Result<Assessment, Stop> {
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
    fn next_verdict(&mut self, wanted: &[&Candidate]) -> Result<Option<(Candidate, Assessment)>, Stop> {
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
        candidate: &Candidate,
        assessment: &Assessment,
        confirmation: bool,
    ) -> Result<(), ShrinkError> {
        let Assessment { verdict, signature, run } = assessment;
        if let (Verdict::OtherFailure, Some(signature)) = (verdict, signature)
            && let Some(path) =
                self.output.keep_other_bug(signature, || candidate.variant.to_recording().to_bundle())?
        {
            self.observer.note(&format!("saved another failure as {}: {signature}", path.display()));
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
        let (transformations, instructions) = (self.transformations.remaining, self.instructions.reduced);
        Progress { phase: self.phase, transformations, instructions, tests: self.runs() }
    }

    /// Saving waits until a test is due, so that a resumed search, which passes through its earlier
    /// results again, does not put them back on disk.
    fn save_if_changed(&mut self) -> Result<(), ShrinkError> {
        if self.is_saved { Ok(()) } else { self.save(Status::Running).map(drop) }
    }

    fn save(&mut self, status: Status) -> Result<Summary, ShrinkError> {
        let summary = self.summary(status);
        let json = serde_json::to_string_pretty(&summary).expect("a summary is plain data") + "\n";
        let bundle = self.best.variant.to_recording().to_bundle();
        let files =
            [(SUMMARY, json.as_bytes()), (REDUCED_BUNDLE, &bundle), (REDUCED_SHADER, self.best.bytes())];
        self.output.write(if self.is_saved { &files[..1] } else { &files })?;
        self.is_saved = true;
        Ok(summary)
    }

    fn summary(&self, status: Status) -> Summary {
        let (checkpoint, test) = (&self.output.checkpoint, &self.settings.test);
        let with_verdict = |verdict| checkpoint.entries().filter(move |entry| entry.verdict == verdict);
        let others = with_verdict(Verdict::OtherFailure).filter_map(|entry| entry.signature.clone());
        let others: BTreeSet<_> =
            others.map(|signature| OtherBug { bundle: other_bug_file(&signature), signature }).collect();
        Summary {
            format_version: 1,
            status,
            original_is_interesting: self.transformations.remaining == 0,
            confirmed: checkpoint
                .get(self.best.digest(), true)
                .map(|entry| entry.verdict == Verdict::Interesting),
            test: test.command.to_string(),
            signature: checkpoint.get(self.best.digest(), false).and_then(|entry| entry.signature.clone()),
            validator: test.validator.as_ref().map(ToString::to_string),
            transformations: self.transformations,
            instructions: self.instructions,
            tests: Tests {
                runs: self.runs(),
                timed_out: with_verdict(Verdict::TimedOut).count(),
                invalid: with_verdict(Verdict::Invalid).count(),
            },
            seconds: self.started.elapsed().as_secs_f64(),
            // Thousands of descriptions would slow every save.
            remaining: if status == Status::Running { vec![] } else { Remaining::list(&self.best.variant) },
            other_bugs: others.into_iter().collect(),
        }
    }

    pub fn finish(mut self, status: Status) -> Result<Outcome, ShrinkError> {
        self.wind_down()?;
        let summary = self.save(status)?;
        let failure =
            self.output.checkpoint.get(self.best.digest(), false).and_then(|entry| entry.observed.clone());
        Ok(Outcome {
            summary,
            failure,
            neighbours: self.neighbours(status),
            history: self.history,
            reduced: self.best.variant,
            output: self.output,
        })
    }

    fn neighbours(&self, status: Status) -> Vec<Variant> {
        let items = self.best.items();
        // Only a finished search has tested them, and an unfinished one may have thousands.
        let removable = if status == Status::Minimal { 0..items.len() } else { 0..0 };
        let singles = removable.map(|at| self.best.keep(&[&items[..at], &items[at + 1..]].concat()));
        let passes = |it: &Candidate| {
            self.output.checkpoint.get(it.digest(), false).is_some_and(|it| it.verdict == Verdict::Boring)
        };
        singles.chain([self.best.keep(&[])]).filter(passes).map(|it| it.variant).collect()
    }
}

impl Oracle<Candidate> for Session<'_> {
    type Stop = Stop;

    fn jobs(&self) -> usize {
        self.settings.jobs
    }

    fn known(&self, candidate: &Candidate) -> Option<bool> {
        self.output
            .checkpoint
            .get(candidate.digest(), false)
            .map(|entry| entry.verdict == Verdict::Interesting)
    }

    fn work(&mut self, wanted: &[&Candidate]) -> Result<(), Stop> {
        self.save_if_changed()?;
        if let Some((candidate, assessment)) = self.next_verdict(wanted)? {
            self.record(&candidate, &assessment, false)?;
        }
        Ok(())
    }

    fn accept(&mut self, candidate: &Candidate) {
        self.transformations.remaining = candidate.variant.steps().len();
        self.instructions.reduced = candidate.variant.module().instruction_count();
        (self.best, self.is_saved) = (candidate.clone(), false);
        let tests = self.output.checkpoint.get(candidate.digest(), false).map_or(0, |entry| entry.runs);
        self.history.push(Progress { tests, ..self.progress() });
    }
}

impl Tester for Session<'_> {
    fn enter(&mut self, phase: &'static str) {
        self.phase = phase;
    }
}

/// The end of a test's output, indented to follow a label.
fn excerpt(output: &str) -> String {
    const LINES: usize = 40;
    let lines: Vec<String> = output.lines().map(|line| line.chars().take(400).collect()).collect();
    match lines.len() {
        0 => "(none)".into(),
        count => lines[count.saturating_sub(LINES)..].join("\n            "),
    }
}
