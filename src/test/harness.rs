//! A test with all that goes around each of its runs.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::thread;
use std::time::{Duration, Instant};

use super::Baseline;
use super::backtrace::Debugger;
use super::closure::ClosureTest;
use super::command_test::CommandTest;
use super::crash_sites::{CrashSites, Sample};
use super::presets::{self, Preset};
use super::reference::{Diagnosis, Reference};
use super::vulkan::{self, VulkanTest};
use super::{
    Check, Filter, Finding, Fingerprint, Input, Observation, Policy, Recovery, Repetition, Request,
    Temporaries, Test, TestError, TestSettings, TimeLimit, signature,
};
use crate::recording::Recording;
use crate::support::Cancellation;
use crate::sys::Ending;

const NO_DEBUGGER: &str = "the crash gives only a signal, so another bug could take its place. With gdb on PATH, \
                           its backtrace would tell them apart, and be in the report";

pub struct Harness<'t> {
    test: Box<dyn Test + 't>,
    filters: Vec<Box<dyn Filter>>,
    recovery: Arc<Recovery>,
    /// Whether a hit must fail as the baseline does.
    holds_to_signature: bool,
    pub crash_sites: CrashSites,
    pub policy: Box<dyn Policy>,
    pub time_limit: TimeLimit,
    pub description: Description,
    pub reference: Option<Reference>,
}

/// What messages, summaries and checkpoints say of a test.
pub struct Description {
    pub command: String,
    /// The words that take the place of `{flags}` at the start, and what some of them stand for.
    pub flags: Arc<[String]>,
    pub presets: Vec<Preset>,
    /// What a hit looks like.
    pub expected: String,
    pub validator: Option<String>,
    pub fingerprint: Fingerprint,
    /// `None` for a closure, which cannot be run again later.
    pub settings: Option<TestSettings>,
    /// The files that it consists of, which must not be overwritten.
    pub files: Vec<PathBuf>,
    /// Where its temporary files stay, if they do.
    pub kept_files: Option<PathBuf>,
}

/// How many runs may be started, on all threads together.
pub struct Budget {
    used: AtomicU64,
    most: u64,
}

/// What the caller lends to a run.
pub struct Supervision<'s> {
    pub budget: &'s Budget,
    pub cancellation: &'s Cancellation,
    pub filtering: Filtering,
    pub patience: Patience,
    /// In a reduction, what it began with, and so what the baseline is of.
    pub origin: Option<&'s Input>,
    /// Takes news for the user.
    pub notify: &'s dyn Fn(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filtering {
    /// The filters see a candidate that fails. Most do not, so this costs least.
    Failures,
    /// They have passed it already.
    Done,
}

/// How long to wait for a test that cannot tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// The candidate may be the cause, and then many others will be too.
    Short,
    /// The candidate has given an answer before, so the cause lies elsewhere.
    Long,
}

impl Patience {
    /// Before each further try.
    fn pauses(self) -> [Duration; 2] {
        match self {
            Patience::Short => [20, 100],
            Patience::Long => [500, 2000],
        }
        .map(Duration::from_millis)
    }
}

/// Why no more backtraces can be taken.
enum Halt {
    /// The request was stopped, or the budget is used up.
    Stopped,
    Failed(TestError),
}

impl<'t> Harness<'t> {
    /// For candidates that derive from the original of `recording`, whose steps do not matter here.
    pub fn for_command(settings: &TestSettings, recording: &Recording) -> Result<Self, TestError> {
        let command = CommandTest::new(settings.clone(), recording)?;
        let is_kept = settings.temporaries == Temporaries::Keep;
        let description = Description {
            command: settings.command.to_string(),
            flags: settings.flags.clone(),
            presets: presets::ask(&settings.command, &settings.flags),
            expected: settings.matchers.to_string(),
            validator: settings.validator.as_ref().map(ToString::to_string),
            fingerprint: Fingerprint::of(settings),
            settings: Some(settings.clone()),
            files: (settings.command.files().map(PathBuf::from))
                .chain(settings.pipeline.iter().flat_map(|it| it.source.paths()))
                .collect(),
            kept_files: is_kept.then(|| command.folder().to_owned()),
        };
        let validator = settings.validator.clone();
        Ok(Harness {
            test: if settings.command.is_own(vulkan::SUBCOMMAND) {
                Box::new(VulkanTest::new(command, settings.device.clone()))
            } else {
                Box::new(command)
            },
            filters: Vec::from_iter(validator.map(|it| Box::new(it) as Box<dyn Filter>)),
            recovery: settings.recovery.clone(),
            holds_to_signature: !settings.matchers.any_failure,
            crash_sites: CrashSites::default(),
            policy: settings.repetition.policy(),
            time_limit: settings.time_limit(),
            description,
            reference: Reference::of(settings, recording),
        })
    }

    pub fn for_closure(
        is_interesting: impl Fn(&[u8]) -> bool + Sync + 't,
        repetition: Repetition,
    ) -> Self {
        Harness {
            test: Box::new(ClosureTest(is_interesting)),
            filters: vec![],
            recovery: Arc::default(),
            holds_to_signature: false,
            crash_sites: CrashSites::default(),
            policy: repetition.policy(),
            time_limit: TimeLimit::Adaptive { first: None },
            reference: None,
            description: Description {
                command: "a closure".into(),
                flags: Arc::default(),
                presets: vec![],
                expected: "true".into(),
                validator: None,
                fingerprint: Fingerprint::of_closure(),
                settings: None,
                files: vec![],
                kept_files: None,
            },
        }
    }

    /// One run that tells something, or the last of a few that do not. `None` if the request was
    /// stopped or the budget used up first.
    pub fn observe(
        &self,
        request: &Request,
        supervision: &Supervision,
    ) -> Result<Option<Observation>, TestError> {
        let Some(mut observation) = self.run_until_it_tells(request, supervision)? else {
            return Ok(None);
        };
        let has_failed = matches!(observation.finding, Finding::Hit | Finding::OtherFailure);
        if has_failed && supervision.filtering == Filtering::Failures {
            match self.check(request.input, request.stop)? {
                None => return Ok(None),
                Some(Check::Passed) => {}
                Some(Check::Rejected { complaint }) => {
                    log::debug!("a filter rejects it: {complaint}");
                    observation.finding = Finding::Invalid;
                }
            }
        }
        let is_new_hit = request.baseline.is_none() || supervision.filtering == Filtering::Failures;
        if observation.finding == Finding::Hit && is_new_hit {
            return self.locate_crash(observation, request, supervision);
        }
        Ok(Some(observation))
    }

    /// Adds the stack to a hit whose signature is only a signal, and holds it to the baseline's. If
    /// the crash does not show under the debugger, nothing says that it is another.
    fn locate_crash(
        &self,
        mut hit: Observation,
        request: &Request,
        supervision: &Supervision,
    ) -> Result<Option<Observation>, TestError> {
        let is_vague = hit.signature.as_deref().is_some_and(signature::is_vague);
        let wanted = request.baseline.map(|it| it.frames.as_ref());
        let is_needed = is_vague && wanted != Some(None) && self.holds_to_signature;
        let Some(signal) = hit.run.ending.signal().filter(|_| is_needed) else {
            return Ok(Some(hit));
        };
        if Debugger::find().is_none() {
            static SAID: Once = Once::new();
            SAID.call_once(|| (supervision.notify)(NO_DEBUGGER.into()));
            return Ok(Some(hit));
        } else if !supervision.budget.take() {
            return Ok(wanted.is_none().then_some(hit));
        }
        let _shared = self.recovery.share_device();
        hit.stack = self.test.debug(request, signal)?;
        if let (Some(baseline), Some(Some(wanted)), Some(stack)) =
            (request.baseline, wanted, &hit.stack)
            && stack.frames != *wanted
        {
            let again = |sample| {
                let input = match (sample, supervision.origin) {
                    (Sample::Candidate, _) => request.input,
                    (Sample::Input, Some(origin)) => origin,
                    (Sample::Input, None) => return Ok(None),
                };
                if !supervision.budget.take() {
                    return Err(Halt::Stopped);
                }
                let stack = self.test.debug(&Request { input, ..*request }, signal);
                let stack = stack.map_err(Halt::Failed)?;
                // A run that was stopped has no backtrace either, but says nothing about the crash.
                (!(request.stop)()).then_some(stack).ok_or(Halt::Stopped)
            };
            let sites = &self.crash_sites;
            sites.note_wandering(baseline.other_frames.clone());
            match sites.is_another_bug(&stack.frames, wanted, again) {
                Ok(true) => hit.finding = Finding::OtherFailure,
                Ok(false) => {}
                Err(Halt::Stopped) => return Ok(None),
                Err(Halt::Failed(error)) => return Err(error),
            }
        }
        Ok((!(request.stop)()).then_some(hit))
    }

    /// Whether a reduction's `result`, which is in `file`, shows a bug. `output` is what the test printed
    /// for it. This may take two more runs, which no budget counts.
    pub fn diagnose(
        &self,
        result: &Input,
        file: &str,
        output: &str,
        baseline: Option<&Baseline>,
        cancellation: &Cancellation,
    ) -> Option<Diagnosis> {
        let stop = &|| cancellation.is_cancelled();
        let supervision = Supervision {
            budget: &Budget::new(None),
            cancellation,
            filtering: Filtering::Done,
            patience: Patience::Short,
            origin: None,
            notify: &|notice| log::warn!("{notice}"),
        };
        let rerun = |input: &Input| {
            let time_limit = self.time_limit.for_run(baseline, 1);
            let request = Request {
                input,
                baseline: None,
                time_limit,
                repetition: 0,
                stop,
            };
            let observation = self
                .observe(&request, &supervision)
                .map_err(|it| it.to_string())?;
            let Observation { finding, run, .. } = observation.ok_or("the run was stopped")?;
            match finding {
                Finding::Hit => Ok(Some(run.text())),
                Finding::Miss if run.ending == Ending::Exited(0) => Ok(None),
                _ => Err(format!("{}\n{}", run.ending, run.text())),
            }
        };
        self.reference
            .as_ref()?
            .diagnose(result, file, output, &rerun, stop)
    }

    fn run_until_it_tells(
        &self,
        request: &Request,
        supervision: &Supervision,
    ) -> Result<Option<Observation>, TestError> {
        let mut pauses = supervision.patience.pauses().into_iter();
        let mut has_timed_out = false;
        loop {
            let observation = self.recovery.guard(|| {
                if (request.stop)() || !supervision.budget.take() {
                    return Ok(None);
                }
                self.test.run(request)
            })?;
            let is_last = match observation.as_ref().map(|it| &it.finding) {
                Some(Finding::Inconclusive(reason)) => {
                    log::debug!("the test could not tell: {reason}");
                    false
                }
                // It may be the device that hangs. If it is the candidate, a second try shows that.
                Some(Finding::TimedOut) if self.recovery.has_command() => {
                    std::mem::replace(&mut has_timed_out, true)
                }
                _ => return Ok(observation),
            };
            // Also after the last try, since this very candidate may be what takes the device down.
            self.recovery
                .recover(supervision.cancellation, supervision.notify)?;
            match pauses.next().filter(|_| !is_last) {
                Some(pause) => wait(pause, request.stop),
                None => return Ok(observation),
            }
        }
    }
}

/// All of its filters, in order.
impl Filter for Harness<'_> {
    fn check(&self, input: &Input, stop: &dyn Fn() -> bool) -> Result<Option<Check>, TestError> {
        for filter in &self.filters {
            match filter.check(input, stop)? {
                Some(Check::Passed) => {}
                other => return Ok(other),
            }
        }
        Ok(Some(Check::Passed))
    }
}

fn wait(pause: Duration, stop: &dyn Fn() -> bool) {
    let started = Instant::now();
    while started.elapsed() < pause && !stop() {
        thread::sleep(Duration::from_millis(10));
    }
}

impl Budget {
    pub fn new(most: Option<u64>) -> Budget {
        Budget {
            used: AtomicU64::new(0),
            most: most.unwrap_or(u64::MAX),
        }
    }

    pub fn used(&self) -> u64 {
        self.used.load(Ordering::Relaxed)
    }

    pub fn left(&self) -> u64 {
        self.most - self.used()
    }

    fn take(&self) -> bool {
        let one_more = |used| (used < self.most).then(|| used + 1);
        self.used
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more)
            .is_ok()
    }
}
