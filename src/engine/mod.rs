//! Running one reduction, from its first test to the files on disk.
//!
//! A [`Case`] offers searches. The [`Engine`] drives them: it answers each question from the
//! checkpoint or by running the test until the policy decides, keeps the best candidate on disk, and
//! tells an [`Observer`] what happens. Searches are deterministic, so the engine needs no other way
//! to resume or to undo a wrong verdict than to start them again over the stored verdicts.

mod candidate;
mod case;
pub mod cases;
mod checkpoint;
mod confirmation;
mod error;
mod events;
mod outcome;
mod output;
mod reduction;
mod results;
mod runs;
mod screen;
mod searches;
mod summary;
mod tester;
mod validation;

use std::path::PathBuf;

pub use case::{Case, Content, ResultFile, Size};
pub use checkpoint::Observed;
pub use error::EngineError;
#[cfg(feature = "cli")]
pub use error::Goal;
pub use events::{Event, Observer, Progress};
pub use outcome::{Outcome, Shaders};
pub use output::{
    MINIMAL_SCRIPT, MINIMAL_SHADER, OTHER_BUGS, OutputFolder, REDUCED_BUNDLE, REDUCED_SHADER,
    SUMMARY, discard, is_name_taken, is_output_file, other_bug_file, slug,
};
pub use reduction::{Engine, Stop, run};
pub use summary::{Recheck, Status, Summary};
pub use validation::{validate, validate_original};

#[derive(Clone)]
pub struct Settings {
    pub jobs: usize,
    pub max_tests: Option<u64>,
    pub confirmation: Confirmation,
    /// `None` keeps everything in memory.
    pub output: Option<Output>,
    pub original: Original,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            jobs: 1,
            max_tests: None,
            confirmation: Confirmation::Required,
            output: None,
            original: Original::Withheld,
        }
    }
}

/// Whether accepted candidates are ever tested again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confirmation {
    Required,
    Skipped,
}

/// Whether the report on a shader that was cut down holds the unreduced one too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Original {
    Withheld,
    Attached,
}

#[derive(Clone)]
pub struct Output {
    pub folder: PathBuf,
    pub earlier_results: EarlierResults,
}

/// What to do if the output folder holds results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EarlierResults {
    Refuse,
    Resume,
    Replace,
}

#[cfg(test)]
mod tests;
