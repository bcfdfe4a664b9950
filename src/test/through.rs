//! `spirv-shrink through` as a test: a tool's output must compute what its input does.

use super::vulkan::{DIFFERENT, DIFFERENT_STATUS};
use super::{CommandLine, FACTS, Matchers, PLACEHOLDER, Role, TestError};

pub const SUBCOMMAND: &str = "through";
/// Stands for the file that the tool writes.
pub const OUT: &str = "{out}";
/// The line of output for a tool that has brought in undefined behaviour.
pub const SPOILT: &str = "the tool's output is not well defined";

/// The tool's words stay words of the test, so that its scripts count among the test's files.
pub fn command(tool: &CommandLine, options: Vec<String>) -> Result<CommandLine, TestError> {
    let input = (!tool.mentions(PLACEHOLDER)).then_some(PLACEHOLDER);
    Ok(CommandLine::own(Role::Test)?
        .with_arguments([SUBCOMMAND, PLACEHOLDER, "--facts", FACTS])
        .with_arguments(options)
        .with_arguments(["--"])
        .with_arguments(tool.words())
        .with_arguments(input))
}

/// Completes the matchers that the user gave. The two lines are two signatures.
pub fn matchers(given: Matchers) -> Matchers {
    let either = || regex::bytes::Regex::new(&format!("{DIFFERENT}|{SPOILT}")).ok();
    Matchers {
        grep: given.grep.or_else(either),
        exit_code: Some(DIFFERENT_STATUS.into()),
        ..given
    }
}
