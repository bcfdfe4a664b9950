//! The versions of the tools that a test names.
//!
//! Only well-known programs are asked, and never a script, even one that bears such a name: nobody
//! knows what that would do with other arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use serde::Serialize;

use super::scripts::Script;
use crate::sys::{find_on_path, wait_for};
use crate::test::{CommandLine, TestSettings, is_script};

const TIME_LIMIT: Duration = Duration::from_secs(2);

/// With the flag that makes each print its version.
const KNOWN: [(&str, &str); 16] = [
    ("amber", "-V"),
    ("dxc", "--version"),
    ("glslang", "--version"),
    ("glslangValidator", "--version"),
    ("glslc", "--version"),
    ("llvm-spirv", "--version"),
    ("malioc", "--version"),
    ("naga", "--version"),
    ("slangc", "-version"),
    ("spirv-as", "--version"),
    ("spirv-cross", "--revision"),
    ("spirv-dis", "--version"),
    ("spirv-link", "--version"),
    ("spirv-lint", "--version"),
    ("spirv-opt", "--version"),
    ("spirv-val", "--version"),
];

#[derive(Serialize)]
pub struct Tool {
    /// A script may well run another copy, so the reader should see which one was asked.
    path: String,
    version: String,
}

/// The well-known programs that a command or its scripts name, each once.
pub fn named_by(command: &CommandLine, scripts: &[Script]) -> Vec<PathBuf> {
    let words = command.words()[1..].iter().map(|it| it.to_string_lossy());
    let scripts = scripts.iter().map(|it| String::from_utf8_lossy(&it.text));
    let texts = Vec::from_iter(words.chain(scripts));
    let named = texts
        .iter()
        .flat_map(|text| mentions(text))
        .filter_map(|word| match word.contains('/') {
            true => Some(PathBuf::from(word)),
            false => find_on_path(Path::new(word)),
        });
    let programs = BTreeSet::from_iter(named.chain([command.program().to_owned()]));
    let is_known = |path: &PathBuf| flag(path).is_some() && path.is_file() && !is_script(path);
    programs.into_iter().filter(is_known).collect()
}

pub fn versions(test: &TestSettings, scripts: &[Script]) -> Vec<Tool> {
    // Triage writes hundreds of reports on the same tools.
    static ANSWERS: Mutex<BTreeMap<PathBuf, Option<String>>> = Mutex::new(BTreeMap::new());
    let validator = test
        .validator
        .iter()
        .flat_map(|it| named_by(it.command(), &[]));
    let programs = named_by(&test.command, scripts)
        .into_iter()
        .chain(validator);
    let tools = BTreeMap::from_iter(programs.filter_map(|it| Some((it.clone(), flag(&it)?))));

    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    thread::scope(|scope| {
        let new = tools
            .iter()
            .filter(|(path, _)| !answers.contains_key(*path));
        let asked: Vec<_> = new
            .map(|(path, flag)| (path, scope.spawn(|| version_of(path, flag))))
            .collect();
        answers.extend(
            asked
                .into_iter()
                .map(|(path, answer)| (path.clone(), answer.join().ok().flatten())),
        );
    });
    let tool = |path: &PathBuf| {
        Some(Tool {
            path: path.display().to_string(),
            version: answers.get(path)?.clone()?,
        })
    };
    tools.keys().filter_map(tool).collect()
}

fn flag(program: &Path) -> Option<&'static str> {
    KNOWN
        .iter()
        .find(|(name, _)| program.file_name() == Some(name.as_ref()))
        .map(|(_, flag)| *flag)
}

/// The words that name a known tool, outside comments. Where a variable holds its folder, there is
/// no telling which copy is meant.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let words =
        code.flat_map(|line| line.split(|c: char| c.is_whitespace() || ";|&(`=[,".contains(c)));
    let words = words.map(|word| word.trim_matches(['"', '\'', ')', ']']));
    // `${TOOL:-spirv-opt}` names one all the same.
    let words = words.map(|word| {
        word.split_once(":-")
            .map_or(word, |(_, usual)| usual.trim_end_matches('}'))
    });
    words.filter(|word| !word.contains(['$', ')', '"', '\'']) && flag(Path::new(word)).is_some())
}

fn version_of(program: &Path, flag: &str) -> Option<String> {
    let answer = ask(program, &[flag])?;
    // This is all that Debian's spirv-cross says. Its package has the program's name.
    let of_package = || {
        ask(
            "dpkg-query".as_ref(),
            &["--show", program.file_name()?.to_str()?],
        )
    };
    let package = (answer == "(Debian package)").then(of_package).flatten();
    Some(package.map_or(answer.clone(), |it| {
        format!("{} {answer}", it.replace('\t', " "))
    }))
}

/// The first line of its answer.
fn ask(program: &Path, arguments: &[&str]) -> Option<String> {
    let mut answer = tempfile::tempfile().ok()?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(answer.try_clone().ok()?)
        .stderr(answer.try_clone().ok()?);
    let mut child = command.spawn().ok()?;
    let Ok(Some(status)) = wait_for(&mut child, TIME_LIMIT) else {
        let _ = child.kill().and_then(|()| wait_for(&mut child, TIME_LIMIT));
        return None;
    };
    let mut bytes = vec![];
    answer
        .rewind()
        .and_then(|()| answer.take(300).read_to_end(&mut bytes))
        .ok()?;
    String::from_utf8_lossy(&bytes)
        .trim()
        .lines()
        .next()
        .filter(|_| status.success())
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_tools_that_a_script_runs() {
        let script = r#"
            # Unlike naga, this fails.
            out=$(spirv-opt -O "$1" -o -|/opt/sdk/spirv-val -) && "${CROSS:-spirv-cross}" "$1"
            "$BUILD"/dxc; $(dirname "$0")/glslc; my-spirv-dis; cat spirv-as.log
        "#;
        assert_eq!(
            Vec::from_iter(mentions(script)),
            ["spirv-opt", "/opt/sdk/spirv-val", "spirv-cross"]
        );
    }
}
