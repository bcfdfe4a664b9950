//! The seeds that a hunt has tested, on disk, so that a second run does only what is left.
//!
//! The journal's header is a digest of the hunt. Each later line is a seed and its verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use super::{FOUND, HuntError, Totals};
use crate::campaign::Settings;
use crate::engine::{EarlierResults, OTHER_BUGS};
use crate::support::{Contents, Digest, Journal};
use crate::sys::{Lock, OutputError};
use crate::test::{Fingerprint, Verdict};

const NAME: &str = "hunt.jsonl";

pub struct TestedSeeds {
    journal: Journal,
    _lock: Lock,
    verdicts: BTreeMap<u64, Verdict>,
}

impl TestedSeeds {
    /// `digest` makes the hunt's digest from its test's. If the settings say to replace results,
    /// this forgets an earlier hunt and removes what it found.
    pub fn open(
        settings: &Settings,
        digest: &dyn Fn(Digest) -> Digest,
    ) -> Result<TestedSeeds, HuntError> {
        let output = &settings.output;
        let (path, found) = (output.join(NAME), output.join(FOUND));
        let folders = [found.clone(), output.join(OTHER_BUGS)];
        let files = |folder: &PathBuf| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries.map(|it| it.path())
        };
        let is_foreign = |folder: &&PathBuf| !path.exists() && files(folder).next().is_some();
        if let Some(folder) = folders.iter().find(is_foreign) {
            return Err(HuntError::ForeignFolder(folder.clone()));
        }
        fs::create_dir_all(&found).map_err(OutputError::writing(&found))?;
        let (mut journal, _lock) = Journal::open(&path)?;
        let contents = if settings.earlier_results == EarlierResults::Replace {
            let is_recording = |path: &PathBuf| path.extension().is_some_and(|it| it == "pb");
            let mut recordings = folders.iter().flat_map(files).filter(is_recording);
            recordings
                .try_for_each(fs::remove_file)
                .map_err(OutputError::writing(output))?;
            Contents::Empty
        } else {
            journal.read().map_err(OutputError::writing(&path))?
        };

        let test = Fingerprint::of(&settings.test);
        let is_this_hunt = |header| {
            serde_json::from_value(header).is_ok_and(|it| test.matches_within(&it, digest))
        };
        let verdicts = match contents {
            Contents::Empty => journal.begin(&digest(test.digest())).map(|()| vec![])?,
            Contents::Lines { header, lines } if is_this_hunt(header.clone()) => lines,
            _ => return Err(HuntError::OtherHunt(output.clone())),
        };
        Ok(TestedSeeds {
            journal,
            _lock,
            verdicts: BTreeMap::from_iter(verdicts),
        })
    }

    pub fn add(&mut self, seed: u64, verdict: Verdict) -> Result<(), OutputError> {
        self.verdicts.insert(seed, verdict);
        self.journal.append(&(seed, verdict))
    }

    /// Those that need no second try. One that timed out may pass under a longer limit.
    pub fn settled(&self) -> BTreeSet<u64> {
        let settled = self.verdicts.iter().filter(|it| *it.1 != Verdict::TimedOut);
        settled.map(|(&seed, _)| seed).collect()
    }

    pub fn totals(&self) -> Totals {
        let count = |wanted| self.verdicts.values().filter(|&&it| it == wanted).count();
        Totals {
            tested: self.verdicts.len(),
            interesting: count(Verdict::Interesting),
            timed_out: count(Verdict::TimedOut),
            other_failures: count(Verdict::OtherFailure),
        }
    }
}
