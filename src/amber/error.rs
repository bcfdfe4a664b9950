//! Why a script cannot be read, run or written.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// A place in a script. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// Amber would refuse the script too.
    #[error("{0}")]
    Invalid(String),
    /// The script may well be right, but running it here would ignore a part of it.
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error(
        "this is VkScript, which is not supported. Rewrite it as AmberScript, whose first line is #!amber"
    )]
    VkScript,
    #[error("this shader needs {program}, which is not on PATH. Install {package}")]
    MissingProgram {
        program: &'static str,
        package: &'static str,
    },
    #[error("{program} refuses this shader:\n{output}")]
    Refused {
        program: &'static str,
        output: String,
    },
    #[error("cannot {action}: {error}")]
    Io { action: String, error: io::Error },
}

impl Problem {
    pub fn at(self, position: Position) -> ScriptError {
        ScriptError {
            position: Some(position),
            ..self.into()
        }
    }
}

#[derive(Debug)]
pub struct ScriptError {
    pub path: Option<PathBuf>,
    pub position: Option<Position>,
    pub problem: Problem,
}

impl ScriptError {
    /// Whether the fault lies with what we or this machine can do, rather than with the script.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self.problem,
            Problem::Unsupported(_) | Problem::VkScript | Problem::MissingProgram { .. }
        )
    }

    pub fn in_file(self, path: &Path) -> ScriptError {
        ScriptError {
            path: Some(path.to_owned()),
            ..self
        }
    }
}

impl From<Problem> for ScriptError {
    fn from(problem: Problem) -> ScriptError {
        ScriptError {
            path: None,
            position: None,
            problem,
        }
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.path, self.position) {
            (Some(path), Some(at)) => write!(f, "{}:{}:{}: ", path.display(), at.line, at.column)?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(at)) => write!(f, "line {}, column {}: ", at.line, at.column)?,
            (None, None) => {}
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for ScriptError {}

pub type Result<T> = std::result::Result<T, ScriptError>;

impl Position {
    pub fn invalid(self, message: impl Into<String>) -> ScriptError {
        Problem::Invalid(message.into()).at(self)
    }

    pub fn unsupported(self, what: impl Into<String>) -> ScriptError {
        Problem::Unsupported(what.into()).at(self)
    }
}
