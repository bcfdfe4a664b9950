//! The runs of the test that are under way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, unbounded};

use super::candidate::Candidate;
use super::{Content, Settings};
use crate::support::pool::{self, Pool};
use crate::support::{Cancellation, Digest};
use crate::test::{
    Baseline, Budget, Filtering, Harness, Input, Observation, Patience, Request, Supervision,
    TestError,
};

/// `Ok(None)` if the run was cancelled, or the budget had none left for it.
pub type Ended = Result<Option<Observation>, TestError>;

/// How one run is to be done.
pub struct Order {
    pub baseline: Option<Baseline>,
    pub repetition: u32,
    pub filtering: Filtering,
    pub patience: Patience,
}

struct Job {
    input: Input,
    digest: Digest,
    order: Order,
    is_unwanted: Arc<AtomicBool>,
}

struct Running<C> {
    candidate: Candidate<C>,
    is_unwanted: Arc<AtomicBool>,
}

/// Dropping it ends them all.
pub struct Runs<'b, C> {
    pool: Pool<Job, (Digest, Ended)>,
    running: Vec<Running<C>>,
    notices: Receiver<String>,
    budget: &'b Budget,
    jobs: usize,
}

/// Lends `body` the threads that run the test, on `origin` and what derives from it.
pub fn scoped<C, T>(
    harness: &Harness,
    origin: &Input,
    settings: &Settings,
    budget: &Budget,
    cancellation: &Cancellation,
    body: impl FnOnce(Runs<C>) -> T,
) -> T {
    let (sender, notices) = unbounded();
    let work = |job: Job| {
        let baseline = job.order.baseline.as_ref();
        let request = Request {
            input: &job.input,
            baseline,
            time_limit: harness.time_limit.for_run(baseline, settings.jobs),
            repetition: job.order.repetition,
            stop: &|| job.is_unwanted.load(Ordering::Relaxed) || cancellation.is_cancelled(),
        };
        let supervision = Supervision {
            budget,
            cancellation,
            filtering: job.order.filtering,
            patience: job.order.patience,
            origin: Some(origin),
            notify: &|notice| drop(sender.send(notice)),
        };
        (job.digest.clone(), harness.observe(&request, &supervision))
    };
    pool::scoped(
        settings.jobs,
        || work,
        |pool| {
            body(Runs {
                pool,
                running: vec![],
                notices,
                budget,
                jobs: settings.jobs,
            })
        },
    )
}

impl<C: Content> Runs<'_, C> {
    pub fn is_idle(&self) -> bool {
        self.pool.is_idle()
    }

    pub fn started(&self) -> u64 {
        self.budget.used()
    }

    /// Cancels the runs that are not wanted, and starts those that are, in order, while a job is
    /// free. A cancelled run holds its job until it has gone.
    pub fn steer(&mut self, wanted: &[&Candidate<C>], order: impl Fn(&Candidate<C>) -> Order) {
        let is_same = |a: &Candidate<C>, b: &Candidate<C>| a.digest() == b.digest();
        for run in &self.running {
            if !wanted.iter().any(|it| is_same(it, &run.candidate)) {
                run.is_unwanted.store(true, Ordering::Relaxed);
            }
        }
        // Guesses may not use up the last runs, which the search itself will need.
        let startable = match self.budget.left() {
            0 => 0,
            left if left <= 2 * self.jobs as u64 => 1,
            _ => wanted.len(),
        };
        for &candidate in wanted.iter().take(startable) {
            let is_running = |run: &Running<C>| is_same(&run.candidate, candidate);
            if self.pool.has_room() && !self.running.iter().any(is_running) {
                self.start(candidate, order(candidate));
            }
        }
    }

    fn start(&mut self, candidate: &Candidate<C>, order: Order) {
        log::debug!(
            "testing {}: {} transformations, {} instructions",
            candidate.digest().short(),
            candidate.size().transformations,
            candidate.size().instructions
        );
        let is_unwanted = Arc::new(AtomicBool::new(false));
        self.pool.submit(Job {
            input: candidate.input().clone(),
            digest: candidate.digest().clone(),
            order,
            is_unwanted: is_unwanted.clone(),
        });
        self.running.push(Running {
            candidate: candidate.clone(),
            is_unwanted,
        });
    }

    /// The next run to end, if one does within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<(Candidate<C>, Ended)> {
        let (digest, ended) = self.pool.next(patience)?;
        let is_it = |run: &Running<C>| *run.candidate.digest() == digest;
        let at = self.running.iter().position(is_it)?;
        Some((self.running.remove(at).candidate, ended))
    }

    /// What the runs have had to say to the user since the last call.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices.try_iter()
    }
}

impl<C> Runs<'_, C> {
    pub fn cancel_all(&self) {
        for run in &self.running {
            run.is_unwanted.store(true, Ordering::Relaxed);
        }
    }
}

impl<C> Drop for Runs<'_, C> {
    fn drop(&mut self) {
        self.cancel_all();
    }
}
