//! Why a shrink has no result, or could not go on.

use std::io;
use std::path::{Path, PathBuf};

use crate::test::{Ending, JudgeError};

#[derive(Debug, thiserror::Error)]
pub enum ShrinkError {
    #[error("{}: it holds no transformations, so there is nothing to shrink. Check that it is the right file", .0.display())]
    NoTransformations(PathBuf),
    #[error("nothing to shrink: {0}")]
    NothingApplies(String),
    #[error(
        "{}: the validator rejects the original shader:\n{complaint}\nIf it needs a relaxed rule, pass that flag, such as \
         --scalar-block-layout. To go on regardless, pass --no-validate",
        path.display()
    )]
    InvalidOriginal { path: PathBuf, complaint: String },
    #[error(
        "{}: the validator rejects the variant that it replays to:\n{complaint}\nspirv-fuzz sometimes makes invalid shaders, \
         on which a driver may fail. To go on regardless, pass --no-validate",
        path.display()
    )]
    InvalidVariant { path: PathBuf, complaint: String },
    #[error(
        "{subject} is not interesting, so there is nothing to shrink\n  test:     {command}\n  expected: {expected}\n  \
         got:      {ending}\n  output:   {output}\n{}",
        advice(*ending)
    )]
    NotInteresting {
        subject: &'static str,
        command: String,
        expected: String,
        ending: Ending,
        output: String,
    },
    #[error("interrupted before the first test had finished")]
    Interrupted,
    #[error("--max-tests is too small for one verdict. Allow at least as many runs as --repeat")]
    NoBudget,
    #[error("stopped before improving on the results in {}, which stay as they were. Add --resume to go on", .0.display())]
    Behind(PathBuf),
    #[error(transparent)]
    Judge(#[from] JudgeError),
    #[error("cannot write {}: {error}. {}", path.display(), write_advice(error))]
    Write { path: PathBuf, error: io::Error },
    #[error("{} is an input, and would be overwritten. Choose another output with -o", .0.display())]
    OverwritesInput(PathBuf),
    #[error("{} is in use by another run. Wait for it, or choose another directory with -o", .0.display())]
    InUse(PathBuf),
    #[error(
        "{} already holds results. Pass --resume to go on from them or --force to replace them, or choose another directory with -o",
        .0.display()
    )]
    HoldsResults(PathBuf),
    #[error("cannot resume from {}: {reason}. Pass --force instead to start over, or choose another directory with -o", path.display())]
    CannotResume { path: PathBuf, reason: &'static str },
}

impl ShrinkError {
    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> ShrinkError {
        move |error| ShrinkError::Write {
            path: path.to_owned(),
            error,
        }
    }
}

fn advice(ending: Ending) -> &'static str {
    match ending {
        Ending::TimedOut => "Raise --timeout, or pass --hang if the hang is the bug",
        Ending::Signalled(_) => "Pass --crash if the crash is the bug",
        Ending::Exited(_) => {
            "Try the test by hand; `spirv-shrink replay` writes a recording's variant. To look for a failure, `spirv-shrink SEQ` takes --crash, --grep or \
             --exit-code; if it fails only sometimes, --repeat"
        }
    }
}

fn write_advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "Earlier results are whole. Free some space and run it again, with --resume for a shrink"
        }
        _ => "Check that its folder exists and is writable, or choose another place with -o",
    }
}
