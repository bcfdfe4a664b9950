//! What a reduction tells whoever watches it.

use std::fmt;
use std::path::PathBuf;

use crate::support::count;

/// Something that happened in a reduction. Its `Display` is a line for the user.
///
/// ```
/// use spirv_shrink::Event;
///
/// fn print(event: &Event) {
///     match event {
///         Event::Progress(_) => {}
///         Event::Improved(now) => println!("down to {} instructions", now.instructions),
///         other => println!("{other}"),
///     }
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Sent often while tests run or a search is at work, changed or not.
    Progress(Progress),
    /// A smaller candidate has become the best.
    Improved(Progress),
    /// Verdicts from this many earlier runs of the test were found in the output folder.
    Resumed(u64),
    /// The signature that every candidate's failure must have.
    Signature(String),
    /// A candidate failed in another way, and was saved.
    OtherBug {
        /// How it failed.
        signature: String,
        /// Where it is.
        path: PathBuf,
    },
    /// The best candidate did not show the bug again, so the search goes back to one that does.
    Refuted,
    /// The test could not tell about a candidate, for this reason, so it is passed over.
    Skipped(String),
    /// Anything else that is worth knowing.
    Note(String),
    /// Something is odd, though the work goes on.
    Warning(String),
}

/// Where a reduction stands.
///
/// ```
/// fn show(now: spirv_shrink::Progress) -> String {
///     format!("{}: {} instructions after {} runs", now.phase, now.instructions, now.tests)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, in words for the user.
    pub phase: &'static str,
    /// In the best candidate.
    pub transformations: usize,
    /// In the best candidate.
    pub instructions: usize,
    /// How often the test has been started.
    pub tests: u64,
}

pub trait Observer {
    fn event(&self, event: Event);

    fn note(&self, text: &str) {
        self.event(Event::Note(text.into()));
    }

    fn warn(&self, text: &str) {
        self.event(Event::Warning(text.into()));
    }
}

impl<F: Fn(Event)> Observer for F {
    fn event(&self, event: Event) {
        self(event);
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Event::Progress(progress) | Event::Improved(progress) => progress.fmt(f),
            Event::Resumed(runs) => write!(f, "resuming after test run {runs}"),
            Event::Signature(signature) => write!(f, "signature: {signature}"),
            Event::OtherBug { signature, path } => {
                write!(f, "saved another failure as {}: {signature}", path.display())
            }
            Event::Refuted => f.write_str(
                "the best candidate shows the bug only sometimes, or never did; going back to one that does",
            ),
            Event::Skipped(reason) => {
                write!(f, "skipping a candidate, since the test cannot tell: {reason}")
            }
            Event::Note(text) => f.write_str(text),
            Event::Warning(text) => write!(f, "warning: {text}"),
        }
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: ", self.phase)?;
        if self.transformations > 0 {
            write!(
                f,
                "{} left, ",
                count(self.transformations, "transformation")
            )?;
        }
        let tests = count(self.tests, "test");
        write!(f, "{} instructions, {tests} run", self.instructions)
    }
}
