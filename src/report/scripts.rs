//! What the test consists of: its scripts, and the files and programs that they name.
//!
//! Scripts go into the archive's `test/`, which stands for the sender's working folder. Other files
//! never do, since they may be anything from the unreduced shader to a key.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;

use super::redaction::{Folder, Redaction};
use super::{File, shell};
use crate::amber::Source;
use crate::sys::find_on_path;
use crate::test::{CommandLine, TestSettings, is_script};

pub const FOLDER: &str = "test";
const LARGEST: u64 = 1 << 20;
const MOST_SCRIPTS: usize = 32;
/// Each word of a script costs a look at the disk.
const MOST_WORDS: usize = 2000;
/// A longer one is only in the archive.
const LONGEST_QUOTED: usize = 4000;

#[derive(Serialize)]
pub struct Script {
    /// Absolute.
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub text: Vec<u8>,
    /// Without the sender's folders.
    #[serde(skip)]
    pub(super) copy: File,
    /// In the archive.
    name: String,
    quoted: Option<String>,
}

impl Script {
    /// Its name within the archive's folder of scripts.
    pub fn place(&self) -> &str {
        &self.name[FOLDER.len() + 1..]
    }
}

#[derive(Default)]
pub struct TestFiles {
    pub scripts: Vec<Script>,
    /// The sender's files that the test names and the archive lacks, each relative to its folder.
    pub absent: BTreeSet<(Folder, PathBuf)>,
    /// Installed programs that the scripts run.
    pub programs: BTreeSet<String>,
}

/// Whether the program is an installed one, which the command names without a path.
pub fn is_installed(command: &CommandLine) -> bool {
    let name = Path::new(&command.words()[0]);
    name.components().count() == 1
        && find_on_path(name).is_some_and(|found| found == command.program())
}

/// An Amber script starts with `#!` too, but it holds shaders.
fn is_test_script(path: &Path) -> bool {
    is_script(path) && !Source::is_script(path)
}

impl TestFiles {
    pub fn of(test: &TestSettings, redaction: &Redaction) -> TestFiles {
        let (mut files, command) = (TestFiles::default(), &test.command);
        let is_host = |word: &OsString| {
            test.pipeline
                .as_ref()
                .is_some_and(|it| it.source.path == *word)
        };
        for path in command.files().skip(is_installed(command).into()) {
            if is_test_script(path) || command.interpreted() == Some(path) {
                let name = files.free_name(path);
                files.attach(path, &name, redaction);
            }
        }
        let named = files.scripts.len();
        for pair in command.words().windows(2).filter(|it| !is_host(&it[1])) {
            let word = pair[1].to_string_lossy();
            if pair[0] == "-c" {
                files.add_programs(&word);
            }
            // The whole word may be a path with spaces in it.
            for word in shell::words(&word).chain([&*word]) {
                files.follow(word.as_ref(), redaction);
            }
        }
        let mut at = 0;
        while let Some(script) = files.scripts.get(at) {
            let text = script.text.to_str_lossy().into_owned();
            let (path, place) = (script.path.clone(), PathBuf::from(script.place()));
            files
                .programs
                .extend(shell::interpreter(&text).map(String::from));
            if shell::is_shell_script(&path, &text) {
                files.add_programs(&text);
            }
            for word in BTreeSet::from_iter(shell::words(&text).take(MOST_WORDS)) {
                let beside = shell::after_variable(word).map(|it| (path.with_file_name(it), it));
                match beside.filter(|(path, _)| path.is_file()) {
                    Some((path, name)) => files.add(&path, place.with_file_name(name), redaction),
                    None => files.follow(word.as_ref(), redaction),
                }
            }
            at += 1;
        }
        for helper in &mut files.scripts[named..] {
            helper.quoted = None;
        }
        files
    }

    pub fn script_at(&self, path: &Path) -> Option<&Script> {
        let path = path::absolute(path).ok()?;
        self.scripts.iter().find(|script| script.path == path)
    }

    fn add_programs(&mut self, code: &str) {
        let names = BTreeSet::from_iter(shell::commands(code).take(MOST_WORDS));
        let installed = names
            .into_iter()
            .filter(|it| find_on_path(it.as_ref()).is_some());
        self.programs.extend(installed.map(String::from));
    }

    /// Takes note of a word, if it is the path of one of the sender's files.
    fn follow(&mut self, word: &Path, redaction: &Redaction) {
        let bytes = word.as_os_str().as_encoded_bytes();
        let (folder, rest) = match redaction.split(bytes) {
            Some((folder, rest)) => (folder, rest.to_path_lossy()),
            None if word.is_relative() => (Folder::Working, word.into()),
            None => return,
        };
        let place = PathBuf::from_iter(rest.components().filter(|it| *it != Component::CurDir));
        // A plain word that is also the name of a folder is seldom meant as one.
        let exists = word.is_file() || bytes.contains(&b'/') && word.is_dir();
        match folder {
            _ if !exists || place.file_name().is_none() => {}
            Folder::Working if bytes.contains(&b'/') || self.script_at(word).is_none() => {
                self.add(word, place, redaction)
            }
            Folder::Working => {}
            _ => drop(self.script_at(word).is_none() && self.absent.insert((folder, place))),
        }
    }

    /// For a file that the test will look for at `place`.
    fn add(&mut self, path: &Path, place: PathBuf, redaction: &Redaction) {
        let is_plain = |name: &&str| {
            let parts = || name.split('/');
            name.chars().all(|c| is_safe(c) || c == '/')
                && parts().all(|it| !it.is_empty() && !it.starts_with('.'))
        };
        let name = place.to_str().filter(is_plain);
        let holder = self.scripts.iter().find(|it| Some(it.place()) == name);
        let is_there = match (name, holder) {
            (_, Some(holder)) => path::absolute(path).is_ok_and(|it| it == holder.path),
            (Some(name), None) => is_test_script(path) && self.attach(path, name, redaction),
            (None, None) => self.script_at(path).is_some(),
        };
        if !is_there {
            self.absent.insert((Folder::Working, place));
        }
    }

    fn free_name(&self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|c| !is_safe(c), "_");
        match self.scripts.iter().any(|it| it.place() == name) {
            true => format!("{}/{name}", self.scripts.len()),
            false => name,
        }
    }

    /// Returns whether it is in the archive now.
    fn attach(&mut self, path: &Path, place: &str, redaction: &Redaction) -> bool {
        let fits = self.scripts.len() < MOST_SCRIPTS
            && path.metadata().is_ok_and(|it| it.len() <= LARGEST);
        let text = fits.then(|| fs::read(path).ok()).flatten();
        let (Some(text), Ok(path)) = (text, path::absolute(path)) else {
            return false;
        };
        let (name, copy) = (
            format!("{FOLDER}/{place}"),
            portable(&path, &text, redaction),
        );
        self.scripts.push(Script {
            quoted: (copy.len() <= LONGEST_QUOTED).then(|| copy.to_str_lossy().into_owned()),
            copy: File::executable(&name, copy),
            path,
            text,
            name,
        });
        true
    }
}

/// An extension may matter, and any other character could mean something to an archiver.
fn is_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

/// The script with the receiver's folders in place of the sender's.
fn portable(path: &Path, script: &[u8], redaction: &Redaction) -> Vec<u8> {
    let text = script.to_str_lossy();
    let is_shell = shell::is_shell_script(path, &text);
    let (first, rest) = script.split_once_str("\n").unwrap_or((script, b""));
    let interpreter = shell::interpreter(&text).filter(|_| redaction.find(first).next().is_some());
    let script = match interpreter {
        Some(name) => [format!("#!/usr/bin/env {name}\n").as_bytes(), rest].concat(),
        None => script.to_vec(),
    };
    redaction.replace(&script, |folder, before| match folder {
        // Only a shell would expand a variable.
        Folder::Temporary if !is_shell => ".",
        Folder::Home if is_shell && shell::is_in_single_quotes(before) => r#"'"$HOME"'"#,
        Folder::Home if is_shell => "$HOME",
        Folder::Temporary if shell::is_in_single_quotes(before) => r#"'"$TMPDIR"'"#,
        _ => folder.stand_in(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::redaction::tests::example;

    #[test]
    fn a_copy_names_the_receivers_folders_in_the_scripts_own_language() {
        for (name, script, expected) in [
            (
                "a.sh",
                "/home/u7/cc '/home/u7/game/n' \"it's /tmp/a\" '/tmp/b'",
                r#"$HOME/cc './n' "it's $TMPDIR/a" ''"$TMPDIR"'/b'"#,
            ),
            (
                "a",
                "#!/home/u7/venv/bin/python3\nopen('/tmp/a')",
                "#!/usr/bin/env python3\nopen('./a')",
            ),
        ] {
            let copy = portable(name.as_ref(), script.as_bytes(), &example());
            assert_eq!(copy.to_str_lossy(), expected);
        }
    }
}
