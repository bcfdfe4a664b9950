//! Finding the recordings in a folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use super::index::INDEX_DATA;
use super::{CASES, TriageError};
use crate::engine::Observer;

/// The sequences and bundles under `folder`, sorted, so that every machine sees one order.
pub fn recordings(
    folder: &Path,
    output: &Path,
    observer: &dyn Observer,
) -> Result<Vec<PathBuf>, TriageError> {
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
            Ok(entry) if entry.file_type().is_file() && is_recording(entry.path()) => {
                found.push(entry.into_path())
            }
            Err(error) if error.loop_ancestor().is_none() => {
                observer.warn(&format!("skipping: {error}"))
            }
            _ => {}
        }
    }
    found.sort();
    if found.is_empty() {
        Err(TriageError::NoRecordings(folder.to_owned()))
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
