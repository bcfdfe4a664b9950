//! Why a test could not be run.

use std::io;
use std::path::PathBuf;

use super::Role;
use crate::sys::Ending;

#[derive(Debug, thiserror::Error)]
pub enum TestError {
    #[error("cannot start the {role} `{command}`: {cause}")]
    CannotStart {
        role: Role,
        command: String,
        cause: StartFailure,
    },
    #[error(
        "the validator `{command}` gave no verdict ({ending}). Fix it and add --resume, or pass --no-validate. Its output:\n{output}"
    )]
    NoValidation {
        command: String,
        ending: Ending,
        output: String,
    },
    #[error("{0}")]
    NoScript(String),
    #[error("cannot write the temporary file {}: {error}. Check that its folder exists and has space; TMPDIR chooses the usual one", path.display())]
    Scratch { path: PathBuf, error: io::Error },
}

#[derive(Debug, thiserror::Error)]
pub enum StartFailure {
    #[error("the command is empty. Give a script's path or a command line")]
    Empty,
    #[error("a quote is not closed. Close it, or escape it with a backslash")]
    Quoting,
    #[error(
        "it uses `{0}`, but is not run by a shell. Put it in a script, or write: sh -c '… \"$1\" …' sh"
    )]
    ShellSyntax(String),
    #[error("{} was not found, as a file or on PATH. Check its spelling, or install it", .0.display())]
    NotFound(PathBuf),
    #[error("{} is a folder. Name the script in it", .0.display())]
    Folder(PathBuf),
    #[error("{0} is not executable. Run: chmod +x {0}")]
    NotExecutable(String),
    #[error(
        "its first line ends in a carriage return (CRLF line endings). Convert the script, for example with dos2unix"
    )]
    CarriageReturn,
    #[error("the interpreter in its #! line, {0}, was not found. Install it, or correct the line")]
    NoInterpreter(String),
    #[error(
        "it is not a program for this machine and does not start with #!. Begin a script with #!/bin/sh, and no byte order mark"
    )]
    NoShebang,
    #[error(
        "it exited with status {status}, a shell's way to say that a program is missing or not executable. Its output:\n{output}"
    )]
    Inner { status: i32, output: String },
    #[error("{0}")]
    Other(io::Error),
}
