//! Not taking the test at its word.
//!
//! A result counts only if it shows the bug again after the last rejection. That catches both a
//! false alarm and a test that broke on the way, and has said "no" to everything since. When a
//! confirmation fails, the engine goes back along the trail to a candidate that holds, forgets what
//! it concluded after that, and starts the searches over. If not even the input holds, it is the test
//! that is at fault, and the reduction stops.

use super::candidate::Candidate;
use super::checkpoint::{Entry, Round};
use super::{Case, Confirmation, Engine, EngineError, Event, Stop};
use crate::test::Verdict;
use crate::test::policy::Purpose;

/// A candidate that has failed this many confirmations is given up.
const MOST_REFUTATIONS: u32 = 2;

impl<K: Case> Engine<'_, K> {
    /// Requires that the best candidate shows the bug later than any of the streak's runs.
    pub(super) fn confirm_best(&mut self) -> Result<(), Stop> {
        let best = self.trail.best().clone();
        if self.confirmation == Confirmation::Skipped
            || self.holds(&best, self.trail.streak.last_run)?
        {
            return Ok(());
        }
        Err(self.backtrack()?)
    }

    /// Whether it passes a confirmation that ends after run number `since`.
    fn holds(&mut self, candidate: &Candidate<K::Content>, since: u64) -> Result<bool, Stop> {
        let (digest, round) = (candidate.digest(), Round::Confirmation);
        let earlier = self.tester.checkpoint.entry(digest, round);
        if earlier.is_interesting() && earlier.runs > since {
            return Ok(true);
        }
        self.save_if_stale()?;
        if earlier.verdict.is_some() {
            self.tester.checkpoint.record(Entry::new(digest, round))?;
        }
        let phase = std::mem::replace(&mut self.tester.progress.phase, "confirming");
        self.tester.settle(candidate, Purpose::Confirmation)?;
        self.tester.progress.phase = phase;
        Ok(self.tester.checkpoint.entry(digest, round).is_interesting())
    }

    /// Undoes what followed from a best candidate that does not hold. Returns how to go on.
    fn backtrack(&mut self) -> Result<Stop, Stop> {
        let best = self.trail.best();
        let last_hit = self.tester.entry(best).map_or(0, |entry| entry.runs);
        // First, so that a stop on the way back leaves no false rejection behind.
        self.tester.checkpoint.forget_misses_after(last_hit)?;
        let command = self.tester.context.harness.description.command.clone();
        let stopped_showing = Stop::from(EngineError::StoppedShowing { command });
        match self.last_that_holds() {
            Ok(Some(holder)) => self.go_back_to(holder)?,
            Ok(None) => return Err(stopped_showing),
            // These end with a result, which must not be one that has just failed.
            Err(stop @ (Stop::TestLimit | Stop::Cancelled)) => {
                let first = self
                    .trail
                    .accepted
                    .iter()
                    .position(|it| self.is_refuted(it));
                match first.unwrap_or(0).checked_sub(1) {
                    Some(before) => self.go_back_to(before)?,
                    None => return Err(stopped_showing),
                }
                return Err(stop);
            }
            Err(stop) => return Err(stop),
        }

        let refutations = self.tester.checkpoint.refutations();
        let most = self.tester.context.harness.policy.most_refutations();
        Ok(if refutations > most {
            EngineError::Unreliable { refutations }.into()
        } else {
            Stop::StartOver
        })
    }

    /// Makes the candidate at this place on the trail the best again.
    fn go_back_to(&mut self, place: usize) -> Result<(), EngineError> {
        self.tester.context.observer.event(Event::Refuted);
        for candidate in &self.trail.accepted.split_off(place + 1) {
            self.reopen(candidate)?;
        }
        self.note_new_best();
        self.disk.earlier = None;
        self.save_if_stale()
    }

    fn is_refuted(&self, candidate: &Candidate<K::Content>) -> bool {
        let confirmation = self
            .tester
            .checkpoint
            .get(candidate.digest(), Round::Confirmation);
        confirmation.is_some_and(|it| it.verdict.is_some() && !it.is_interesting())
    }

    /// Its place on the trail. The strides grow, since a false alarm is mostly the last acceptance,
    /// and a broken test fails them all.
    fn last_that_holds(&mut self) -> Result<Option<usize>, Stop> {
        let since = self.tester.total_runs();
        let (mut at, mut stride) = (self.trail.accepted.len() - 1, 1);
        // The input gets a second chance, since it may be the confirmation that lied.
        for _ in 0..2 {
            loop {
                (at, stride) = (at.saturating_sub(stride), 2 * stride);
                if self.holds(&self.trail.accepted[at].clone(), since)? {
                    return Ok(Some(at));
                } else if at == 0 {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// Withdraws a candidate's verdict. Its runs stay as evidence, a failed confirmation's too.
    fn reopen(&mut self, candidate: &Candidate<K::Content>) -> Result<(), EngineError> {
        let is_refuted = self.is_refuted(candidate);
        let (checkpoint, digest) = (&mut self.tester.checkpoint, candidate.digest());
        let mut entry = checkpoint.entry(digest, Round::Search);
        entry.refutations += u32::from(is_refuted);
        let verdict = (entry.refutations >= MOST_REFUTATIONS).then_some(Verdict::Boring);
        let tally = checkpoint.tally(digest);
        checkpoint.record(entry.with(tally, verdict))?;
        Ok(checkpoint.record(Entry::new(digest, Round::Confirmation))?)
    }

    /// Gives the last rejections as many runs as the claim of minimality needs.
    pub(super) fn make_sure_of_rejections(&mut self) -> Result<(), Stop> {
        let unsure = std::mem::take(&mut self.trail.streak.unsure);
        if !unsure.is_empty() {
            self.tester.progress.phase = "checking the last rejections";
        }
        let mut batches = unsure.chunks(self.jobs);
        batches.try_for_each(|batch| self.make_sure_of(batch, Purpose::Minimality))
    }

    /// Gives rejections the runs that `purpose` needs, and starts over if one of them was wrong.
    pub(super) fn make_sure_of(
        &mut self,
        rejected: &[Candidate<K::Content>],
        purpose: Purpose,
    ) -> Result<(), Stop> {
        let unsure = Vec::from_iter(
            rejected
                .iter()
                .filter(|it| self.tester.is_unsure(it, purpose)),
        );
        if unsure.is_empty() {
            return Ok(());
        }
        self.tester.wind_down()?;
        for candidate in &unsure {
            let checkpoint = &mut self.tester.checkpoint;
            let entry = checkpoint.entry(candidate.digest(), Round::Search);
            let tally = entry.tally();
            checkpoint.record(entry.with(tally, None))?;
        }
        loop {
            let mut open = unsure.clone();
            open.retain(|it| self.tester.known(it).is_none());
            if open.is_empty() {
                break;
            }
            self.test_some(&open, purpose)?;
        }
        if unsure.iter().any(|it| self.tester.known(it) == Some(true)) {
            return Err(Stop::StartOver);
        }
        let last_runs = unsure
            .iter()
            .filter_map(|it| Some(self.tester.entry(it)?.runs));
        let streak = &mut self.trail.streak;
        streak.last_run = last_runs.fold(streak.last_run, u64::max);
        Ok(())
    }

    /// The test cannot tell about `candidate`. That is the candidate's doing only if the best one
    /// still shows the bug.
    pub(super) fn skip_or_stop(
        &mut self,
        candidate: &Candidate<K::Content>,
        reason: String,
    ) -> Result<(), Stop> {
        self.tester.abandon_runs();
        let (best, before) = (self.trail.best().clone(), self.tester.total_runs());
        if !self.holds(&best, before)? {
            return Err(self.tester.cannot_tell(reason).into());
        }
        // If the best one needed several tries too, the device has only just come back.
        let confirmation = self
            .tester
            .checkpoint
            .entry(best.digest(), Round::Confirmation);
        let had_trouble = self.tester.total_runs() - before > confirmation.tally().runs().into();
        if !had_trouble || !self.tester.retried.insert(candidate.digest().clone()) {
            self.tester.skipped.insert(candidate.digest().clone());
            self.tester.context.observer.event(Event::Skipped(reason));
        }
        Ok(())
    }
}
