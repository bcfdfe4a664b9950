//! Worker threads that take jobs from one queue and hand their results to one caller.

use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};

/// As much as a main thread has, since a worker may walk deeply nested shaders.
pub const STACK_BYTES: usize = 8 << 20;

pub struct Pool<Job, Output> {
    jobs: Sender<Job>,
    outputs: Receiver<thread::Result<Output>>,
    workers: usize,
    pending: usize,
}

/// Lends `body` a pool of `workers` threads. Each calls `make_worker` once, so that it can keep
/// things that cannot cross threads. Jobs that are still pending are finished before this returns.
pub fn scoped<Job: Send, Output: Send, Worker: FnMut(Job) -> Output, T>(
    workers: usize,
    make_worker: impl Fn() -> Worker + Sync,
    body: impl FnOnce(Pool<Job, Output>) -> T,
) -> T {
    let (jobs, queue) = unbounded();
    let (done, outputs) = unbounded();
    let work = || {
        let mut worker = make_worker();
        for job in &queue {
            // Nobody listens once the pool is dropped.
            let _ = done.send(panic::catch_unwind(AssertUnwindSafe(|| worker(job))));
        }
    };
    thread::scope(|scope| {
        let builder = || thread::Builder::new().stack_size(STACK_BYTES);
        // If the system allows fewer threads than were asked for, the jobs only take longer.
        let started = (0..workers.max(1)).map_while(|_| builder().spawn_scoped(scope, work).ok());
        let workers = started.count();
        assert!(workers > 0, "the system allows no more threads");
        body(Pool {
            jobs,
            outputs,
            workers,
            pending: 0,
        })
    })
}

impl<Job, Output> Pool<Job, Output> {
    pub fn is_idle(&self) -> bool {
        self.pending == 0
    }

    /// Whether another job would start at once.
    pub fn has_room(&self) -> bool {
        self.pending < self.workers
    }

    pub fn submit(&mut self, job: Job) {
        self.jobs.send(job).expect("the queue outlives the pool");
        self.pending += 1;
    }

    /// Submits jobs for as long as they would start at once.
    pub fn fill(&mut self, jobs: &mut impl Iterator<Item = Job>) {
        while self.has_room()
            && let Some(job) = jobs.next()
        {
            self.submit(job);
        }
    }

    /// The output of the next job to end, if one does within `patience`. A job's panic goes on here.
    pub fn next(&mut self, patience: Duration) -> Option<Output> {
        let output = self.outputs.recv_timeout(patience).ok()?;
        self.pending -= 1;
        Some(output.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(120);

    #[test]
    fn as_many_jobs_run_at_once_as_there_are_workers() {
        let all_have_begun = &Barrier::new(3);
        let worker = |number: u32| {
            all_have_begun.wait();
            2 * number
        };
        let sum = scoped(
            3,
            || worker,
            |mut pool| {
                let (mut jobs, mut sum) = (1..=6, 0);
                pool.fill(&mut jobs);
                assert_eq!(jobs, 4..=6);
                while !pool.is_idle() {
                    sum += pool.next(PATIENCE).unwrap();
                    pool.fill(&mut jobs);
                }
                sum
            },
        );
        assert_eq!(sum, 42);
    }

    #[test]
    #[should_panic(expected = "in a job")]
    fn a_panic_in_a_job_reaches_the_caller() {
        scoped(
            1,
            || |()| panic!("in a job"),
            |mut pool: Pool<(), ()>| {
                pool.submit(());
                pool.next(PATIENCE)
            },
        );
    }
}
