//! Reading a result from its folder, its archive or a triage.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tempfile::TempDir;
use zip::ZipArchive;

use crate::campaign::triage::INDEX_DATA;
use crate::engine::{MINIMAL_SHADER, REDUCED_BUNDLE, REDUCED_SHADER, Recheck, SUMMARY, Summary};
use crate::recording::{InputError, Recording, read_facts, read_shader};
use crate::spirv::Module;
use crate::test::policy::HitRate;
use crate::test::{Baseline, CommandLine, FACTS, Input, Matchers, ORIGINAL, StoredTest, TestError};

/// No report comes near it, but a hostile archive could fill the disk.
const MOST_UNPACKED_BYTES: u128 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error("cannot read {}: {error}. Name a reduction's output folder, its report.zip, or a triage's folder", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{} cannot be checked: {reason}. Finish the reduction with --resume, or copy its files again", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("interrupted")]
    Cancelled,
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Test(#[from] TestError),
}

pub struct Stored {
    /// Absolute.
    pub folder: PathBuf,
    pub recheck: Recheck,
    /// `None` for a result of release 0.1.0 that has no report.
    pub matchers: Option<Matchers>,
    pub hit_rate: Option<HitRate>,
    pub input: Input,
}

impl Stored {
    pub fn open(folder: &Path) -> Result<Stored, CheckError> {
        let damaged = |reason: &str| damaged(folder, reason);
        let summary: Summary = read_json(&folder.join(SUMMARY))?;
        let recheck = summary
            .check
            .clone()
            .or_else(|| from_first_release(folder, &summary));
        let recheck = recheck.ok_or_else(|| damaged("it does not hold its test"))?;
        let part = |name: &Path| {
            let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            match name.components().all(is_inside) {
                true => read(&folder.join(name)),
                false => Err(damaged("it names a file outside itself")),
            }
        };
        let beside = recheck
            .beside
            .iter()
            .map(|it| Ok((it.clone(), part(it)?.into())));
        let input = Input {
            bytes: part(recheck.file.as_ref())?.into(),
            extension: if recheck.file.ends_with(".amber") {
                "amber"
            } else {
                "spv"
            },
            beside: beside.collect::<Result<_, CheckError>>()?,
            flags: summary.flags.unwrap_or_default().into(),
            ..Input::default()
        };
        let expected = Some(&recheck.test.expected).filter(|it| !it.is_empty());
        Ok(Stored {
            folder: std::path::absolute(folder).map_err(unreadable(folder))?,
            matchers: expected.map(|it| it.parse()).transpose().map_err(damaged)?,
            hit_rate: summary.hit_rate,
            input,
            recheck,
        })
    }

    /// The original and its facts, as far as `command` asks for them.
    pub fn origin(&self, command: &CommandLine) -> Result<Recording, InputError> {
        let [original, facts, bundle] =
            ["repro-original.spv", "repro-original.facts", REDUCED_BUNDLE]
                .map(|name| self.folder.join(name));
        let is_needed = command.mentions(ORIGINAL) || command.mentions(FACTS);
        if is_needed && bundle.exists() && !facts.exists() {
            return Recording::open(bundle, None, None);
        }
        let module = command
            .mentions(ORIGINAL)
            .then(|| read_shader(&original))
            .transpose()?;
        let facts = (is_needed && facts.exists()).then(|| read_facts(&facts, &mut vec![]));
        let facts = facts.transpose()?.unwrap_or_default();
        Ok(Recording::new(
            &module.unwrap_or_else(Module::empty),
            facts,
            vec![],
        ))
    }
}

/// Release 0.1.0 has the command in its summary, and the matchers only in a comment of `repro.sh`.
fn from_first_release(folder: &Path, summary: &Summary) -> Option<Recheck> {
    let script = fs::read(folder.join("repro.sh")).unwrap_or_default();
    let script = String::from_utf8_lossy(&script);
    let comment = |line| str::strip_prefix(line, "# The bug shows as ")?.strip_suffix('.');
    let mut words = shlex::split(&summary.test)?;
    // An archive has copies of the scripts.
    for word in &mut words {
        let copy = Path::new(word)
            .file_name()
            .map(|it| folder.join("test").join(it));
        if let Some(copy) = copy.filter(|it| it.is_file()) {
            *word = std::path::absolute(copy).ok()?.to_str()?.into();
        }
    }
    Some(Recheck {
        file: summary
            .minimal
            .map_or(REDUCED_SHADER, |_| MINIMAL_SHADER)
            .into(),
        beside: vec![],
        test: StoredTest {
            is_own: words.first()? == env!("CARGO_PKG_NAME"),
            words,
            expected: script.lines().find_map(comment).unwrap_or_default().into(),
            repeat: 1,
            timeout: None,
            isolate: false,
            folder: std::env::current_dir().ok(),
        },
        baseline: Baseline {
            signature: summary.signature.clone(),
            ..Baseline::default()
        },
    })
}

/// The files of a `report.zip`, in a folder that goes when the result is dropped.
pub fn unpack(archive: &Path) -> Result<TempDir, CheckError> {
    let file = File::open(archive).map_err(unreadable(archive))?;
    let mut zip = ZipArchive::new(file).map_err(|it| unreadable(archive)(it.into()))?;
    if zip
        .decompressed_size()
        .is_none_or(|it| it > MOST_UNPACKED_BYTES)
    {
        return Err(damaged(archive, "it unpacks to more than 1 GiB"));
    }
    let folder = TempDir::with_prefix("spirv-shrink-").map_err(unreadable(archive))?;
    zip.extract(&folder)
        .map_err(|it| damaged(archive, &it.to_string()))?;
    Ok(folder)
}

/// What a check needs of `triage.json`.
#[derive(Deserialize)]
pub struct Triage {
    pub groups: Vec<Group>,
    pub failed: Vec<IgnoredAny>,
    pub unfinished: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Group {
    pub signature: Option<String>,
    pub cases: Vec<GroupCase>,
}

#[derive(Deserialize)]
pub struct GroupCase {
    /// Within the triage's folder.
    pub folder: PathBuf,
}

/// `None` unless `folder` is a triage's or a hunt's.
pub fn open_triage(folder: &Path) -> Result<Option<Triage>, CheckError> {
    let path = folder.join(INDEX_DATA);
    path.exists().then(|| read_json(&path)).transpose()
}

fn read(path: &Path) -> Result<Vec<u8>, CheckError> {
    fs::read(path).map_err(unreadable(path))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, CheckError> {
    let bytes = read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text).map_err(|error| damaged(path, &error.to_string()))
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> CheckError {
    move |error| CheckError::Unreadable {
        path: path.to_owned(),
        error,
    }
}

fn damaged(path: &Path, reason: &str) -> CheckError {
    CheckError::Damaged {
        path: path.to_owned(),
        reason: reason.into(),
    }
}
