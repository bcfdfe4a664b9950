//! The output directory, and writing files so that no stop leaves one half-written.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::checkpoint::Checkpoint;
use super::specimen::{Source, Specimen};
use super::{EarlierResults, ShrinkError, Summary};
use crate::test::Digest;

pub const REDUCED_SHADER: &str = "reduced.spv";
pub const REDUCED_BUNDLE: &str = "reduced.pb";
pub const MINIMAL_SHADER: &str = "minimal.spv";
pub const SUMMARY: &str = "summary.json";
const CHECKPOINT: &str = "checkpoint.jsonl";
pub const OTHER_BUGS: &str = "other-bugs";
pub const RESULTS: [&str; 4] = [REDUCED_SHADER, REDUCED_BUNDLE, MINIMAL_SHADER, SUMMARY];
/// What the report adds to them.
pub const REPORT: [&str; 14] = [
    "report.md",
    "report.html",
    "report.zip",
    "repro.sh",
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
/// Starts the name of a file that is still being written.
const PARTIAL: &str = ".spirv-shrink-partial-";

pub struct OutputDir {
    path: PathBuf,
    is_new: bool,
    pub checkpoint: Checkpoint,
}

impl OutputDir {
    /// Creates and locks the directory. Nothing in it changes yet.
    pub fn claim<'p>(
        path: &Path,
        earlier: EarlierResults,
        inputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<OutputDir, ShrinkError> {
        let results: Vec<_> = RESULTS
            .iter()
            .chain(&REPORT)
            .map(|name| path.join(name))
            .collect();
        refuse_to_overwrite(inputs, results.iter().chain([&path.join(CHECKPOINT)]))?;
        let is_new = !path.exists();
        fs::create_dir_all(path).map_err(ShrinkError::writing(path))?;
        let output = OutputDir {
            checkpoint: Checkpoint::lock(&path.join(CHECKPOINT))?,
            path: path.to_owned(),
            is_new,
        };

        let (has_results, has_journal) = (
            results.iter().any(|it| it.exists()),
            !output.checkpoint.is_empty(),
        );
        match earlier {
            EarlierResults::Refuse if has_results || has_journal => {
                Err(ShrinkError::HoldsResults(path.to_owned()))
            }
            EarlierResults::Resume if has_results && !has_journal => {
                Err(ShrinkError::CannotResume {
                    path: path.to_owned(),
                    reason: "it holds results but no checkpoint",
                })
            }
            _ => Ok(output),
        }
    }

    pub fn summary(&self) -> Option<Summary> {
        serde_json::from_slice(&fs::read(self.path.join(SUMMARY)).ok()?).ok()
    }

    /// Removes what a killed run was writing.
    pub fn sweep(&self) {
        for entry in [self.path.clone(), self.path.join(OTHER_BUGS)]
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
        {
            if entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(PARTIAL.as_bytes())
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    pub fn write(&self, files: &[(&str, &[u8])]) -> Result<(), ShrinkError> {
        write_atomically(
            &files
                .iter()
                .map(|&(name, bytes)| (self.path.join(name), bytes))
                .collect::<Vec<_>>(),
        )
    }

    /// Removes an earlier run's results that this one will not replace.
    pub fn remove(&self, names: &[&str]) {
        names
            .iter()
            .for_each(|name| drop(fs::remove_file(self.path.join(name))));
    }

    /// The file that holds a shader with another signature, relative to the directory.
    pub fn other_bug(&self, signature: &str) -> Option<String> {
        ["pb", "spv"]
            .map(|extension| other_bug_file(signature, extension))
            .into_iter()
            .find(|name| self.path.join(name).exists())
    }

    /// Saves a shader that fails with `signature`, in place of one from an earlier shrink.
    pub fn keep_other_bug(
        &self,
        signature: &str,
        specimen: &Specimen,
    ) -> Result<PathBuf, ShrinkError> {
        self.other_bug(signature)
            .inspect(|earlier| self.remove(&[earlier]));
        let (extension, contents) = match specimen.source() {
            Source::Variant(variant) => ("pb", variant.to_recording().to_bundle()),
            Source::Bare(_) => ("spv", specimen.bytes().to_vec()),
        };
        let path = self.path.join(other_bug_file(signature, extension));
        let folder = self.path.join(OTHER_BUGS);
        fs::create_dir_all(&folder).map_err(ShrinkError::writing(&folder))?;
        write_atomically(&[(&path, &contents)])?;
        Ok(path)
    }
}

/// A run that never got a verdict leaves nothing behind.
impl Drop for OutputDir {
    fn drop(&mut self) {
        if self.checkpoint.is_empty()
            && fs::remove_file(self.path.join(CHECKPOINT)).is_ok()
            && self.is_new
        {
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// Removes a shrink's own files, and then its output directory if nothing else is in it.
pub fn discard(folder: &Path) {
    for name in RESULTS.iter().chain(&REPORT).chain([&CHECKPOINT]) {
        let _ = fs::remove_file(folder.join(name));
    }
    let _ = fs::remove_dir(folder);
}

pub fn other_bug_file(signature: &str, extension: &str) -> String {
    format!(
        "{OTHER_BUGS}/{}.{extension}",
        slug(signature, &Digest::of(signature.as_bytes()))
    )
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
    format!("{}-{}", slug.trim_end_matches('-'), &digest.as_str()[..8])
}

/// Fails if any output is one of the inputs, under any name.
pub fn refuse_to_overwrite<'p>(
    inputs: impl IntoIterator<Item = &'p Path>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), ShrinkError> {
    let identity = |path: &Path| {
        fs::metadata(path)
            .ok()
            .filter(|it| it.is_file())
            .map(|it| (it.dev(), it.ino()))
    };
    let inputs: Vec<_> = inputs.into_iter().filter_map(identity).collect();
    let clash = outputs
        .into_iter()
        .find(|output| identity(output.as_ref()).is_some_and(|it| inputs.contains(&it)));
    clash.map_or(Ok(()), |path| {
        Err(ShrinkError::OverwritesInput(path.as_ref().to_owned()))
    })
}

/// Replaces the files, in order, only once all of them are safely on disk.
pub fn write_atomically(files: &[(impl AsRef<Path>, &[u8])]) -> Result<(), ShrinkError> {
    let mut staged = vec![];
    for (named, bytes) in files {
        let named = named.as_ref();
        // A pipe or a device, such as /dev/stdout, can only be written to. A link is written through.
        if named.metadata().is_ok_and(|it| !it.is_file()) {
            fs::write(named, bytes).map_err(ShrinkError::writing(named))?;
            continue;
        }
        let path = named.canonicalize().unwrap_or_else(|_| named.to_owned());
        let stage = || {
            let folder = path.parent().unwrap_or(Path::new("."));
            let file = tempfile::Builder::new()
                .prefix(PARTIAL)
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder);
            // The temporary file's name would only confuse the message.
            let file = file.map_err(|error| std::io::Error::from(error.kind()))?;
            file.as_file().write_all(bytes)?;
            file.as_file().sync_data().map(|()| file)
        };
        staged.push((stage().map_err(ShrinkError::writing(named))?, path));
    }
    staged.into_iter().try_for_each(|(file, path)| {
        file.persist(&path)
            .map(drop)
            .map_err(|it| ShrinkError::writing(&path)(it.error))
    })
}
