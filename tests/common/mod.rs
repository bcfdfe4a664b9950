//! What the tests of the real binary share.

#![allow(dead_code, reason = "each test file uses its own part")]

pub mod bug;
pub mod process;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// The shipped recording: `original.spv`, `original.facts` and `variant.transformations`.
pub const EXAMPLE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/examples/spirv-cross-assertion"
);
pub const SEQ: &str = "variant.transformations";

/// A working directory that holds a copy of the example.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        fs::create_dir(sandbox.path("tmp")).unwrap();
        for name in ["original.spv", "original.facts", SEQ] {
            sandbox.write(name, fs::read(Path::new(EXAMPLE).join(name)).unwrap());
        }
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, name: impl AsRef<Path>) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, name: impl AsRef<Path>, body: &str) {
        self.executable(name, format!("#!/bin/sh\n{body}\n"));
    }

    /// Another process writes the file. If this one did, a child that some other thread was just
    /// starting could hold it open, and running it would fail with "text file busy".
    pub fn executable(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let partial = name.as_ref().with_added_extension("partial");
        self.write(&partial, contents);
        finish(
            Command::new("cp")
                .arg(self.path(&partial))
                .arg(self.path(&name)),
            0,
        );
        fs::remove_file(self.path(partial)).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|it| it.unwrap().file_name().to_string_lossy().into_owned())
            .collect();
        names.sort();
        names
    }

    /// The lines of a file that may not exist yet.
    pub fn lines(&self, name: impl AsRef<Path>) -> Vec<String> {
        fs::read_to_string(self.path(name))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// The binary, to run here with `tmp` for its temporary files.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-shrink"));
        command
            .args(arguments)
            .current_dir(self.path(""))
            .env("TMPDIR", self.path("tmp"));
        command
    }

    /// Runs the binary, asserts its exit status, and returns its standard output and error together.
    #[track_caller]
    pub fn run(&self, arguments: &[&str], status: i32) -> String {
        finish(&mut self.command(arguments), status)
    }
}

/// As [`Sandbox::run`], for a command that needed more setting up.
#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    assert!(!text.contains("panicked at src"), "{text}");
    text
}

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
