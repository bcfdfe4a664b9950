//! Finding programs.

use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::Access;
use rustix::io::Errno;

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// `None` also for a name with a folder in it, which is never looked for there.
pub fn find_on_path(name: &Path) -> Option<PathBuf> {
    if name.as_os_str().as_encoded_bytes().contains(&b'/') {
        return None;
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| is_executable(path))
}

/// Whether a file did not start because it is neither a program nor a script with a `#!` line.
pub fn is_format_error(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::NOEXEC)
}
