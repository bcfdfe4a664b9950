//! The journal of finished tests, from which a shrink resumes.
//!
//! It holds no search state. The search is deterministic, so the same verdicts lead it back to where
//! it was, and a later release with another search can still use them.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::ShrinkError;
use crate::test::{Baseline, Digest, Run, Verdict};

const FORMAT_VERSION: u32 = 1;
/// A power cut loses at most the verdicts of this long.
const SYNC_INTERVAL: Duration = Duration::from_millis(500);

/// The first line. It is written once the first test has passed.
#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u32,
    inputs: Digest,
    test: Digest,
    baseline: Baseline,
}

/// Each further line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub shader: Digest,
    pub verdict: Verdict,
    /// Whether this was the second test of a result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub confirmation: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// Only for an interesting shader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
    pub seconds: f64,
    /// Runs of the test so far, in this and earlier sittings.
    pub runs: u64,
}

/// How a run ended and what it printed, for the report.
#[derive(Clone, Serialize, Deserialize)]
pub struct Observed {
    pub ending: String,
    pub output: String,
}

impl Observed {
    pub fn of(run: &Run) -> Observed {
        const EACH_END: usize = 8 << 10;
        let text = run.text();
        let (head, tail) = (
            text.floor_char_boundary(EACH_END),
            text.floor_char_boundary(text.len().saturating_sub(EACH_END)),
        );
        let output = if head < tail {
            format!("{}\n[...]\n{}", &text[..head], &text[tail..])
        } else {
            text
        };
        Observed {
            ending: run.ending.to_string(),
            output,
        }
    }
}

/// Holding it locks the output directory.
pub struct Checkpoint {
    path: PathBuf,
    file: File,
    synced: Instant,
    /// By shader, and whether it is a confirmation.
    entries: HashMap<(Digest, bool), Entry>,
}

impl Checkpoint {
    pub fn lock(path: &Path) -> Result<Checkpoint, ShrinkError> {
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(ShrinkError::writing(path))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(ShrinkError::InUse(path.parent().unwrap_or(path).to_owned()))
            }
            // Some network file systems have no locks, which is no reason to refuse them.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Checkpoint {
                path: path.to_owned(),
                file,
                synced: Instant::now(),
                entries: HashMap::new(),
            }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.file
            .metadata()
            .is_ok_and(|metadata| metadata.len() == 0)
    }

    /// Reads the verdicts so far. `None` if no test had finished.
    pub fn load(
        &mut self,
        inputs: &Digest,
        test: &Digest,
    ) -> Result<Option<Baseline>, ShrinkError> {
        let refuse = |reason| ShrinkError::CannotResume {
            path: self.path.clone(),
            reason,
        };
        let mut bytes = vec![];
        self.file
            .read_to_end(&mut bytes)
            .map_err(|_| refuse("it cannot be read"))?;
        // A line without its end was being written when the run died.
        let mut lines = bytes
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| line.ends_with(b"\n"));
        let Some(first) = lines.next() else {
            return Ok(None);
        };
        let header: serde_json::Value =
            serde_json::from_slice(first).map_err(|_| refuse("it is damaged"))?;
        if header["format_version"].as_u64() > Some(FORMAT_VERSION.into()) {
            return Err(refuse("a newer spirv-shrink wrote it"));
        }
        let header = Header::deserialize(header).map_err(|_| refuse("it is damaged"))?;
        if header.inputs != *inputs {
            return Err(refuse(
                "it belongs to other inputs: the sequence, the shader or the facts differ",
            ));
        } else if header.test != *test {
            return Err(refuse(
                "it belongs to another test: the command, its script, the matchers, the limit of --hang, --repeat, --isolate or the validator differ",
            ));
        }
        // Each verdict stands alone, so a damaged line costs only its own test.
        let entries = lines.filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
        self.entries = entries
            .map(|entry| ((entry.shader.clone(), entry.confirmation), entry))
            .collect();
        let whole = bytes
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |at| at + 1);
        self.file
            .set_len(whole as u64)
            .map_err(ShrinkError::writing(&self.path))?;
        Ok(Some(header.baseline))
    }

    /// Starts the journal afresh.
    pub fn begin(
        &mut self,
        inputs: Digest,
        test: Digest,
        baseline: Baseline,
    ) -> Result<(), ShrinkError> {
        self.file
            .set_len(0)
            .map_err(ShrinkError::writing(&self.path))?;
        self.append(&Header {
            format_version: FORMAT_VERSION,
            inputs,
            test,
            baseline,
        })
    }

    pub fn record(&mut self, entry: Entry) -> Result<(), ShrinkError> {
        self.append(&entry)?;
        self.entries
            .insert((entry.shader.clone(), entry.confirmation), entry);
        Ok(())
    }

    fn append(&mut self, line: &impl Serialize) -> Result<(), ShrinkError> {
        let line = serde_json::to_string(line).expect("a journal line is plain data") + "\n";
        self.file
            .write_all(line.as_bytes())
            .map_err(ShrinkError::writing(&self.path))?;
        if self.synced.elapsed() > SYNC_INTERVAL {
            self.file
                .sync_data()
                .map_err(ShrinkError::writing(&self.path))?;
            self.synced = Instant::now();
        }
        Ok(())
    }

    /// Forgets the tests that timed out well within `limit`, so that they run again.
    pub fn forget_timeouts_below(&mut self, limit: Duration) {
        self.entries.retain(|_, entry| {
            entry.verdict != Verdict::TimedOut || entry.seconds >= limit.as_secs_f64()
        });
    }

    pub fn get(&self, shader: &Digest, confirmation: bool) -> Option<&Entry> {
        self.entries.get(&(shader.clone(), confirmation))
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }
}
