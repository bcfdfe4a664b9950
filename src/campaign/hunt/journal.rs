//! The seeds that a hunt has tested, on disk, so that a second run does only what is left.
//!
//! The first line is the hunt's fingerprint. Each later one is a seed and its verdict, in JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::{FOUND, HuntError, Tally};
use crate::engine::{OTHER_BUGS, ShrinkError};
use crate::test::{Digest, Verdict};

const NAME: &str = "hunt.jsonl";

pub struct Journal {
    path: PathBuf,
    /// Locked for as long as it is open.
    file: File,
    verdicts: BTreeMap<u64, Verdict>,
}

impl Journal {
    /// With `replace`, forgets an earlier hunt and removes what it found.
    pub fn open(output: &Path, hunt: &Digest, replace: bool) -> Result<Journal, HuntError> {
        let (path, found) = (output.join(NAME), output.join(FOUND));
        let folders = [found.clone(), output.join(OTHER_BUGS)];
        let files = |folder: &PathBuf| {
            fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path())
        };
        if let Some(folder) = folders
            .iter()
            .find(|it| !path.exists() && files(it).next().is_some())
        {
            return Err(HuntError::ForeignFolder(folder.clone()));
        }
        fs::create_dir_all(&found).map_err(ShrinkError::writing(&found))?;
        let file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(&path);
        let mut file = file.map_err(ShrinkError::writing(&path))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(ShrinkError::InUse(output.to_owned()).into());
        }
        if replace {
            let mut recordings = folders
                .iter()
                .flat_map(files)
                .filter(|path| path.extension().is_some_and(|it| it == "pb"));
            recordings
                .try_for_each(fs::remove_file)
                .and_then(|()| file.set_len(0))
                .map_err(ShrinkError::writing(output))?;
        }

        let mut bytes = vec![];
        file.read_to_end(&mut bytes)
            .map_err(ShrinkError::writing(&path))?;
        let (text, header) = (
            String::from_utf8_lossy(&bytes),
            format!("\"{}\"", hunt.as_str()),
        );
        match text.lines().next() {
            None => file
                .write_all(header.as_bytes())
                .map_err(ShrinkError::writing(&path))?,
            Some(first) if first == header => {}
            Some(_) => return Err(HuntError::OtherHunt(output.to_owned())),
        }
        // A line that a crash cut short is passed over, and its seed tested again.
        let verdicts = text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        Ok(Journal {
            path,
            file,
            verdicts,
        })
    }

    pub fn add(&mut self, seed: u64, verdict: Verdict) -> Result<(), HuntError> {
        self.verdicts.insert(seed, verdict);
        // The line break comes first, to end any line that was cut short.
        let line = format!("\n{}", serde_json::json!([seed, verdict]));
        Ok(self
            .file
            .write_all(line.as_bytes())
            .map_err(ShrinkError::writing(&self.path))?)
    }

    /// Those that need no second try. One that timed out may pass under a longer limit.
    pub fn seeds(&self) -> BTreeSet<u64> {
        self.verdicts
            .iter()
            .filter(|&(_, &verdict)| verdict != Verdict::TimedOut)
            .map(|(&seed, _)| seed)
            .collect()
    }

    pub fn tally(&self) -> Tally {
        let count = |wanted| {
            self.verdicts
                .values()
                .filter(|&&verdict| verdict == wanted)
                .count()
        };
        Tally {
            tested: self.verdicts.len(),
            interesting: count(Verdict::Interesting),
            timed_out: count(Verdict::TimedOut),
            other_failures: count(Verdict::OtherFailure),
        }
    }
}
