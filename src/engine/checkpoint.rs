//! All that is known of each candidate, in memory and in a journal from which a reduction resumes.
//!
//! It holds no search state. The search is deterministic, so the same verdicts lead it back to where
//! it was, and a later release with another search can still use them. Each line of the journal is
//! the whole of an entry, and replaces any earlier line for it.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::EngineError;
use crate::support::{Contents, Digest, Journal};
use crate::sys::OutputError;
use crate::test::policy::{Experience, Tally};
use crate::test::{Baseline, Fingerprint, Run, Verdict};

const FORMAT_VERSION: u32 = 1;

/// The first line. It is written once the input has proved interesting.
#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u32,
    inputs: Digest,
    test: Digest,
    baseline: Baseline,
}

/// Which of a candidate's two entries.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "bool", into = "bool")]
pub enum Round {
    #[default]
    Search,
    /// Its latest test after it was accepted.
    Confirmation,
}

impl From<bool> for Round {
    fn from(is_confirmation: bool) -> Round {
        match is_confirmation {
            true => Round::Confirmation,
            false => Round::Search,
        }
    }
}

impl From<Round> for bool {
    fn from(round: Round) -> bool {
        round == Round::Confirmation
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    #[serde(rename = "shader")]
    pub candidate: Digest,
    /// `None` while it needs more runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    #[serde(rename = "confirmation", default, skip_serializing_if = "is_default")]
    pub round: Round,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signature: Option<String>,
    /// With `--flags`, those under which it failed in another way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: Option<Vec<String>>,
    /// Of a hit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
    /// Of its latest run.
    pub seconds: f64,
    /// How often the test had been started, before a resume too, when its latest run ended.
    pub runs: u64,
    /// `None` for a single run that agrees with the verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    tally: Option<Tally>,
    /// How many confirmations it has failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refutations: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Entry {
    pub fn new(candidate: &Digest, round: Round) -> Entry {
        Entry {
            candidate: candidate.clone(),
            verdict: None,
            round,
            signature: None,
            flags: None,
            observed: None,
            seconds: 0.0,
            runs: 0,
            tally: None,
            refutations: 0,
        }
    }

    pub fn is_interesting(&self) -> bool {
        self.verdict == Some(Verdict::Interesting)
    }

    /// Whether it is a rejection that more runs could overturn.
    pub fn may_be_reopened(&self) -> bool {
        use Verdict::{Boring, OtherFailure, TimedOut};
        matches!(self.verdict, Some(Boring | OtherFailure | TimedOut)) && self.refutations == 0
    }

    pub fn tally(&self) -> Tally {
        self.tally.unwrap_or(implied_tally(self.verdict))
    }

    pub fn with(self, tally: Tally, verdict: Option<Verdict>) -> Entry {
        Entry {
            tally: Some(tally).filter(|&tally| tally != implied_tally(verdict)),
            verdict,
            ..self
        }
    }
}

fn implied_tally(verdict: Option<Verdict>) -> Tally {
    match verdict {
        None => Tally::default(),
        Some(Verdict::Interesting) => Tally::HIT,
        Some(_) => Tally::MISS,
    }
}

/// How a run ended and what it printed, for the report.
#[derive(Clone, Serialize, Deserialize)]
pub struct Observed {
    pub ending: String,
    pub output: String,
    /// Of a crash that gives only a signal, if gdb is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backtrace: Option<String>,
}

impl Observed {
    pub fn of(run: &Run) -> Observed {
        const EACH_END: usize = 8 << 10;
        let text = run.text();
        let head = text.floor_char_boundary(EACH_END);
        let tail = text.floor_char_boundary(text.len().saturating_sub(EACH_END));
        let output = if head < tail {
            format!("{}\n[...]\n{}", &text[..head], &text[tail..])
        } else {
            text
        };
        Observed {
            ending: run.ending.to_string(),
            output,
            backtrace: None,
        }
    }
}

pub struct Checkpoint {
    /// `None` without an output folder.
    journal: Option<Journal>,
    /// Until this is set, the journal may still hold another reduction, and is left alone.
    has_header: bool,
    entries: HashMap<(Digest, Round), Entry>,
    pub baseline: Option<Baseline>,
    /// How often the test had been started before this process took over.
    pub earlier_runs: u64,
}

impl Checkpoint {
    pub fn new(journal: Option<Journal>) -> Checkpoint {
        Checkpoint {
            journal,
            has_header: false,
            entries: HashMap::new(),
            baseline: None,
            earlier_runs: 0,
        }
    }

    /// Reads the verdicts so far. Returns whether there were any.
    pub fn load(&mut self, inputs: &Digest, test: &Fingerprint) -> Result<bool, EngineError> {
        let Some(journal) = &mut self.journal else {
            return Ok(false);
        };
        let contents = journal.read::<Entry>();
        let refuse = |reason| EngineError::CannotResume {
            path: journal.path().to_owned(),
            reason,
        };
        let (header, lines) = match contents.map_err(|_| refuse("it cannot be read"))? {
            Contents::Empty => return Ok(false),
            Contents::Damaged => return Err(refuse("it is damaged")),
            Contents::Lines { header, lines } => (header, lines),
        };
        if header["format_version"].as_u64() > Some(FORMAT_VERSION.into()) {
            return Err(refuse("a newer spirv-shrink wrote it"));
        }
        let header = Header::deserialize(header).map_err(|_| refuse("it is damaged"))?;
        if header.inputs != *inputs {
            return Err(refuse(
                "it belongs to other inputs: the sequence, the shader, the script, or a file of facts or data differs",
            ));
        } else if !test.matches(&header.test) {
            return Err(refuse(
                "it belongs to another test: the command, its script, the matchers, the limit of --hang, --flags, --pipeline, \
                 --repeat, --isolate or the validator differ",
            ));
        }
        self.earlier_runs = lines.iter().map(|entry| entry.runs).max().unwrap_or(0);
        lines.into_iter().for_each(|entry| self.insert(entry));
        (self.baseline, self.has_header) = (Some(header.baseline), true);
        Ok(true)
    }

    /// Starts the journal afresh, with what is known so far.
    pub fn begin(&mut self, inputs: Digest, test: &Fingerprint) -> Result<(), OutputError> {
        let (Some(journal), Some(baseline)) = (&mut self.journal, &self.baseline) else {
            return Ok(());
        };
        journal.begin(&Header {
            format_version: FORMAT_VERSION,
            inputs,
            test: test.digest(),
            baseline: baseline.clone(),
        })?;
        self.has_header = true;
        self.entries.values().try_for_each(|it| journal.append(it))
    }

    pub fn record(&mut self, entry: Entry) -> Result<(), OutputError> {
        if let Some(journal) = self.journal.as_mut().filter(|_| self.has_header) {
            journal.append(&entry)?;
        }
        self.insert(entry);
        Ok(())
    }

    fn insert(&mut self, entry: Entry) {
        let key = (entry.candidate.clone(), entry.round);
        self.entries.insert(key, entry);
    }

    /// Forgets the tests that timed out well within `limit`, so that they run again.
    pub fn forget_timeouts_below(&mut self, limit: Duration) {
        self.entries.retain(|_, entry| {
            entry.verdict != Some(Verdict::TimedOut) || entry.seconds >= limit.as_secs_f64()
        });
    }

    /// Forgets the misses that came after run number `run`, which a broken test may have caused.
    pub fn forget_misses_after(&mut self, run: u64) -> Result<(), OutputError> {
        let is_doubtful = |entry: &&Entry| {
            entry.round == Round::Search && entry.runs > run && entry.tally().hits == 0
        };
        let doubtful: Vec<Entry> = self.entries().filter(is_doubtful).cloned().collect();
        doubtful
            .into_iter()
            .try_for_each(|entry| self.record(entry.with(Tally::default(), None)))
    }

    pub fn get(&self, candidate: &Digest, round: Round) -> Option<&Entry> {
        self.entries.get(&(candidate.clone(), round))
    }

    /// A copy to change, which is blank if the candidate has had no run.
    pub fn entry(&self, candidate: &Digest, round: Round) -> Entry {
        let known = self.get(candidate, round).cloned();
        known.unwrap_or_else(|| Entry::new(candidate, round))
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Entry> {
        self.entries().filter(move |it| it.verdict == Some(verdict))
    }

    pub fn refutations(&self) -> u32 {
        self.entries().map(|entry| entry.refutations).sum()
    }

    /// The runs of both rounds.
    pub fn tally(&self, candidate: &Digest) -> Tally {
        let of = |round| self.get(candidate, round).map(Entry::tally);
        of(Round::Search).unwrap_or_default() + of(Round::Confirmation).unwrap_or_default()
    }

    /// `input` names the candidate that the reduction began with.
    pub fn experience(&self, input: &Digest) -> Experience {
        let others = self.entries().filter(|entry| {
            entry.round == Round::Search
                && entry.candidate != *input
                && entry.verdict != Some(Verdict::Invalid)
        });
        let tally = |entry: &Entry| match entry.is_interesting() {
            true => self.tally(&entry.candidate),
            false => entry.tally(),
        };
        Experience {
            input: self.tally(input),
            candidates: others.map(tally).collect(),
            refutations: self.refutations(),
            has_timed_out: self.with_verdict(Verdict::TimedOut).next().is_some(),
        }
    }
}
