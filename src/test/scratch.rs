//! Temporary files, and cleaning up after tests even if we are killed.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use super::{JudgeError, Test};

/// The candidate's name in an isolated working directory.
const FIXED_NAME: &str = "candidate.spv";

/// Reads lines that list the live process groups. Its input ends when we do, however that happens.
/// It then ends those groups and any that their descendants lead, and removes the files.
const JANITOR: &str = r#"
end() {
    for child in $(command -p cat /proc/$1/task/*/children); do end "$child"; done
    kill -s KILL -- "-$1"
}
while read -r line; do groups=$line; done
for group in $groups; do end "$group"; done
[ -d "$1" ] || exit
for link in "$1"/run-*/elsewhere; do [ -h "$link" ] && command -p rm -f -- "$(command -p readlink "$link")"; done
command -p rm -rf -- "$1"
"#;

/// The folder that holds all temporary files.
pub struct Scratch {
    root: PathBuf,
    keep: bool,
    /// The shell that runs [`JANITOR`], if there is one, and the groups that it knows of.
    janitor: Mutex<(Option<Child>, Vec<u32>)>,
}

impl Scratch {
    pub fn new(keep: bool) -> Result<Scratch, JudgeError> {
        let created = path::absolute(env::temp_dir())
            .and_then(|it| tempfile::TempDir::with_prefix_in("spirv-shrink-", it));
        let root = created.map_err(failed_at(&env::temp_dir()))?.keep();
        let mut janitor = Command::new("/bin/sh");
        janitor
            .args(["-c", JANITOR, "janitor"])
            .args((!keep).then_some(&root))
            .process_group(0);
        let janitor = janitor
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok();
        Ok(Scratch {
            root,
            keep,
            janitor: Mutex::new((janitor, vec![])),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn track_group(&self, group: u32, is_live: bool) {
        let (janitor, groups) = &mut *self.janitor.lock().unwrap_or_else(PoisonError::into_inner);
        groups.retain(|&known| known != group);
        groups.extend(is_live.then_some(group));
        if let Some(input) = janitor.as_mut().and_then(|janitor| janitor.stdin.as_mut()) {
            let line: String = groups.iter().map(|group| format!("{group} ")).collect();
            // Without the janitor, only the clean-up after SIGKILL is lost.
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }

    /// A shader in a file that goes when the result is dropped.
    pub(super) fn shader_file(&self, shader: &[u8]) -> Result<tempfile::NamedTempFile, JudgeError> {
        let file = tempfile::NamedTempFile::with_suffix_in(".spv", &self.root);
        file.and_then(|mut file| file.write_all(shader).map(|()| file))
            .map_err(failed_at(&self.root))
    }

    /// The files of run `number`.
    pub(super) fn workspace(
        &self,
        test: &Test,
        number: u64,
        padding: usize,
        shader: &[u8],
    ) -> Result<Workspace, JudgeError> {
        let folder = self
            .root
            .join(format!("run-{number:04}{}", "_".repeat(padding)));
        let temp = folder.join("tmp");
        fs::create_dir_all(&temp).map_err(failed_at(&temp))?;
        let (mut file, candidate) = match &test.candidate_prefix {
            Some(prefix) => {
                let (file, path) = create_numbered(prefix, number).map_err(failed_at(prefix))?;
                // Only the janitor needs it.
                let _ = symlink(&path, folder.join("elsewhere"));
                (file, path)
            }
            None => {
                // The name alone is unique, for tests that copy the file to a device. Triage has several
                // shrinks in one process.
                static SERIAL: AtomicU64 = AtomicU64::new(1);
                let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
                let unique = format!("candidate-{}-{serial:04}.spv", std::process::id());
                let path = folder.join(if test.isolate { FIXED_NAME } else { &unique });
                (fs::File::create(&path).map_err(failed_at(&path))?, path)
            }
        };
        let workspace = Workspace {
            folder,
            temp,
            candidate,
            keep: self.keep,
        };
        file.write_all(shader)
            .map_err(failed_at(&workspace.candidate))?;
        Ok(workspace)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.keep {
            remove_tree(&self.root);
        }
        if let (Some(janitor), _) = self
            .janitor
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
        {
            let _ = janitor.wait();
        }
    }
}

pub(super) fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> JudgeError {
    move |error| JudgeError::Scratch {
        path: path.to_owned(),
        error,
    }
}

/// The first file from `PREFIX0001.spv` on, counting from `number`, that does not exist yet.
fn create_numbered(prefix: &Path, mut number: u64) -> io::Result<(fs::File, PathBuf)> {
    loop {
        let mut name = prefix.as_os_str().to_owned();
        name.push(format!("{number:04}.spv"));
        match fs::File::create_new(&name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return Ok((created?, path::absolute(name)?)),
        }
    }
}

/// Also removes folders that a test made read-only.
fn remove_tree(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() && folder.symlink_metadata().is_ok_and(|it| it.is_dir())
    {
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| remove_tree(&entry.path()));
        let _ = fs::remove_dir_all(folder);
    }
}

pub(super) struct Workspace {
    pub folder: PathBuf,
    pub temp: PathBuf,
    pub candidate: PathBuf,
    keep: bool,
}

impl Workspace {
    /// Takes the paths that differ from run to run out of a test's output.
    pub fn anonymise(&self, output: &[u8]) -> Vec<u8> {
        use bstr::ByteSlice;
        let name = self.candidate.file_name().unwrap_or_default();
        let output = output
            .replace(self.candidate.as_os_str().as_bytes(), FIXED_NAME)
            .replace(name.as_bytes(), FIXED_NAME);
        output
            .replace(self.temp.as_os_str().as_bytes(), "$TMPDIR")
            .replace(self.folder.as_os_str().as_bytes(), ".")
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if !self.keep {
            let _ = fs::remove_file(&self.candidate);
            remove_tree(&self.folder);
        }
    }
}
