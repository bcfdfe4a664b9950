//! Writing files so that no stop leaves one half-written, and no input is lost.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Starts the name of a file that is still being written.
const PARTIAL: &str = ".spirv-shrink-partial-";

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot write {}: {error}. {}", path.display(), advice(error))]
    Write { path: PathBuf, error: io::Error },
    #[error("{} is an input, and would be overwritten. Choose another output with -o", .0.display())]
    OverwritesInput(PathBuf),
    #[error("{} is in use by another run. Wait for it, or choose another directory with -o", .0.display())]
    InUse(PathBuf),
}

impl OutputError {
    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> OutputError {
        move |error| OutputError::Write {
            path: path.to_owned(),
            error,
        }
    }
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "Earlier results are whole. Free some space and run it again, with --resume for a shrink"
        }
        _ => "Check that its folder exists and is writable, or choose another place with -o",
    }
}

/// Fails if any output is one of the inputs, under any name.
pub fn refuse_to_overwrite<'p>(
    inputs: impl IntoIterator<Item = &'p Path>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), OutputError> {
    let identity = |path: &Path| {
        let metadata = fs::metadata(path).ok().filter(|it| it.is_file())?;
        Some((metadata.dev(), metadata.ino()))
    };
    let inputs: Vec<_> = inputs.into_iter().filter_map(identity).collect();
    let clash = outputs
        .into_iter()
        .find(|output| identity(output.as_ref()).is_some_and(|it| inputs.contains(&it)));
    clash.map_or(Ok(()), |path| {
        Err(OutputError::OverwritesInput(path.as_ref().to_owned()))
    })
}

/// What a file must outlast.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// A power cut too. This waits for the disk.
    PowerCut,
    /// Only the end of our process. For files that `--resume` can write again.
    Kill,
}

/// Replaces the files, in order, only once all of them are safely on disk.
pub fn write_atomically(files: &[(impl AsRef<Path>, &[u8])]) -> Result<(), OutputError> {
    write_to_outlast(Durability::PowerCut, files)
}

/// Replaces the files, in order, only once all of them are whole.
pub fn write_to_outlast(
    durability: Durability,
    files: &[(impl AsRef<Path>, &[u8])],
) -> Result<(), OutputError> {
    let mut staged = vec![];
    for (named, bytes) in files {
        let named = named.as_ref();
        // A pipe or a device, such as /dev/stdout, can only be written to.
        let is_plain = named.symlink_metadata().map_or(true, |it| it.is_file());
        if !is_plain && named.metadata().is_ok_and(|it| !it.is_file()) {
            fs::write(named, bytes).map_err(OutputError::writing(named))?;
            continue;
        }
        // A link is written through.
        let target = (!is_plain).then(|| named.canonicalize().ok());
        let path = target.flatten().unwrap_or_else(|| named.to_owned());
        let file = stage(&path, bytes, durability).map_err(OutputError::writing(named))?;
        staged.push((file, path));
    }
    for (file, path) in staged {
        if durability == Durability::Kill && exchange(file.path(), &path) {
            // Dropping it now removes the old contents.
            continue;
        }
        file.persist(&path)
            .map_err(|it| OutputError::writing(&path)(it.error))?;
    }
    Ok(())
}

/// Swaps two files atomically, if both exist and the file system can. Renaming one over the other
/// would make ext4 write it to the disk at once, though it may be replaced again within milliseconds.
#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

fn stage(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<NamedTempFile> {
    // With `tempfile_in`, an error would name the temporary file, which only confuses.
    let file = tempfile::Builder::new()
        .prefix(PARTIAL)
        .make_in(path.parent().unwrap_or(Path::new(".")), |it| {
            File::create_new(it)
        })?;
    file.as_file().write_all(bytes)?;
    if durability == Durability::PowerCut {
        file.as_file().sync_data()?;
    }
    Ok(file)
}

/// Removes what a killed run was writing in `folder`.
pub fn remove_partial_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(PARTIAL.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Also removes folders that were made read-only.
pub fn remove_tree(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() && folder.symlink_metadata().is_ok_and(|it| it.is_dir())
    {
        let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            remove_tree(&entry.path());
        }
        let _ = fs::remove_dir_all(folder);
    }
}

/// Whoever may read it may run it. Some file systems have no such bit, which is no error.
pub fn make_runnable(path: &Path) {
    if let Ok(metadata) = path.metadata() {
        let mode = metadata.permissions().mode();
        let _ = fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2));
    }
}

/// Keeps other runs out until it is dropped.
pub struct Lock {
    _file: File,
}

/// Locks `file`, which stands for the whole of `folder`.
pub fn try_lock(file: &File, folder: &Path) -> Result<Lock, OutputError> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(OutputError::InUse(folder.to_owned())),
        // Some network file systems have no locks, which is no reason to refuse them.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(Lock {
            _file: file.try_clone().map_err(OutputError::writing(folder))?,
        }),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_reader_keeps_the_contents_that_it_opened_and_no_other_file_stays() {
        for durability in [Durability::Kill, Durability::PowerCut] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("result");
            let write = |text: &str| write_to_outlast(durability, &[(&path, text.as_bytes())]);
            write("first").unwrap();
            let mut reader = File::open(&path).unwrap();
            write("second").unwrap();
            write("third").unwrap();

            let mut opened = String::new();
            reader.read_to_string(&mut opened).unwrap();
            assert_eq!(opened, "first");
            assert_eq!(fs::read_to_string(&path).unwrap(), "third");
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
}
