//! The course of a reduction: the first test, the stages, and the end.

use std::collections::HashSet;
use std::time::Instant;

use super::candidate::Candidate;
use super::checkpoint::Checkpoint;
use super::error::Goal;
use super::output::OutputFolder;
use super::results::Disk;
use super::screen::Screen;
use super::searches::Trail;
use super::tester::{Context, Tester};
use super::{
    Case, Confirmation, EarlierResults, EngineError, Event, Observer, Outcome, Progress, Settings,
    Status, runs,
};
use crate::reduce::FlagSearch;
use crate::support::Cancellation;
use crate::test::policy::Purpose;
use crate::test::reference::Sought;
use crate::test::{Budget, Harness, TimeLimit};

const FIRST_PHASE: &str = "testing the input";

pub struct Engine<'e, K: Case> {
    pub(super) case: &'e K,
    pub(super) confirmation: Confirmation,
    pub(super) jobs: usize,
    pub(super) tester: Tester<'e, K::Content>,
    pub(super) trail: Trail<K::Content>,
    pub(super) disk: Disk,
    pub(super) started: Instant,
}

/// Why a search ends early.
pub enum Stop {
    TestLimit,
    Cancelled,
    /// A verdict that it relied on has changed.
    StartOver,
    Failed(EngineError),
}

impl<E: Into<EngineError>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

/// Reduces a case. One that is stopped early still has an outcome.
pub fn run<K: Case>(
    case: &K,
    harness: &Harness,
    settings: &Settings,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) -> Result<Outcome, EngineError> {
    let description = &harness.description;
    if let Some(folder) = &description.kept_files {
        observer.note(&format!("keeping temporary files in {}", folder.display()));
    }
    case.check(harness, &|| cancellation.is_cancelled())?;
    let start = Candidate::new(case.start(), description.flags.clone());
    let screen = Screen::new(harness, start.input(), case.name(), cancellation, observer)?;
    let inputs = case.paths().into_iter();
    let inputs = inputs.chain(description.files.iter().map(AsRef::as_ref));
    let claimed = settings.output.as_ref();
    let claimed = claimed.map(|output| OutputFolder::claim(output, inputs));
    let (output, journal) = claimed.transpose()?.unzip();

    let budget = Budget::new(settings.max_tests);
    let origin = start.input().clone();
    // The runs end with this call, and so before the folder is unlocked.
    let outcome = runs::scoped(harness, &origin, settings, &budget, cancellation, |runs| {
        let size = start.size();
        let mut engine = Engine {
            case,
            confirmation: settings.confirmation,
            jobs: settings.jobs,
            tester: Tester {
                runs,
                checkpoint: Checkpoint::new(journal),
                skipped: HashSet::new(),
                retried: HashSet::new(),
                screen,
                input: start.digest().clone(),
                progress_shown: Instant::now().into(),
                progress: Progress {
                    phase: FIRST_PHASE,
                    transformations: size.transformations,
                    instructions: size.instructions,
                    tests: 0,
                },
                context: Context {
                    harness,
                    output: output.as_ref(),
                    cancellation,
                    observer,
                },
            },
            trail: Trail::new(start),
            disk: Disk::default(),
            started: Instant::now(),
        };
        engine.begin(settings)?;
        engine.run_to_end()
    })?;
    Ok(Outcome { output, ..outcome })
}

impl<K: Case> Engine<'_, K> {
    /// Makes sure that the input is interesting, from the checkpoint or by testing it.
    fn begin(&mut self, settings: &Settings) -> Result<(), EngineError> {
        let Context {
            harness,
            output,
            observer,
            ..
        } = self.tester.context;
        let (inputs, test) = (self.case.digest(), &harness.description.fingerprint);
        let earlier_results = settings.output.as_ref().map(|it| it.earlier_results);
        if earlier_results == Some(EarlierResults::Resume)
            && self.tester.checkpoint.load(&inputs, test)?
        {
            self.adopt_earlier_results()?;
            if let TimeLimit::Fixed(limit) = harness.time_limit {
                self.tester.checkpoint.forget_timeouts_below(limit);
            }
            observer.event(Event::Resumed(self.tester.checkpoint.earlier_runs));
        } else {
            self.test_input()?;
            // A summary of another reduction must never stand beside this one's checkpoint.
            output.inspect(|output| output.remove_summary());
            self.tester.checkpoint.begin(inputs, test)?;
            let files = self.case.files(self.best());
            output.inspect(|output| output.remove_results_other_than(&files));
        }
        let baseline = self.tester.checkpoint.baseline.as_ref();
        if let Some(signature) = baseline.and_then(|it| it.full_signature()) {
            observer.event(Event::Signature(signature));
        }
        output.inspect(|output| output.sweep());
        Ok(())
    }

    fn test_input(&mut self) -> Result<(), EngineError> {
        let input = self.trail.best().clone();
        let last = match self.tester.settle(&input, Purpose::Input) {
            Ok(last) => last,
            Err(Stop::TestLimit) => return Err(EngineError::NoBudget),
            Err(Stop::Cancelled | Stop::StartOver) => return Err(EngineError::Cancelled),
            Err(Stop::Failed(error)) => return Err(error),
        };
        if self.tester.known(&input) == Some(true) {
            return Ok(());
        }
        let description = &self.tester.context.harness.description;
        Err(EngineError::NotInteresting {
            subject: self.case.name(),
            command: description.command.clone(),
            expected: description.expected.clone(),
            ending: last.run.ending,
            goal: match self
                .tester
                .context
                .harness
                .reference
                .as_ref()
                .map(|it| it.sought)
            {
                Some(Sought::Difference) => Goal::Difference,
                Some(Sought::WrongDriver | Sought::WrongTool) => Goal::WrongResult,
                Some(Sought::Other) | None => Goal::Other,
            },
            output: last.run.excerpt(),
        })
    }

    fn run_to_end(mut self) -> Result<Outcome, EngineError> {
        loop {
            return match self.run_stages() {
                Ok(()) => self.finish(Status::Minimal),
                Err(Stop::StartOver) => continue,
                Err(Stop::TestLimit) => self.finish(Status::TestLimit),
                Err(Stop::Cancelled) => self.finish(Status::Interrupted),
                Err(Stop::Failed(error)) => {
                    // Saving may be what failed, and then the first error is the one to report.
                    let _ = self.finish(Status::Failed);
                    Err(error)
                }
            };
        }
    }

    fn run_stages(&mut self) -> Result<(), Stop> {
        self.return_to_input();
        for stage in self.case.stages() {
            self.run_stage(stage)?;
            self.make_sure_of_rejections()?;
            self.confirm_best()?;
            self.trail.end_stage();
        }
        Ok(())
    }

    /// The flags and the case take turns until one of them gains nothing. The flags go first, since
    /// fewer of them make every later run quicker.
    fn run_stage(&mut self, stage: K::Stage) -> Result<(), Stop> {
        self.reduce_flags()?;
        loop {
            let before_case = self.trail.best().digest().clone();
            self.case.search(stage, self)?;
            let before_flags = self.trail.best().digest().clone();
            if before_flags == before_case {
                return Ok(());
            }
            self.reduce_flags()?;
            if *self.trail.best().digest() == before_flags {
                return Ok(());
            }
        }
    }

    fn reduce_flags(&mut self) -> Result<(), Stop> {
        let best = self.trail.best().clone();
        let presets = &self.tester.context.harness.description.presets;
        let search = FlagSearch::new(best.flags().clone(), presets);
        self.drive("reducing the flags", search, &|flags| {
            Candidate::new(best.content().clone(), flags.clone())
        })
        .map(drop)
    }
}
