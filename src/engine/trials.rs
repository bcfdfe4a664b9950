//! Tests in flight, each on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use super::Interrupt;
use super::specimen::Specimen;
use crate::test::{Assessment, Digest, Judge, JudgeError};

/// `Ok(None)` if the test was cancelled, or there was no run left for it.
pub type Finding = Result<Option<Assessment>, JudgeError>;

struct Trial {
    candidate: Specimen,
    cancelled: Arc<AtomicBool>,
    thread: thread::JoinHandle<()>,
}

/// Dropping it ends all tests.
pub struct Trials {
    pub judge: Arc<Judge>,
    interrupt: Interrupt,
    running: Vec<Trial>,
    sender: Sender<(Digest, Finding)>,
    receiver: Receiver<(Digest, Finding)>,
}

impl Trials {
    pub fn new(judge: Judge, interrupt: Interrupt) -> Trials {
        let (sender, receiver) = channel();
        Trials {
            judge: Arc::new(judge),
            interrupt,
            running: vec![],
            sender,
            receiver,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    fn has(&self, candidate: &Specimen) -> bool {
        self.running
            .iter()
            .any(|trial| trial.candidate.digest() == candidate.digest())
    }

    /// Cancels the tests that are not wanted, and starts those that are, in order, while fewer than
    /// `jobs` run. A cancelled test holds its job until it has gone.
    pub fn steer(&mut self, wanted: &[&Specimen], jobs: usize) {
        let rank = |trial: &Trial| {
            wanted
                .iter()
                .position(|it| it.digest() == trial.candidate.digest())
        };
        self.running
            .iter()
            .filter(|trial| rank(trial).is_none())
            .for_each(Trial::cancel);
        // Guesses may not use up the last runs, which the search itself will need.
        let runs_left = self.judge.runs_left();
        let startable = if runs_left > 2 * jobs as u64 {
            wanted.len()
        } else {
            usize::from(runs_left > 0)
        };
        for candidate in wanted.iter().take(startable) {
            if self.running.len() < jobs && !self.has(candidate) {
                self.start(candidate);
            }
        }
    }

    fn start(&mut self, candidate: &Specimen) {
        let cancelled = Arc::new(AtomicBool::new(false));
        let (judge, sender, interrupt, flag) = (
            self.judge.clone(),
            self.sender.clone(),
            self.interrupt.clone(),
            cancelled.clone(),
        );
        let (bytes, digest) = (candidate.bytes().clone(), candidate.digest().clone());
        let thread = thread::spawn(move || {
            let stop = || flag.load(Ordering::Relaxed) || interrupt.signal().is_some();
            // The receiver outlives every thread.
            let _ = sender.send((digest, judge.assess(&bytes, &stop)));
        });
        self.running.push(Trial {
            candidate: candidate.clone(),
            cancelled,
            thread,
        });
    }

    /// The next test to end, if one does within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<(Specimen, Finding)> {
        let (digest, finding) = self.receiver.recv_timeout(patience).ok()?;
        let at = self
            .running
            .iter()
            .position(|trial| *trial.candidate.digest() == digest)?;
        let trial = self.running.remove(at);
        let _ = trial.thread.join();
        Some((trial.candidate, finding))
    }
}

impl Trial {
    fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Drop for Trials {
    fn drop(&mut self) {
        self.running.iter().for_each(Trial::cancel);
        for trial in self.running.drain(..) {
            let _ = trial.thread.join();
        }
    }
}
