//! Why a triage cannot start or end. The failure of one case is no such reason.

use std::io;
use std::path::PathBuf;

use crate::sys::OutputError;

#[derive(Debug, thiserror::Error)]
pub enum TriageError {
    #[error("cannot read the folder {}: {error}. Name a folder that holds recordings, shaders or Amber scripts", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error(
        "there is no recording under {}, and no shader or script. Triage looks for *.transformations, \
         *.transformations_json, *.pb, sequences in *.json, *.spv, *.spvasm and *.amber",
        .0.display()
    )]
    NoCases(PathBuf),
    #[error("{} is where the results would go. Choose another directory with -o", .0.display())]
    InsideOutput(PathBuf),
    #[error(
        "{} holds the results of another test: the command, its script, the matchers or the validator differ. \
         Pass --force to replace them, or choose another directory with -o",
        .0.display()
    )]
    OtherTest(PathBuf),
    #[error(
        "{} holds a result made with {flags}. Pass just that to go on from it, or --force to start over, or choose \
         another directory with -o",
        path.display()
    )]
    OtherDepth { path: PathBuf, flags: &'static str },
    #[error("{} is not from a triage. Move it away, or choose another directory with -o", .0.display())]
    ForeignIndex(PathBuf),
    #[error("every case failed. The messages above say why")]
    AllFailed,
    #[error(transparent)]
    Output(#[from] OutputError),
}
