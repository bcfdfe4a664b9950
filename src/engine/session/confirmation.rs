//! Testing the results again.

use std::sync::atomic::Ordering;

use super::{Session, Stop};
use crate::engine::specimen::Specimen;
use crate::test::Verdict;

/// A shader that is interesting this many times in a row is taken to be so reliably.
const STEADY_RUNS: usize = 12;

impl Session<'_> {
    /// Tests each result a second time, unless an earlier sitting has or no run is left.
    pub fn confirm(&mut self) -> Result<(), Stop> {
        self.phase = "confirming";
        match self.confirm_results() {
            Err(Stop::TestLimit) => Ok(()),
            outcome => outcome,
        }
    }

    fn confirm_results(&mut self) -> Result<(), Stop> {
        let (start, minimal) = (self.best.specimen.clone(), self.smallest.clone());
        if self.trail.is_empty() {
            return self.holds(&start, 1).map(drop);
        }
        let start_holds = self.is_bare() || self.holds(&start, 1)?;
        // A deep shrink can drift to a shader that fails only with some layouts of memory, and with
        // others hangs. So a timeout on the way calls for more runs.
        let saw_hang = self
            .output
            .checkpoint
            .entries()
            .any(|entry| entry.verdict == Verdict::TimedOut);
        if !self.holds(&minimal, if saw_hang { STEADY_RUNS } else { 1 })? && start_holds {
            self.step_back()?;
        }
        Ok(())
    }

    /// Goes back along the trail, in growing strides, to a shader that is reliably interesting. If
    /// there is none, it is the test that is flaky, and the result stays.
    fn step_back(&mut self) -> Result<(), Stop> {
        let mut at = self.trail.len() - 1;
        let mut stride = 1;
        while at > 0 {
            (at, stride) = (at.saturating_sub(stride), 2 * stride);
            let earlier = self.trail[at].clone();
            if self.holds(&earlier, STEADY_RUNS)? {
                self.observer.note(
                    "the smallest shader showed the bug only sometimes, so a larger one is kept",
                );
                self.improve(&earlier);
                self.held = None;
                break;
            }
        }
        Ok(())
    }

    /// Whether `runs` more tests all find it interesting.
    fn holds(&mut self, specimen: &Specimen, runs: usize) -> Result<bool, Stop> {
        if let Some(entry) = self.output.checkpoint.get(specimen.digest(), true) {
            return Ok(entry.verdict == Verdict::Interesting);
        }
        self.save_if_changed()?;
        let mut run = 0;
        let last = loop {
            // Such a bug can come and go with the length of the shader's path.
            self.trials
                .judge
                .path_padding
                .store(run * 8, Ordering::Relaxed);
            let assessment = self.test_alone(specimen)?;
            run += 1;
            if run == runs || assessment.verdict != Verdict::Interesting {
                break assessment;
            }
        };
        self.record(specimen, &last, true)?;
        Ok(last.verdict == Verdict::Interesting)
    }
}
