//! The output folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::{EarlierResults, EngineError, Output, ResultFile, Summary};
use crate::support::{Digest, Journal};
use crate::sys::{self, Durability, Lock, OutputError};

pub const REDUCED_SHADER: &str = "reduced.spv";
pub const REDUCED_BUNDLE: &str = "reduced.pb";
pub const MINIMAL_SHADER: &str = "minimal.spv";
pub const MINIMAL_SCRIPT: &str = "minimal.amber";
pub const SUMMARY: &str = "summary.json";
const CHECKPOINT: &str = "checkpoint.jsonl";
pub const OTHER_BUGS: &str = "other-bugs";
/// All that any case leaves.
const RESULTS: &[&str] = &[
    REDUCED_SHADER,
    REDUCED_BUNDLE,
    MINIMAL_SHADER,
    MINIMAL_SCRIPT,
    SUMMARY,
];
/// What the report adds to them.
const REPORT: &[&str] = &[
    "report.md",
    "report.html",
    "report.zip",
    "repro.sh",
    "repro.amber",
    "repro-original.spv",
    "repro-original.facts",
    "original.spvasm",
    "neighbour.spv",
    "neighbour.spvasm",
    "reduced.spvasm",
    "minimal.spvasm",
    "expected.png",
    "actual.png",
    "difference.png",
];
/// The extensions that files in [`OTHER_BUGS`] can have.
const OTHER_BUG_EXTENSIONS: &[&str] = &["pb", "spv", "amber"];

pub struct OutputFolder {
    path: PathBuf,
    is_new: bool,
    inputs: Vec<PathBuf>,
    _lock: Lock,
}

impl OutputFolder {
    /// Creates and locks the folder, and opens its checkpoint. Nothing in it changes yet.
    pub fn claim<'p>(
        output: &Output,
        inputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<(OutputFolder, Journal), EngineError> {
        let path = output.folder.clone();
        let checkpoint = path.join(CHECKPOINT);
        let results = Vec::from_iter(RESULTS.iter().chain(REPORT).map(|name| path.join(name)));
        let inputs = Vec::from_iter(inputs);
        sys::refuse_to_overwrite(inputs.clone(), results.iter().chain([&checkpoint]))?;
        let is_new = !path.exists();
        fs::create_dir_all(&path).map_err(OutputError::writing(&path))?;
        let (journal, _lock) = Journal::open(&checkpoint)?;
        let folder = OutputFolder {
            path: path.clone(),
            is_new,
            inputs: inputs.into_iter().map(Path::to_owned).collect(),
            _lock,
        };
        let has_results = results.iter().any(|it| it.exists());
        match (output.earlier_results, folder.has_checkpoint()) {
            (EarlierResults::Refuse, has_checkpoint) if has_results || has_checkpoint => {
                Err(EngineError::HoldsResults(path))
            }
            (EarlierResults::Resume, false) if has_results => Err(EngineError::CannotResume {
                path,
                reason: "it holds results but no checkpoint",
            }),
            _ => Ok((folder, journal)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn has_checkpoint(&self) -> bool {
        let metadata = self.path.join(CHECKPOINT).metadata();
        !metadata.is_ok_and(|it| it.len() == 0)
    }

    pub(super) fn summary(&self) -> Option<Summary> {
        serde_json::from_slice(&fs::read(self.path.join(SUMMARY)).ok()?).ok()
    }

    /// Removes what a killed run was writing.
    pub(super) fn sweep(&self) {
        sys::remove_partial_files(&self.path);
        sys::remove_partial_files(&self.path.join(OTHER_BUGS));
    }

    /// A file that a script names can be the input's own. The claim has ruled that out for our names.
    pub(super) fn is_input(&self, name: &str) -> bool {
        let inputs = self.inputs.iter().map(PathBuf::as_path);
        !RESULTS.contains(&name)
            && !REPORT.contains(&name)
            && sys::refuse_to_overwrite(inputs, [self.path.join(name)]).is_err()
    }

    /// Leaves an input as it is, since a power cut could empty a copy that took its place.
    pub fn write(
        &self,
        files: &[(&str, &[u8])],
        durability: Durability,
    ) -> Result<(), OutputError> {
        let mut placed = vec![];
        for &(name, bytes) in files {
            let path = self.path.join(name);
            if self.is_input(name) {
                if fs::read(&path).is_ok_and(|it| it == bytes) {
                    continue;
                }
                return Err(OutputError::OverwritesInput(path));
            }
            if name.contains('/') {
                let folder = path.with_file_name("");
                fs::create_dir_all(&folder).map_err(OutputError::writing(&folder))?;
            }
            placed.push((path, bytes));
        }
        sys::write_to_outlast(durability, &placed)
    }

    pub(super) fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path.join(name));
    }

    pub(super) fn remove_summary(&self) {
        self.remove(SUMMARY);
    }

    pub(super) fn remove_report(&self) {
        REPORT.iter().for_each(|name| self.remove(name));
    }

    /// Removes an earlier reduction's results that this one will not replace.
    pub(super) fn remove_results_other_than(&self, files: &[ResultFile]) {
        let is_left_over = |name: &&&str| files.iter().all(|file| file.name != **name);
        for name in RESULTS.iter().filter(is_left_over) {
            self.remove(name);
        }
    }

    /// The file that holds a candidate with another signature, relative to the folder.
    pub(super) fn other_bug(&self, signature: &str) -> Option<String> {
        OTHER_BUG_EXTENSIONS
            .iter()
            .map(|extension| other_bug_file(signature, extension))
            .find(|name| self.path.join(name).exists())
    }

    /// Saves a candidate that fails with `signature`, in place of one from an earlier reduction.
    pub(super) fn keep_other_bug(
        &self,
        signature: &str,
        extension: &str,
        bytes: &[u8],
    ) -> Result<PathBuf, OutputError> {
        debug_assert!(OTHER_BUG_EXTENSIONS.contains(&extension));
        self.other_bug(signature).inspect(|it| self.remove(it));
        let path = self.path.join(other_bug_file(signature, extension));
        let folder = self.path.join(OTHER_BUGS);
        fs::create_dir_all(&folder).map_err(OutputError::writing(&folder))?;
        sys::write_atomically(&[(&path, bytes)])?;
        Ok(path)
    }
}

/// A run that never got a verdict leaves nothing behind.
impl Drop for OutputFolder {
    fn drop(&mut self) {
        if !self.has_checkpoint() {
            self.remove(CHECKPOINT);
            if self.is_new {
                let _ = fs::remove_dir(&self.path);
            }
        }
    }
}

/// Removes a reduction's own files, and then its output folder if nothing else is in it.
pub fn discard(folder: &Path) {
    for name in RESULTS.iter().chain(REPORT).chain([&CHECKPOINT]) {
        let _ = fs::remove_file(folder.join(name));
    }
    let _ = fs::remove_dir(folder);
}

/// Whether a file that a script names needs another name: a reduction or its report has its own use
/// for this one, or the output folder holds other bytes under it.
pub fn is_name_taken(output: Option<&Path>, name: &str, bytes: &[u8]) -> bool {
    let present = output.and_then(|folder| fs::read(folder.join(name)).ok());
    let first = name
        .trim_start_matches("./")
        .split('/')
        .next()
        .unwrap_or(name);
    let mut own = RESULTS
        .iter()
        .chain(REPORT)
        .chain(&[CHECKPOINT, OTHER_BUGS, "tmp", "test", "original"]);
    own.any(|&it| it == first)
        || first.starts_with("candidate")
        || present.is_some_and(|it| it != bytes)
}

pub fn other_bug_file(signature: &str, extension: &str) -> String {
    let name = slug(signature, &Digest::of(signature.as_bytes()));
    format!("{OTHER_BUGS}/{name}.{extension}")
}

/// A file name that recalls `text`, and that `digest` makes unique.
pub fn slug(text: &str, digest: &Digest) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let slug: String = words
        .flat_map(|word| word.chars().chain(['-']))
        .take(48)
        .collect();
    format!("{}-{}", slug.trim_end_matches('-'), digest.short())
}

/// Whether a reduction or its report wrote this file.
pub fn is_output_file(path: &Path) -> bool {
    let mut names = RESULTS.iter().chain(REPORT);
    names.any(|it| path.ends_with(it)) && path.with_file_name(CHECKPOINT).is_file()
}
