//! One case's part in a triage, and the record of what came of it.

use std::collections::HashSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::find::{Found, Kind};
use super::{CASES, TriageError};
use crate::amber::Source;
use crate::campaign::Settings;
use crate::engine::{
    self, EarlierResults, EngineError, Observer, Output, SUMMARY, Status, Summary,
};
use crate::recording::{Inputs, Opened};
use crate::reduce::Interface;
use crate::reducer::{Reducer, Subject};
use crate::report;
use crate::support::{Cancellation, Digest};
use crate::sys::{self, Ending, OutputError};
use crate::test::{Repetition, TestSettings};

const RECORD: &str = "case.json";

pub struct Case {
    /// The path of its file within the folder that is triaged.
    pub name: String,
    /// Where its results go, within the output directory. Safe in a link and in a shell.
    pub place: String,
    pub kind: Kind,
    path: PathBuf,
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub test: Digest,
    /// Whether it was made with `--flaky`.
    #[serde(default)]
    pub flaky: bool,
    pub fate: Fate,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Shrunk(Box<Summary>),
    NotInteresting {
        ending: String,
    },
    /// The input ran past this limit.
    TimedOut {
        seconds: f64,
    },
    Failed {
        error: String,
    },
}

impl Case {
    pub fn new(Found { kind, path }: Found, root: &Path, settings: &Settings) -> Case {
        let relative = path.strip_prefix(root).unwrap_or(&path);
        // A file that has changed is a new case, and leaves the old one's results alone.
        let contents = match open(kind, &path, settings) {
            Ok(Subject::Recording { opened, .. } | Subject::Module { opened, .. }) => {
                opened.recording.to_bundle()
            }
            Ok(Subject::Script { source, .. }) => {
                let files = source.paths().into_iter();
                files.flat_map(fs::read).flatten().collect()
            }
            Err(_) => vec![],
        };
        let digest = Digest::of(&[relative.as_os_str().as_encoded_bytes(), &contents].concat());
        let place = format!(
            "{CASES}/{}",
            engine::slug(&relative.with_extension("").to_string_lossy(), &digest)
        );
        let name = relative.display().to_string();
        Case {
            name,
            folder: settings.output.join(&place),
            place,
            kind,
            path,
        }
    }

    /// `None` if it is missing or damaged, and the case still to do.
    pub fn record(&self) -> Option<Record> {
        read_json(&self.folder.join(RECORD))
    }

    /// What may happen to the interface, if its result is to be a `minimal.spv`.
    fn depth(&self, settings: &Settings) -> Option<Interface> {
        match self.kind {
            Kind::Recording => settings.deep.then_some(settings.interface),
            Kind::Shader => Some(settings.interface),
            Kind::Script => None,
        }
    }

    /// Requires that going on would not replace a deep result with one of another sort.
    pub fn check_depth(&self, settings: &Settings) -> Result<(), TriageError> {
        let deep = self.depth(settings);
        // Not from the record, which a killed run has not written.
        match read_json::<Summary>(&self.folder.join(SUMMARY)).and_then(|summary| summary.minimal) {
            Some(made) if deep.is_none_or(|deep| deep != made.interface()) => {
                let flags = if made.keeps_interface {
                    "--deep --keep-interface"
                } else {
                    "--deep"
                };
                Err(TriageError::OtherDepth {
                    path: self.folder.clone(),
                    flags,
                })
            }
            _ => Ok(()),
        }
    }

    /// Whether another attempt would add nothing. A failure may have been fixed since.
    pub fn is_settled(&self, settings: &Settings) -> bool {
        let (test, deep) = (&settings.test, self.depth(settings));
        self.record().is_some_and(|record| match record.fate {
            _ if test.repetition == Repetition::Adaptive && !record.flaky => false,
            Fate::Shrunk(summary) => {
                let is_deep_enough =
                    |deep: Interface| summary.minimal.is_some_and(|it| it.interface() == deep);
                summary.status == Status::Minimal
                    && deep.is_none_or(is_deep_enough)
                    && report::is_in(&self.folder)
            }
            Fate::NotInteresting { .. } => true,
            Fate::TimedOut { seconds } => seconds >= first_limit(test),
            Fate::Failed { .. } => false,
        })
    }

    pub fn forget(&self) {
        let _ = fs::remove_file(self.folder.join(RECORD));
        engine::discard(&self.folder);
    }

    /// Shrinks it, or goes on with that. `None` if it was interrupted first, or another run has it.
    pub fn attempt(
        &self,
        settings: &Settings,
        cancellation: &Cancellation,
        observer: &dyn Observer,
    ) -> Option<Fate> {
        let subject = match open(self.kind, &self.path, settings) {
            Ok(subject) => subject,
            Err(error) => {
                return Some(Fate::Failed {
                    error: error.to_string(),
                });
            }
        };
        let test = match &subject {
            Subject::Recording { opened, .. } | Subject::Module { opened, .. } => {
                opened.warnings.iter().for_each(|it| observer.warn(it));
                settings.test.clone()
            }
            Subject::Script { .. } => settings.test.for_script(&self.path),
        };
        let output = Some(Output {
            folder: self.folder.clone(),
            earlier_results: EarlierResults::Resume,
        });
        let reducer = Reducer::new(subject)
            .settings(engine::Settings {
                output,
                ..settings.engine.clone()
            })
            .cancelled_by(cancellation.clone())
            .observed_by(observer);
        Some(match reducer.run_and_report(&test) {
            Ok(outcome) => Fate::Shrunk(Box::new(outcome.summary)),
            Err(EngineError::NotInteresting {
                ending: Ending::TimedOut,
                ..
            }) if !settings.test.matchers.hang => Fate::TimedOut {
                seconds: first_limit(&settings.test),
            },
            Err(EngineError::NotInteresting { ending, .. }) => Fate::NotInteresting {
                ending: ending.to_string(),
            },
            Err(EngineError::Cancelled) => return None,
            Err(EngineError::Behind(_)) => {
                observer.warn("stopped before improving on its earlier result, which stays");
                return None;
            }
            Err(EngineError::Output(OutputError::InUse(_))) => {
                observer.warn("another run is at work on it");
                return None;
            }
            Err(error) => Fate::Failed {
                error: error.to_string(),
            },
        })
    }

    pub fn save(&self, record: &Record) -> Result<(), OutputError> {
        let json = serde_json::to_string_pretty(record).expect("a record is plain data") + "\n";
        fs::create_dir_all(&self.folder).map_err(OutputError::writing(&self.folder))?;
        sys::write_atomically(&[(self.folder.join(RECORD), json.as_bytes())])
    }
}

impl Fate {
    /// Why there is no verdict, if there is none.
    pub fn trouble(&self) -> Option<String> {
        match self {
            Fate::Shrunk(_) | Fate::NotInteresting { .. } => None,
            Fate::TimedOut { seconds } => Some(format!(
                "the test ran for more than {seconds} s on the input. Raise --timeout, or pass --hang if the \
                 hang is the bug"
            )),
            Fate::Failed { error } => Some(error.clone()),
        }
    }
}

/// How many shrunk cases in the output directory are not among `cases`.
pub fn count_strays(cases: &[Case], output: &Path) -> usize {
    let known: HashSet<&PathBuf> = cases.iter().map(|case| &case.folder).collect();
    let folders = fs::read_dir(output.join(CASES))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let records = folders
        .filter(|it| !known.contains(it))
        .filter_map(|it| read_json::<Record>(&it.join(RECORD)));
    records
        .filter(|record| matches!(record.fate, Fate::Shrunk(_)))
        .count()
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn open(kind: Kind, path: &Path, settings: &Settings) -> Result<Subject, Box<dyn Error>> {
    let interface = settings.interface;
    Ok(match kind {
        Kind::Recording => Subject::Recording {
            opened: Inputs::of(path).open()?,
            deep: settings.deep.then_some(interface),
        },
        Kind::Shader => Subject::Module {
            opened: Opened::shader_alone(path, None, settings.reading)?,
            interface,
        },
        Kind::Script => Subject::Script {
            source: Source::read(path)?,
            interface,
        },
    })
}

fn first_limit(test: &TestSettings) -> f64 {
    test.timeout
        .or(test.first_timeout)
        .unwrap_or_default()
        .as_secs_f64()
}
