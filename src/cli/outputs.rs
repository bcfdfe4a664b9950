//! Commands that write several files.

use std::path::{Path, PathBuf};

use super::Failure;

/// Fails if two flags name one file, which need not exist yet.
pub fn refuse_shared_file(outputs: &[(&str, Option<&PathBuf>)]) -> Result<(), Failure> {
    let files: Vec<_> = outputs
        .iter()
        .filter_map(|&(flag, path)| Some((flag, canonical(path?))))
        .collect();
    for (at, (second, file)) in files.iter().enumerate() {
        if let Some((first, _)) = files[..at].iter().find(|(_, earlier)| earlier == file) {
            return Err(Failure::Usage(format!(
                "{first} and {second} name the same file. Give each its own"
            )));
        }
    }
    Ok(())
}

fn canonical(path: &Path) -> PathBuf {
    let by_folder = || {
        Some(
            Path::new(".")
                .join(path.parent()?)
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    path.canonicalize()
        .ok()
        .or_else(by_folder)
        .unwrap_or_else(|| path.to_owned())
}
