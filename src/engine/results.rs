//! The best result so far: on disk, in the summary and in the outcome.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::candidate::Candidate;
use super::checkpoint::{Entry, Round};
use super::summary::{OtherBug, Recheck, Tests};
use super::tester::Context;
use super::{Case, Engine, EngineError, Outcome, ResultFile, SUMMARY, Status, Summary};
use crate::support::SYNC_INTERVAL;
use crate::sys::Durability;
use crate::test::reference::Diagnosis;
use crate::test::{Baseline, StoredTest, Verdict};

/// What the output folder holds.
#[derive(Default)]
pub struct Disk {
    /// Whether the best candidate has changed since it was written.
    pub is_stale: bool,
    /// After a resume, the summary of the results there, until they are replaced.
    pub earlier: Option<Summary>,
    written: HashMap<String, Arc<[u8]>>,
    /// When it last got files that outlast a power cut.
    last_sync: Option<Instant>,
    /// Whether it has got others since.
    has_unsynced_files: bool,
}

impl<K: Case> Engine<'_, K> {
    /// Requires that going on would not replace a deep result with one of another sort.
    pub(super) fn adopt_earlier_results(&mut self) -> Result<(), EngineError> {
        let Some(output) = self.tester.context.output else {
            return Ok(());
        };
        self.disk.earlier = output.summary();
        // The checkpoint has the verdicts, but not the places that a crash has wandered to.
        if let Some(check) = self.disk.earlier.as_ref().and_then(|it| it.check.as_ref()) {
            let sites = &self.tester.context.harness.crash_sites;
            sites.note_wandering(check.baseline.other_frames.clone());
        }
        let depth = |summary: &Summary| summary.minimal.map(|it| it.keeps_interface);
        let earlier = self.disk.earlier.as_ref().and_then(depth);
        let reason = match earlier {
            _ if earlier == depth(&self.summary(Status::Running)) => return Ok(()),
            None => return Ok(()),
            Some(true) => "it was made with --deep --keep-interface",
            Some(false) => "it was made with --deep, and without --keep-interface",
        };
        let path = output.path().to_owned();
        Err(EngineError::CannotResume { path, reason })
    }

    /// Whether the results on disk are smaller. A resumed search can fall behind them, by retrying a
    /// test that had timed out, or because an earlier release searched in another order.
    fn is_behind(&self) -> bool {
        let earlier = self.disk.earlier.as_ref();
        earlier.is_some_and(|earlier| self.summary(Status::Running).size() > earlier.size())
    }

    /// Saving waits until a test is due, so that a search that passes through its earlier results
    /// again does not put them back on disk.
    pub(super) fn save_if_stale(&mut self) -> Result<(), EngineError> {
        if self.disk.is_stale && self.tester.context.output.is_some() && !self.is_behind() {
            let files = self.case.files(self.best());
            let summary = Summary {
                check: self.recheck(&files),
                ..self.summary(Status::Running)
            };
            self.save(&summary, &files)?;
        }
        Ok(())
    }

    fn save(&mut self, summary: &Summary, files: &[ResultFile]) -> Result<(), EngineError> {
        let Some(output) = self.tester.context.output else {
            return Ok(());
        };
        let json = serde_json::to_string_pretty(summary).expect("a summary is plain data") + "\n";
        // Beside a quick test, waiting for the disk at every improvement would be most of our work.
        let is_recent = |at: Instant| at.elapsed() < SYNC_INTERVAL;
        let skips_sync =
            summary.status == Status::Running && self.disk.last_sync.is_some_and(is_recent);
        let is_there = |file: &ResultFile| {
            self.disk.written.get(&file.name) == Some(&file.bytes)
                && (skips_sync || !self.disk.has_unsynced_files)
        };
        let changed = files.iter().filter(|file| !is_there(file));
        let changed = changed.map(|file| (&*file.name, &*file.bytes));
        let all = Vec::from_iter([(SUMMARY, json.as_bytes())].into_iter().chain(changed));
        let last_sync = if skips_sync {
            output.write(&all, Durability::Kill)?;
            self.disk.last_sync
        } else {
            output.write(&all, Durability::PowerCut)?;
            Some(Instant::now())
        };
        // A file that a script no longer names goes, unless it is the input's own.
        for name in self.disk.written.keys() {
            if files.iter().all(|file| file.name != *name) && !output.is_input(name) {
                output.remove(name);
            }
        }
        if self.disk.written.is_empty() {
            // Any report is on an earlier result.
            output.remove_report();
        }
        let written = files.iter().map(|it| (it.name.clone(), it.bytes.clone()));
        self.disk = Disk {
            written: written.collect(),
            last_sync,
            has_unsynced_files: skips_sync,
            ..Disk::default()
        };
        Ok(())
    }

    fn summary(&self, status: Status) -> Summary {
        let (checkpoint, harness) = (&self.tester.checkpoint, self.tester.context.harness);
        let (first, best) = (self.trail.first_result(), self.trail.best());
        let confirmation = |it: &Candidate<K::Content>| {
            let entry = checkpoint.get(it.digest(), Round::Confirmation);
            entry.filter(|entry| entry.verdict.is_some())
        };
        // The runs that got it accepted are lucky ones, so fresh ones say more.
        let measured = confirmation(best).or(self.tester.entry(best));
        let mut summary = Summary {
            status,
            confirmed: confirmation(first).map(Entry::is_interesting),
            test: harness.description.command.clone(),
            flags: (!harness.description.flags.is_empty()).then(|| best.flags().to_vec()),
            signature: self.tester.entry(first).and_then(|it| it.signature.clone()),
            validator: harness.description.validator.clone(),
            hit_rate: measured.and_then(|entry| harness.policy.hit_rate(entry.tally())),
            tests: Tests {
                runs: self.tester.total_runs(),
                timed_out: checkpoint.with_verdict(Verdict::TimedOut).count(),
                invalid: checkpoint.with_verdict(Verdict::Invalid).count(),
                skipped: self.tester.skipped.len(),
                refuted: checkpoint.refutations(),
            },
            seconds: self.started.elapsed().as_secs_f64(),
            other_bugs: self.other_bugs(),
            ..Summary::default()
        };
        self.case.summarise(best.content(), &mut summary);
        if let Some(minimal) = &mut summary.minimal {
            minimal.confirmed = confirmation(best).map(Entry::is_interesting);
        }
        summary
    }

    fn other_bugs(&self) -> Vec<OtherBug> {
        let failures = self.tester.checkpoint.with_verdict(Verdict::OtherFailure);
        // The first with each signature is the one that was saved.
        let mut failures = Vec::from_iter(failures);
        failures.sort_by_key(|it| (&it.signature, it.runs));
        failures.dedup_by_key(|it| it.signature.clone());
        let saved = |entry: &Entry| {
            let signature = entry.signature.clone()?;
            Some(OtherBug {
                bundle: self.tester.context.output?.other_bug(&signature)?,
                flags: entry.flags.clone(),
                signature,
            })
        };
        failures.into_iter().filter_map(saved).collect()
    }

    fn recheck(&self, files: &[ResultFile]) -> Option<Recheck> {
        let input = self.trail.best().input();
        let harness = self.tester.context.harness;
        let settings = harness.description.settings.as_ref()?;
        let beside = input.beside.iter();
        Some(Recheck {
            file: files.last()?.name.clone(),
            beside: beside.map(|(name, _)| name.clone()).collect(),
            test: StoredTest::of(&settings.aimed(input.aim)),
            baseline: Baseline {
                other_frames: harness.crash_sites.wandering(),
                ..self.tester.checkpoint.baseline.clone()?
            },
        })
    }

    fn diagnose(
        &mut self,
        status: Status,
        files: &[ResultFile],
    ) -> Result<Option<Diagnosis>, EngineError> {
        let Context {
            harness,
            cancellation,
            ..
        } = self.tester.context;
        if harness.reference.is_none() || status == Status::Failed {
            return Ok(None);
        }
        // This can take a while.
        self.save_if_stale()?;
        let file = files.last().map_or("", |file| &file.name);
        let baseline = self.tester.checkpoint.baseline.as_ref();
        Ok(harness.diagnose(
            self.trail.best().input(),
            file,
            self.output_for_best(),
            baseline,
            cancellation,
        ))
    }

    pub(super) fn finish(mut self, status: Status) -> Result<Outcome, EngineError> {
        self.tester.wind_down()?;
        if let Some(output) = self.tester.context.output
            && status != Status::Minimal
            && self.is_behind()
        {
            return Err(EngineError::Behind(output.path().to_owned()));
        }
        let files = self.case.files(self.best());
        let summary = Summary {
            check: self.recheck(&files),
            diagnosis: self.diagnose(status, &files)?,
            ..self.summary(status)
        };
        self.save(&summary, &files)?;
        let best = self.trail.best();
        let is_boring = |content: &K::Content| {
            let flags = self.trail.first_result().flags().clone();
            let entry = self.tester.entry(&Candidate::new(content.clone(), flags));
            entry.is_some_and(|entry| entry.verdict == Some(Verdict::Boring))
        };
        Ok(Outcome {
            summary,
            files,
            input: best.input().clone(),
            failure: self.tester.entry(best).and_then(|it| it.observed.clone()),
            shaders: self.case.shaders(best.content(), status, &is_boring),
            history: self.trail.history.clone(),
            output: None,
        })
    }
}
