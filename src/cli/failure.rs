//! Every way that a command can fail, and its exit status.

use std::io;

use crate::amber::ScriptError;
use crate::engine::{EngineError, Goal};
use crate::interpreter::NOT_DEFINED_STATUS;
use crate::recording::InputError;
use crate::sys::Ending;
use crate::sys::OutputError;
use crate::test::TestError;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Script(#[from] ScriptError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Test(#[from] TestError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A failure of one command, with the exit status that it documents for it.
    #[error("{error}")]
    Command {
        error: Box<dyn std::error::Error>,
        status: u8,
    },
    /// No error: as with cmp, the exit status is the answer.
    #[error("exit status {0}")]
    Answer(u8),
    #[error("{0}")]
    Usage(String),
    #[error("cannot write to standard output: {0}")]
    Stdout(io::Error),
}

impl Failure {
    pub fn status(&self) -> u8 {
        match self {
            Failure::Command { status, .. } | Failure::Answer(status) => *status,
            Failure::Usage(_) => 2,
            // Nothing was compared, so nothing is shown to be right.
            Failure::Engine(EngineError::NotInteresting {
                ending,
                goal: Goal::WrongResult,
                ..
            }) if *ending != Ending::Exited(0) => 1,
            Failure::Engine(EngineError::NotInteresting { .. }) => 3,
            Failure::Engine(EngineError::NotDefined { .. }) => NOT_DEFINED_STATUS,
            _ => 1,
        }
    }
}
