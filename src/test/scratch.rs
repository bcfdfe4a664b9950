//! The temporary files of a test's runs.

use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs};

use bstr::ByteSlice;

use super::{Input, Request, TestError, TestSettings, WorkingFolder};
use crate::sys::{self, Janitor};

/// The candidate's name in an isolated working folder, and in stored output.
const FIXED_STEM: &str = "candidate";
/// How many lengths of path the repeated runs of one candidate go through.
const PATH_LENGTHS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Temporaries {
    Remove,
    Keep,
}

/// The folder that holds them all.
pub struct Scratch {
    root: PathBuf,
    temporaries: Temporaries,
    janitor: Janitor,
}

impl Scratch {
    pub fn new(temporaries: Temporaries) -> Result<Scratch, TestError> {
        let created = path::absolute(env::temp_dir())
            .and_then(|it| tempfile::TempDir::with_prefix_in("spirv-shrink-", it));
        let root = created.map_err(failed_at(&env::temp_dir()))?.keep();
        let to_remove = (temporaries == Temporaries::Remove).then_some(&*root);
        Ok(Scratch {
            janitor: Janitor::start(to_remove),
            root,
            temporaries,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn janitor(&self) -> &Janitor {
        &self.janitor
    }

    /// A shader in a file that goes when the result is dropped.
    pub fn shader_file(&self, shader: &[u8]) -> Result<tempfile::NamedTempFile, TestError> {
        let file = tempfile::NamedTempFile::with_suffix_in(".spv", &self.root);
        file.and_then(|mut file| file.write_all(shader).map(|()| file))
            .map_err(failed_at(&self.root))
    }

    /// The files of run `number`.
    pub fn workspace(
        &self,
        settings: &TestSettings,
        number: u64,
        request: &Request,
    ) -> Result<Workspace, TestError> {
        let input = request.input;
        // Some bugs come and go with the layout of memory, which the length of a path shifts.
        let padding = "_".repeat(8 * (request.repetition % PATH_LENGTHS) as usize);
        let folder = self.root.join(format!("run-{number:04}{padding}"));
        // No folder serves twice, since a process that a run left behind may still be writing to it.
        let temp = folder.join("tmp");
        // The parent first, which saves a call that fails.
        for new in [&folder, &temp] {
            fs::create_dir_all(new).map_err(failed_at(new))?;
        }
        let (mut file, candidate) = match &settings.candidate_prefix {
            Some(prefix) => {
                let (file, path) = create_numbered(prefix, number).map_err(failed_at(prefix))?;
                self.janitor.remove_with(&folder, &path);
                (file, path)
            }
            None => {
                let stem = match settings.working_folder {
                    WorkingFolder::Ours => unique_stem(),
                    WorkingFolder::Isolated => FIXED_STEM.into(),
                };
                let path = folder.join(stem).with_extension(input.extension);
                (fs::File::create(&path).map_err(failed_at(&path))?, path)
            }
        };
        let workspace = Workspace {
            folder,
            temp,
            candidate,
            temporaries: self.temporaries,
        };
        file.write_all(&input.bytes)
            .map_err(failed_at(&workspace.candidate))?;
        workspace.write_beside(input)?;
        Ok(workspace)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.temporaries == Temporaries::Remove {
            sys::remove_tree(&self.root);
        }
    }
}

pub fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> TestError {
    move |error| TestError::Scratch {
        path: path.to_owned(),
        error,
    }
}

/// The name alone is unique, for tests that copy the file to a device. Triage has several shrinks
/// in one process.
fn unique_stem() -> String {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    format!("{FIXED_STEM}-{}-{serial:04}", std::process::id())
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

/// The files of one run.
pub struct Workspace {
    pub folder: PathBuf,
    pub temp: PathBuf,
    pub candidate: PathBuf,
    temporaries: Temporaries,
}

impl Workspace {
    fn write_beside(&self, input: &Input) -> Result<(), TestError> {
        for (name, bytes) in &input.beside {
            let path = self.folder.join(name);
            let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            let written = if name.components().all(stays_inside) {
                fs::create_dir_all(path.parent().unwrap_or(&self.folder))
                    .and_then(|()| fs::write(&path, bytes))
            } else {
                Err(io::Error::other("it lies outside the test's folder"))
            };
            written.map_err(failed_at(&path))?;
        }
        Ok(())
    }

    /// Takes the paths that differ from run to run out of a test's output.
    pub fn anonymise(&self, output: &[u8]) -> Vec<u8> {
        let extension = self.candidate.extension().unwrap_or_default();
        let fixed = format!("{FIXED_STEM}.{}", extension.display());
        let name = self.candidate.file_name().unwrap_or_default();
        output
            .replace(self.candidate.as_os_str().as_encoded_bytes(), &fixed)
            .replace(name.as_encoded_bytes(), &fixed)
            .replace(self.temp.as_os_str().as_encoded_bytes(), "$TMPDIR")
            .replace(self.folder.as_os_str().as_encoded_bytes(), ".")
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if self.temporaries == Temporaries::Remove {
            let _ = fs::remove_file(&self.candidate);
            // Most runs leave nothing, and then there is no need to list the folders.
            if fs::remove_dir(&self.temp).is_err() || fs::remove_dir(&self.folder).is_err() {
                sys::remove_tree(&self.folder);
            }
        }
    }
}
