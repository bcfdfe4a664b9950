//! The files that all runs of a test share: the recording's original and its facts.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::scratch::failed_at;
use super::{CommandLine, FACTS, JudgeError, ORIGINAL, Scratch};
use crate::recording::Recording;

/// The variable that names their folder, where a test may keep what it learns about the original.
pub const SHARED_FOLDER: &str = "SPIRV_SHRINK_SHARED";

pub struct Shared {
    pub folder: PathBuf,
    /// The test, with the paths of the files filled in.
    pub command: CommandLine,
}

impl Shared {
    /// `None` if the command asks for neither file.
    pub fn if_needed(
        command: &CommandLine,
        recording: &Recording,
        scratch: &Scratch,
    ) -> Result<Option<Shared>, JudgeError> {
        if !command.mentions(ORIGINAL) && !command.mentions(FACTS) {
            return Ok(None);
        }
        let folder = scratch.root().join("shared");
        let (original, facts) = (folder.join("original.spv"), folder.join("original.facts"));
        fs::create_dir(&folder)
            .and_then(|()| fs::write(&original, recording.original()))
            .and_then(|()| fs::write(&facts, recording.facts_file()))
            .map_err(failed_at(&folder))?;
        Ok(Some(Shared {
            command: command.about(&original, &facts),
            folder,
        }))
    }

    /// Leaves only the files' names in a test's output.
    pub fn anonymise(&self, output: &[u8]) -> Vec<u8> {
        output.replace(self.folder.join("").as_os_str().as_bytes(), "")
    }
}
