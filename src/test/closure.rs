//! A function as the test.

use std::time::Instant;

use super::{Finding, Observation, Request, Run, Test, TestError};
use crate::sys::Ending;

/// It gets the candidate's bytes, and says whether the bug shows. Nothing can cut it short.
pub struct ClosureTest<F>(pub F);

impl<F: Fn(&[u8]) -> bool + Sync> Test for ClosureTest<F> {
    fn run(&self, request: &Request) -> Result<Option<Observation>, TestError> {
        let started = Instant::now();
        let (finding, status) = match self.0(&request.input.bytes) {
            true => (Finding::Hit, 0),
            false => (Finding::Miss, 1),
        };
        // A closure that sees the cancellation may give up, and then its "no" means nothing.
        if finding == Finding::Miss && (request.stop)() {
            return Ok(None);
        }
        Ok(Some(Observation {
            finding,
            signature: None,
            stack: None,
            device: None,
            run: Run {
                ending: Ending::Exited(status),
                output: vec![],
                duration: started.elapsed(),
            },
        }))
    }
}
