//! `repro.sh`, which runs the test as the reduction did and says whether the bug showed.
//!
//! The template holds what is the same for every test. This module writes the part in its middle.

mod verdict;

use std::ffi::OsStr;
use std::path::{self, Component, Path};

use bstr::{ByteSlice, ByteVec};

use super::invocation::Invocation;
use super::redaction::{Folder, Redaction};
use super::scripts::{self, TestFiles, is_installed};
use super::{AMBER_FILE, FACTS_FILE, File, ORIGINAL_FILE};
use crate::engine::Outcome;
use crate::sys::is_executable;
use crate::test::{AMBER, FACTS, ORIGINAL, PLACEHOLDER, TestSettings, WorkingFolder, vulkan};

pub const NAME: &str = "repro.sh";
const TEMPLATE: &str = include_str!("../templates/repro.sh");

pub struct Repro<'r> {
    pub outcome: &'r Outcome,
    pub test: &'r TestSettings,
    pub files: &'r TestFiles,
    pub invocation: &'r Invocation,
    /// Whether there is a `repro.amber`, with which Amber can stand in for spirv-shrink.
    pub has_amber: bool,
}

#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn add<'p>(&mut self, parts: impl IntoIterator<Item = &'p [u8]>) {
        self.0.extend(parts.into_iter().flatten());
        self.0.push(b'\n');
    }
}

impl Repro<'_> {
    /// For the output folder: it runs the very programs and scripts that the reduction ran.
    pub fn for_sender(&self) -> File {
        let (mut lines, command) = (Lines::default(), &self.invocation.command);
        let (is_isolated, nothing) = (
            self.test.working_folder == WorkingFolder::Isolated,
            Redaction::default(),
        );
        let absolute = |path: &Path| quote_path(&path::absolute(path).unwrap_or_default());
        if !is_isolated {
            lines.add([b"cd ", &*absolute(".".as_ref()), b" 2>/dev/null"]);
        }
        self.find_program(
            &mut lines,
            (!is_installed(command)).then(|| absolute(command.program())),
        );
        let arguments = command.words()[1..]
            .iter()
            .map(|word| match Path::new(word) {
                path if is_isolated && path.is_file() => absolute(path),
                _ => argument(word, &nothing),
            });
        self.finish(lines, arguments.collect(), &nothing)
    }

    /// For the archive: it runs the copies of the scripts, in a folder of its own.
    pub fn for_receiver(&self, redaction: &Redaction) -> File {
        let (mut lines, command) = (Lines::default(), &self.invocation.command);
        if !self.files.scripts.is_empty() {
            let copy = format!(
                r#"cp -R "$here/{}/." . && chmod -R u+rwx . || exit 125"#,
                scripts::FOLDER
            );
            lines.add([copy.as_bytes()]);
        }
        for (folder, path) in &self.files.absent {
            borrow(&mut lines, *folder, path);
        }
        let relocated = |word: &OsStr| match self.files.script_at(word.as_ref()) {
            _ if self.invocation.is_host(word) => argument(AMBER.as_ref(), redaction),
            Some(script) => [b"\"$work\"/", &*quote(script.place().as_bytes())].concat(),
            None if leaves_folder(word.as_ref()) && Path::new(word).exists() => {
                [b"\"$start\"/", &*quote_path(word.as_ref())].concat()
            }
            None => argument(word, redaction),
        };
        let (word, program) = (&command.words()[0], command.program());
        let place = redaction.split(program.as_os_str().as_encoded_bytes());
        let program = match place {
            _ if is_installed(command) || command.is_own_program() => None,
            _ if self.files.script_at(program).is_some() => Some(relocated(program.as_os_str())),
            Some((Folder::Working, rest)) => Some([b"\"$start\"/", &*quote(rest)].concat()),
            _ => Some(relocated(word)),
        };
        self.find_program(&mut lines, program);
        let arguments = command.words()[1..].iter().map(|word| relocated(word));
        self.finish(lines, arguments.collect(), redaction)
    }

    /// Sets `program` to `path` if that exists, and otherwise to a name for PATH.
    fn find_program(&self, lines: &mut Lines, path: Option<Vec<u8>>) {
        let word = Path::new(&self.test.command.words()[0]);
        let name = quote_path(word.file_name().unwrap_or_default().as_ref());
        match path {
            Some(path) => {
                lines.add([b"program=", &*path]);
                lines.add([br#"[ -f "$program" ] || program="#, &*name]);
            }
            None => lines.add([b"program=", &*name]),
        }
    }

    fn finish(&self, mut lines: Lines, arguments: Vec<Vec<u8>>, redaction: &Redaction) -> File {
        let (usual, test) = (&self.invocation.file, self.test);
        let extension = usual.rsplit('.').next().unwrap_or_default();
        lines.add([b"usual=", &*quote(usual.as_bytes())]);
        lines.add([b"candidate=$work/candidate.", extension.as_bytes()]);
        for name in &self.invocation.beside {
            let path = quote(name.as_bytes());
            lines.add([b"borrow \"$here\"/", &*path, b" \"$work\"/", &*path]);
        }
        verdict::write(&mut lines, self.outcome, test, redaction);
        let arguments = arguments.join(&b' ');
        lines.add([b"run_test() { $limit \"$program\" ", &*arguments, b"; }"]);
        if self.has_amber && test.command.is_own(vulkan::SUBCOMMAND) {
            self.offer_amber(&mut lines);
        }
        lines.add([&br#"need "$program""#[..]]);
        for name in &self.files.programs {
            lines.add([b"want_program ", &*quote(name.as_bytes())]);
        }

        let expected = redaction.text(&test.matchers.to_string()).into_owned();
        let heading = format!(
            "#!/bin/sh\n# Runs the test on {usual}, or on the file given as an argument, says whether the bug showed, and\n\
             # exits as the test does. The bug shows as {}.\n",
            expected.replace(char::is_control, " ")
        );
        let (before, after) = TEMPLATE
            .split_once("@TEST@")
            .expect("the template has a place for it");
        let parts = [
            heading.as_bytes(),
            before.as_bytes(),
            &lines.0,
            after.as_bytes(),
        ];
        File::executable(NAME, parts.concat())
    }

    /// Amber can run only the script, so not a shader that is given as an argument.
    fn offer_amber(&self, lines: &mut Lines) {
        let matchers = &self.test.matchers;
        let fails = match (matchers.hang, matchers.crash) {
            (true, _) => "has_hung || printed -i -e 'vkWaitForFences.*timeout'".into(),
            (_, true) => {
                "died || printed -E -e 'Calling vk(Create.*Pipelines|QueueSubmit|WaitForFences)'"
                    .into()
            }
            _ => format!("printed -E -e '{}'", verdict::AMBER_UNMET),
        };
        let text = format!(
            r#"if ! has "$program" && [ $# = 0 ]; then
    has amber || {{ say 'cannot run the test, since spirv-shrink and amber are both missing. Put either on PATH'; exit 127; }}
    say 'spirv-shrink is not on PATH, so Amber runs {AMBER_FILE}'
    program=amber mark=''
    run_test() {{ cd "$here" && $limit amber -d -v 1.3 {AMBER_FILE}; }}
    fails() {{ {fails}; }}
    cannot_tell() {{ [ "$status" != 0 ]; }}
fi"#
        );
        lines.add([text.as_bytes()]);
    }
}

/// Looks for a file of the sender's in the receiver's folder of the same kind.
fn borrow(lines: &mut Lines, folder: Folder, path: &Path) {
    let quoted = quote_path(path);
    let (root, place) = match folder {
        Folder::Working => ("\"$start\"/", Some("./")),
        Folder::Temporary => ("\"$temp\"/", Some(".scratch/")),
        Folder::Home => ("\"$HOME\"/", None),
    };
    let source = [root.as_bytes(), &quoted].concat();
    // Nothing is ever written outside the script's own folder.
    let Some(place) = place.filter(|_| !leaves_folder(path)) else {
        return lines.add([b"want_file ", &*source, b" ", &*quoted]);
    };
    let is_program = folder == Folder::Working && is_executable(path);
    let name = path.file_name().filter(|_| is_program);
    let name = quote_path(name.unwrap_or_default().as_ref());
    lines.add([
        b"borrow ",
        &*source,
        b" ",
        place.as_bytes(),
        &quoted,
        b" ",
        &name,
    ]);
}

fn leaves_folder(path: &Path) -> bool {
    path.is_relative() && path.components().any(|it| it == Component::ParentDir)
}

/// One word for the shell, in which only the placeholders and the sender's folders are not literal.
fn argument(word: &OsStr, redaction: &Redaction) -> Vec<u8> {
    let word = word.as_encoded_bytes();
    let placeholders = [
        (PLACEHOLDER, r#""$candidate""#.to_owned()),
        (ORIGINAL, format!(r#""$here/{ORIGINAL_FILE}""#)),
        (AMBER, format!(r#""$here/{AMBER_FILE}""#)),
        (FACTS, format!(r#""$here/{FACTS_FILE}""#)),
    ];
    let mut parts = Vec::from_iter(redaction.find(word).map(|(range, folder)| match folder {
        Folder::Working => (range, r#""$work""#),
        Folder::Home => (range, r#""$HOME""#),
        Folder::Temporary => (range, r#""$temp""#),
    }));
    for (name, value) in &placeholders {
        parts.extend(
            word.find_iter(name)
                .map(|at| (at..at + name.len(), &**value)),
        );
    }
    parts.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (vec![], 0);
    for (range, value) in parts {
        if range.start > copied {
            text.extend(quote(&word[copied..range.start]));
        }
        text.push_str(value);
        copied = copied.max(range.end);
    }
    if text.is_empty() || copied < word.len() {
        text.extend(quote(&word[copied..]));
    }
    text
}

fn quote_path(path: &Path) -> Vec<u8> {
    quote(path.as_os_str().as_encoded_bytes())
}

fn quote(word: &[u8]) -> Vec<u8> {
    // No argument or path holds the one byte that cannot be quoted.
    shlex::bytes::try_quote(word)
        .unwrap_or_default()
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::redaction::tests::example;

    #[test]
    fn only_placeholders_and_folders_are_expanded() {
        let argument = |word: &str| String::from_utf8(argument(word.as_ref(), &example())).unwrap();
        assert_eq!(argument(""), "''");
        assert_eq!(argument("{}"), r#""$candidate""#);
        assert_eq!(
            argument("$(a) {}:{original}`b`"),
            r#"'$(a) '"$candidate":"$here/repro-original.spv"'`b`'"#
        );
        assert_eq!(argument("-I/home/u7/a b"), r#"-I"$HOME"'/a b'"#);
    }
}
