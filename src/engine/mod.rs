//! A whole shrink: its phases, its tests, and its output directory.

mod candidate;
mod checkpoint;
mod error;
mod in_memory;
mod output;
mod phases;
mod session;
mod specimen;
mod summary;
mod trials;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use checkpoint::Observed;
pub use error::ShrinkError;
pub use output::{
    MINIMAL_SHADER, OTHER_BUGS, OutputDir, REDUCED_BUNDLE, REDUCED_SHADER, SUMMARY, discard,
    other_bug_file, refuse_to_overwrite, slug, write_atomically,
};
use session::{Session, Stop};
pub use summary::{Status, Summary};

use crate::recording::Opened;
use crate::replay::Variant;
use crate::spirv::Module;
use crate::test::{Judge, Scratch, Test, Validator};

#[derive(Clone)]
pub struct Settings {
    pub test: Test,
    pub output: PathBuf,
    pub earlier_results: EarlierResults,
    pub jobs: usize,
    pub max_tests: Option<u64>,
    /// Whether to test the result once more.
    pub confirm: bool,
    pub deep: Option<Deep>,
}

/// How to go on from the reduced variant to a shader that need not compute the same.
#[derive(Clone, Copy)]
pub struct Deep {
    pub keep_interface: bool,
}

/// What to do if the output directory holds results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EarlierResults {
    Refuse,
    Resume,
    Replace,
}

/// Holds the number of the signal that asked us to stop, or zero.
#[derive(Clone, Default)]
pub struct Interrupt(pub Arc<AtomicUsize>);

impl Interrupt {
    pub fn signal(&self) -> Option<u8> {
        u8::try_from(self.0.load(Ordering::Relaxed))
            .ok()
            .filter(|&signal| signal != 0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub phase: &'static str,
    pub transformations: usize,
    pub instructions: usize,
    pub tests: u64,
}

/// Whoever watches a shrink.
pub trait Observer {
    /// Called often, changed or not.
    fn progress(&self, progress: Progress);
    fn note(&self, text: &str);
    fn warn(&self, text: &str);
}

pub struct Outcome {
    pub summary: Summary,
    pub reduced: Variant,
    /// The end of the test's run on `reduced`.
    pub failure: Option<Observed>,
    /// Only once a deep shrink has gone beyond the variant.
    pub minimal: Option<Minimal>,
    /// The variants that passed the test, of the original and those with one transformation fewer.
    pub neighbours: Vec<Variant>,
    /// The state after each improvement, from the full variant on.
    pub history: Vec<Progress>,
    /// Still locked, for the report.
    pub output: OutputDir,
}

/// The contents of `minimal.spv`.
pub struct Minimal {
    pub module: Module,
    /// The end of the test's run on it.
    pub failure: Option<Observed>,
}

/// Shrinks a recording into `settings.output`. A shrink that is stopped early still has an outcome.
pub fn shrink(
    opened: &Opened,
    settings: &Settings,
    interrupt: &Interrupt,
    observer: &dyn Observer,
) -> Result<Outcome, ShrinkError> {
    let (full, fit) = Variant::replay(&opened.recording, opened.recording.len());
    fit.facts_warning(opened)
        .inspect(|warning| observer.warn(warning));
    match fit.skip_warning(opened) {
        Some(why) if full.steps().is_empty() => return Err(ShrinkError::NothingApplies(why)),
        None if full.steps().is_empty() => {
            return Err(ShrinkError::NoTransformations(opened.sequence.clone()));
        }
        Some(warning) => observer.warn(&warning),
        None => {}
    }
    run(opened, full, settings, interrupt, observer)
}

/// Reduces the shader of a recording that has no transformations, as `settings.deep` says.
pub fn reduce(
    opened: &Opened,
    settings: &Settings,
    interrupt: &Interrupt,
    observer: &dyn Observer,
) -> Result<Outcome, ShrinkError> {
    run(
        opened,
        Variant::replay(&opened.recording, 0).0,
        settings,
        interrupt,
        observer,
    )
}

fn run(
    opened: &Opened,
    full: Variant,
    settings: &Settings,
    interrupt: &Interrupt,
    observer: &dyn Observer,
) -> Result<Outcome, ShrinkError> {
    if settings
        .max_tests
        .is_some_and(|runs| runs < settings.test.repeat.into())
    {
        return Err(ShrinkError::NoBudget);
    }
    let mut judge = Judge::new(settings.test.clone(), &opened.recording, settings.max_tests)?;
    judge.jobs = settings.jobs;
    if settings.test.keep_temps {
        observer.note(&format!(
            "keeping temporary files in {}",
            judge.scratch().root().display()
        ));
    }
    if let Some(validator) = &settings.test.validator {
        validate(validator, opened, &full, judge.scratch(), interrupt)?;
    }
    let mut session = Session::start(opened, full.clone(), judge, settings, interrupt, observer)?;
    let searched = phases::run(full, &mut session)
        .and_then(|best| {
            settings
                .deep
                .map_or(Ok(()), |deep| phases::run_deep(&best, deep, &mut session))
        })
        .and_then(|()| {
            if settings.confirm {
                session.confirm()
            } else {
                Ok(())
            }
        });
    match searched {
        Ok(()) => session.finish(Status::Minimal),
        Err(Stop::TestLimit) => session.finish(Status::TestLimit),
        Err(Stop::Interrupted) => session.finish(Status::Interrupted),
        Err(Stop::Failed(error)) => {
            // Saving may be what failed, and then the first error is the one to report.
            let _ = session.finish(Status::Failed);
            Err(error)
        }
    }
}

/// Requires that both the original and the variant are valid.
pub fn validate(
    validator: &Validator,
    opened: &Opened,
    variant: &Variant,
    scratch: &Scratch,
    interrupt: &Interrupt,
) -> Result<(), ShrinkError> {
    validate_original(validator, opened, scratch, interrupt)?;
    if variant.steps().is_empty() {
        return Ok(());
    }
    let complaint = complaint(validator, &variant.module().to_bytes(), scratch, interrupt)?;
    complaint.map_or(Ok(()), |complaint| {
        Err(ShrinkError::InvalidVariant {
            path: opened.sequence.clone(),
            complaint,
        })
    })
}

pub fn validate_original(
    validator: &Validator,
    opened: &Opened,
    scratch: &Scratch,
    interrupt: &Interrupt,
) -> Result<(), ShrinkError> {
    let complaint = complaint(validator, opened.recording.original(), scratch, interrupt)?;
    complaint.map_or(Ok(()), |complaint| {
        Err(ShrinkError::InvalidOriginal {
            path: opened.shader.clone(),
            complaint,
        })
    })
}

fn complaint(
    validator: &Validator,
    shader: &[u8],
    scratch: &Scratch,
    interrupt: &Interrupt,
) -> Result<Option<String>, ShrinkError> {
    let outcome = validator.check(shader, scratch, &|| interrupt.signal().is_some())?;
    outcome.map(Result::err).ok_or(ShrinkError::Interrupted)
}
