//! The best results so far: on disk, in the summary and in the outcome.

use std::collections::BTreeSet;

use super::Session;
use crate::engine::candidate::Candidate;
use crate::engine::output::{MINIMAL_SHADER, REDUCED_BUNDLE, REDUCED_SHADER, REPORT, SUMMARY};
use crate::engine::specimen::{Source, Specimen};
use crate::engine::summary::{MinimalSummary, OtherBug, Remaining, Status, Summary, Tests};
use crate::engine::{Minimal, Outcome, ShrinkError};
use crate::replay::Variant;
use crate::search::List;
use crate::test::Verdict;

/// Which results are newer than their files. A new variant is also the smallest shader so far.
#[derive(Default)]
pub struct Unsaved {
    pub reduced: bool,
    pub minimal: bool,
}

impl Session<'_> {
    /// Whether the results on disk are smaller. A resumed search can fall behind them, by retrying a
    /// test that had timed out.
    fn is_behind(&self) -> bool {
        self.held.as_ref().is_some_and(|held| {
            let minimal = held
                .minimal
                .filter(|_| self.settings.deep.is_some())
                .map_or(usize::MAX, |it| it.instructions);
            (
                self.transformations.remaining,
                self.instructions.reduced,
                self.smallest_size,
            ) > (
                held.transformations.remaining,
                held.instructions.reduced,
                minimal,
            )
        })
    }

    /// Saving waits until a test is due, so that a resumed search, which passes through its earlier
    /// results again, does not put them back on disk.
    pub(super) fn save_if_changed(&mut self) -> Result<(), ShrinkError> {
        if self.unsaved.minimal && !self.is_behind() {
            self.save(Status::Running).map(drop)
        } else {
            Ok(())
        }
    }

    fn save(&mut self, status: Status) -> Result<Summary, ShrinkError> {
        let summary = self.summary(status);
        let json = serde_json::to_string_pretty(&summary).expect("a summary is plain data") + "\n";
        let mut files = vec![(SUMMARY, json.as_bytes())];
        let bundle = (self.unsaved.reduced && !self.is_bare())
            .then(|| self.best.variant.to_recording().to_bundle());
        if let Some(bundle) = &bundle {
            files.extend([
                (REDUCED_BUNDLE, &bundle[..]),
                (REDUCED_SHADER, self.best.specimen.bytes()),
            ]);
        }
        if self.unsaved.minimal && self.settings.deep.is_some() {
            files.push((MINIMAL_SHADER, self.smallest.bytes()));
        }
        self.output.write(&files)?;
        // Any report is on an earlier result.
        self.output.remove(&REPORT);
        self.held = None;
        self.unsaved = Unsaved::default();
        Ok(summary)
    }

    fn summary(&self, status: Status) -> Summary {
        let (checkpoint, test) = (&self.output.checkpoint, &self.settings.test);
        let with_verdict = |verdict| {
            checkpoint
                .entries()
                .filter(move |entry| entry.verdict == verdict)
        };
        let others =
            with_verdict(Verdict::OtherFailure).filter_map(|entry| entry.signature.clone());
        let others: BTreeSet<_> = others
            .filter_map(|signature| {
                Some(OtherBug {
                    bundle: self.output.other_bug(&signature)?,
                    signature,
                })
            })
            .collect();
        let confirmed = |it: &Specimen| {
            checkpoint
                .get(it.digest(), true)
                .map(|entry| entry.verdict == Verdict::Interesting)
        };
        let minimal = self.settings.deep.map(|deep| MinimalSummary {
            instructions: self.smallest.module().instruction_count(),
            equivalent_to_original: false,
            keeps_interface: deep.keep_interface,
            is_empty: self
                .smallest
                .module()
                .functions()
                .all(|function| function.sites().count() <= 1),
            confirmed: confirmed(&self.smallest),
        });
        Summary {
            format_version: 1,
            status,
            original_is_interesting: self.transformations.remaining == 0 && !self.is_bare(),
            confirmed: confirmed(if self.is_bare() {
                &self.smallest
            } else {
                &self.best.specimen
            }),
            test: test.command.to_string(),
            signature: checkpoint
                .get(self.best.specimen.digest(), false)
                .and_then(|entry| entry.signature.clone()),
            validator: test.validator.as_ref().map(ToString::to_string),
            transformations: self.transformations,
            instructions: self.instructions,
            minimal,
            tests: Tests {
                runs: self.runs(),
                timed_out: with_verdict(Verdict::TimedOut).count(),
                invalid: with_verdict(Verdict::Invalid).count(),
            },
            seconds: self.started.elapsed().as_secs_f64(),
            // Thousands of descriptions would slow every save.
            remaining: if status == Status::Running {
                vec![]
            } else {
                Remaining::list(&self.best.variant)
            },
            other_bugs: others.into_iter().collect(),
        }
    }

    pub fn finish(mut self, status: Status) -> Result<Outcome, ShrinkError> {
        self.wind_down()?;
        if status != Status::Minimal && self.is_behind() {
            return Err(ShrinkError::Behind(self.settings.output.clone()));
        }
        let summary = self.save(status)?;
        let failure = |it: &Specimen| {
            self.output
                .checkpoint
                .get(it.digest(), false)?
                .observed
                .clone()
        };
        let minimal = |_| Minimal {
            module: self.smallest.module().clone(),
            failure: failure(&self.smallest),
        };
        Ok(Outcome {
            summary,
            failure: failure(&self.best.specimen),
            minimal: self
                .settings
                .deep
                .filter(|_| self.is_bare() || matches!(self.smallest.source(), Source::Bare(_)))
                .map(minimal),
            neighbours: self.neighbours(status),
            history: self.history,
            reduced: self.best.variant,
            output: self.output,
        })
    }

    fn neighbours(&self, status: Status) -> Vec<Variant> {
        let items = self.best.variant.items();
        // Only a finished search has tested them, and an unfinished one may have thousands.
        let removable =
            if status == Status::Minimal || matches!(self.smallest.source(), Source::Bare(_)) {
                0..items.len()
            } else {
                0..0
            };
        let singles = removable.map(|at| {
            self.best
                .variant
                .keep(&[&items[..at], &items[at + 1..]].concat())
        });
        let passes = |it: &Candidate| {
            self.output
                .checkpoint
                .get(it.specimen.digest(), false)
                .is_some_and(|it| it.verdict == Verdict::Boring)
        };
        singles
            .chain([self.best.variant.keep(&[])])
            .map(Candidate::new)
            .filter(passes)
            .map(|it| it.variant)
            .collect()
    }
}
