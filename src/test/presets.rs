//! What spirv-opt's `-O` and `-Os` stand for, which changes from release to release.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{CommandLine, Run};
use crate::sys::{Janitor, find_on_path, is_executable};

const OPTIMISER: &str = "spirv-opt";
const FLAGS: [&str; 2] = ["-O", "-Os"];
const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Preset {
    pub flag: String,
    /// As flags.
    pub passes: Vec<String>,
}

/// Asks the spirv-opt that `command` names, or else the one on PATH, about those among `flags`.
pub fn ask(command: &CommandLine, flags: &[String]) -> Vec<Preset> {
    let wanted = Vec::from_iter(flags.iter().filter(|flag| FLAGS.contains(&flag.as_str())));
    let help = (!wanted.is_empty()).then(|| help(command)).flatten();
    let preset = |flag: &String| {
        let passes = passes_in(help.as_ref()?, flag);
        let flag = flag.clone();
        (!passes.is_empty()).then_some(Preset { flag, passes })
    };
    wanted.into_iter().filter_map(preset).collect()
}

fn help(command: &CommandLine) -> Option<String> {
    let is_it = |path: &&Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(OPTIMISER) && is_executable(path) && !super::is_script(path)
    };
    let named = command.files().find(is_it).map(PathBuf::from);
    let mut optimiser = Command::new(named.or_else(|| find_on_path(OPTIMISER.as_ref()))?);
    optimiser.arg("--help");
    let run = Run::of(
        optimiser,
        Some(TIME_LIMIT),
        &[],
        &Janitor::start(None),
        &|| false,
    );
    Some(run.ok()??.text())
}

/// In the help, the flag stands alone on a line. After a few sentences, each pass follows on a line
/// that starts with a tab.
fn passes_in(help: &str, flag: &str) -> Vec<String> {
    let is_pass = |line: &&str| line.starts_with('\t');
    help.lines()
        .skip_while(|line| line.trim() != flag)
        .skip_while(|line| !is_pass(line))
        .take_while(is_pass)
        .map(|line| format!("--{}", line.trim()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_preset_gets_its_own_passes() {
        let help =
            "  -O\n    Fast:\n    \n\t\tccp\n\t\tunroll=2\n  -Os\n    Small:\n\t\tdce\n\n  NOTE\n";
        assert_eq!(passes_in(help, "-O"), ["--ccp", "--unroll=2"]);
        assert_eq!(passes_in(help, "-Os"), ["--dce"]);
        assert!(passes_in("no such thing", "-O").is_empty());
    }
}
