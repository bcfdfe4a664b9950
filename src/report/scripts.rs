//! The user's scripts, without which the command means little to a reader.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::File;
use crate::sys::find_on_path;
use crate::test::{CommandLine, is_script};

const LARGEST: u64 = 1 << 20;
/// A longer one is only in the archive.
const LONGEST_QUOTED: usize = 4000;

#[derive(Serialize)]
pub struct Script {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub copy: File,
    /// In the archive.
    name: String,
    quoted: Option<String>,
}

/// Whether the program is an installed one, which the command names without a path.
pub fn is_installed(command: &CommandLine) -> bool {
    let name = Path::new(&command.words()[0]);
    name.components().count() == 1
        && find_on_path(name).is_some_and(|found| found == command.program())
}

pub fn named_by(command: &CommandLine) -> Vec<Script> {
    let mut scripts: Vec<Script> = vec![];
    for path in command.files().skip(is_installed(command).into()) {
        if is_script(path)
            && path.metadata().is_ok_and(|it| it.len() <= LARGEST)
            && let Ok(bytes) = fs::read(path)
        {
            // Its extension may matter, and any other character could mean something to an archiver.
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let name = name.replace(
                |c: char| !c.is_ascii_alphanumeric() && !".-".contains(c),
                "_",
            );
            let is_taken = scripts.iter().any(|it| it.name == format!("test/{name}"));
            let name = if is_taken {
                format!("test/{}/{name}", scripts.len())
            } else {
                format!("test/{name}")
            };
            let quoted = (bytes.len() <= LONGEST_QUOTED)
                .then(|| String::from_utf8_lossy(&bytes).into_owned());
            let copy = File {
                is_executable: true,
                ..File::new(&name, bytes)
            };
            scripts.push(Script {
                path: path.to_owned(),
                copy,
                name,
                quoted,
            });
        }
    }
    scripts
}
