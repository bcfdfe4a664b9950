//! Finding the cases in a folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use super::index::INDEX_DATA;
use super::{CASES, TriageError, plain};
use crate::campaign::Settings;
use crate::engine::Observer;
use crate::test::reference::Sought;
use crate::test::{ORIGINAL, TestSettings};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A sequence or a bundle.
    Recording,
    /// A binary, or assembly.
    Shader,
    Script,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Found {
    pub kind: Kind,
    pub path: PathBuf,
}

impl Kind {
    fn of(path: &Path) -> Option<Kind> {
        let extension = path.extension()?.to_ascii_lowercase();
        match extension.to_str()? {
            "spv" | "spvasm" => Some(Kind::Shader),
            "amber" => Some(Kind::Script),
            _ => is_recording(path).then_some(Kind::Recording),
        }
    }

    /// Only a recording has an original to compare with, and a script is more than one shader.
    fn suits(self, test: &TestSettings) -> bool {
        match self {
            Kind::Recording => true,
            Kind::Shader => !test.command.mentions(ORIGINAL),
            Kind::Script => {
                Kind::Shader.suits(test)
                    && test.pipeline.is_none()
                    && test.sought() != Sought::WrongTool
            }
        }
    }
}

/// The cases under `folder`, sorted, so that every machine sees one order.
pub fn cases(
    folder: &Path,
    Settings { output, test, .. }: &Settings,
    observer: &dyn Observer,
) -> Result<Vec<Found>, TriageError> {
    let root = fs::read_dir(folder).and_then(|_| folder.canonicalize());
    let root = root.map_err(|error| TriageError::Unreadable {
        path: folder.to_owned(),
        error,
    })?;
    let own_results = output.join(CASES).canonicalize().ok();
    if own_results
        .as_ref()
        .is_some_and(|results| root.starts_with(results))
    {
        return Err(TriageError::InsideOutput(folder.to_owned()));
    }
    // What this or an earlier triage made would only repeat the cases that it came from.
    let holds_results = |entry: &DirEntry| {
        let path = entry.path();
        let is_own = || own_results.is_some() && path.canonicalize().ok() == own_results;
        entry.depth() > 0
            && path.ends_with(CASES)
            && (path.with_file_name(INDEX_DATA).exists() || is_own())
    };

    let mut found = vec![];
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .filter_entry(|it| !holds_results(it))
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let path = entry.into_path();
                found.extend(Kind::of(&path).map(|kind| Found { kind, path }));
            }
            Err(error) if error.loop_ancestor().is_none() => {
                observer.warn(&format!("skipping: {error}"))
            }
            _ => {}
        }
    }
    found.sort();
    let plain = found.split_off(found.partition_point(|it| it.kind == Kind::Recording));
    let plain = plain::own_cases(plain, &found);
    let (suited, unsuited): (Vec<_>, Vec<_>) =
        plain.into_iter().partition(|it| it.kind.suits(test));
    if let Some(first) = unsuited.first() {
        observer.note(&format!(
            "leaving out the shaders and scripts that this test cannot take: {} in all, such as {}",
            unsuited.len(),
            first.path.display()
        ));
    }
    found.extend(suited);
    if found.is_empty() {
        Err(TriageError::NoCases(folder.to_owned()))
    } else {
        Ok(found)
    }
}

/// By name where that is enough, so that a damaged recording is reported and not passed over.
fn is_recording(path: &Path) -> bool {
    let has_binary_twin = || {
        let twins = [
            path.with_extension("transformations"),
            path.with_extension("pb"),
            path.with_extension(""),
        ];
        twins
            .iter()
            .any(|twin| is_binary_recording(twin) && twin.is_file())
    };
    match path.extension().and_then(|it| it.to_str()) {
        Some("transformations_json") => !has_binary_twin(),
        Some("json") => starts_as_sequence(path) && !has_binary_twin(),
        _ => is_binary_recording(path),
    }
}

fn is_binary_recording(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it == "transformations" || it == "pb")
}

fn starts_as_sequence(path: &Path) -> bool {
    let mut start = vec![];
    let read = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    read.is_ok() && start.split_str("\"").nth(1) == Some(b"transformation")
}
