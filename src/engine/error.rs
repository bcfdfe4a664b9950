//! Why a reduction has no result, or could not go on.

use std::path::PathBuf;

use crate::sys::{Ending, OutputError};
use crate::test::TestError;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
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
        advice(*ending, *goal)
    )]
    NotInteresting {
        subject: &'static str,
        command: String,
        expected: String,
        ending: Ending,
        output: String,
        goal: Goal,
    },
    #[error(
        "{subject} is not well defined, so a wrong result would be nobody's bug: {explanation}\nCheck that --facts, --size \
         and --groups give the inputs that it is meant for. `spirv-shrink interpret` runs it in the same way"
    )]
    NotDefined {
        subject: &'static str,
        explanation: String,
    },
    #[error(
        "there is no telling whether {subject} is well defined: {reason}\nIt can still be reduced with a --test, without \
         --keep-defined"
    )]
    CannotInterpret {
        subject: &'static str,
        reason: String,
    },
    #[error("interrupted before the first test had finished")]
    Cancelled,
    #[error("--max-tests is too small for a verdict on the input. Allow more runs")]
    NoBudget,
    #[error("stopped before improving on the results in {}, which stay as they were. Add --resume to go on", .0.display())]
    Behind(PathBuf),
    #[error(transparent)]
    Test(#[from] TestError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(
        "the test cannot tell, and several tries did not help\n  test:   {command}\n  reason: {reason}\nNo verdict was \
         stored for these runs. Fix that, and add --resume to go on. --recover CMD can reset a device by itself"
    )]
    CannotTell { command: String, reason: String },
    #[error(
        "the test no longer shows the bug, not even on the input\n  test: {command}\nSo the result is not confirmed. If a \
         device or a tool has gone, bring it back and add --resume. If the test is flaky, add --flaky --resume"
    )]
    StoppedShowing { command: String },
    #[error(
        "the test is flaky: {refutations} candidates showed the bug once, and then failed to. The result is the last one \
         that held, and may not be minimal. Add --flaky --resume to go on"
    )]
    Unreliable { refutations: u32 },
    #[error(
        "{} already holds results. Pass --resume to go on from them or --force to replace them, or choose another directory with -o",
        .0.display()
    )]
    HoldsResults(PathBuf),
    #[error("cannot resume from {}: {reason}. Pass --force instead to start over, or choose another directory with -o", path.display())]
    CannotResume { path: PathBuf, reason: &'static str },
}

/// What a test looks for.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    /// It compares a variant with its original.
    Difference,
    /// It compares with the interpreter.
    WrongResult,
    Other,
}

fn advice(ending: Ending, goal: Goal) -> &'static str {
    match (ending, goal) {
        (Ending::Exited(0), Goal::Difference | Goal::WrongResult) => {
            "No result is wrong on these inputs. Others can be given with --facts, --size and --groups"
        }
        (Ending::TimedOut, _) => "Raise --timeout, or pass --hang if the hang is the bug",
        (_, Goal::Difference | Goal::WrongResult) => {
            "No results could be compared. If this failure is the bug, look for it with --vulkan crash, or with --test and --crash"
        }
        (Ending::Signalled(_), _) => "Pass --crash if the crash is the bug",
        (Ending::Exited(_), _) => {
            "Try the test by hand; for a recording, `spirv-shrink replay` writes the variant. To look for a failure, pass \
             --crash, --grep or --exit-code; if it fails only sometimes, --flaky or --repeat"
        }
    }
}
