//! The searches that make up a shrink, in order.

use super::candidate::Candidate;
use crate::replay::Variant;
use crate::search::{Bisection, Oracle, Polish, drive};

/// An oracle that is told what the tests are for.
pub trait Tester: Oracle<Candidate> {
    fn enter(&mut self, _phase: &'static str) {}
}

/// Shrinks a variant that is known to be interesting.
pub fn run<T: Tester>(full: Variant, tester: &mut T) -> Result<Candidate, T::Stop> {
    tester.enter("bisecting");
    let Bisection { best, culprits, .. } = drive(Bisection::new(Candidate::new(full)), tester)?;
    tester.enter("removing singly");
    Ok(drive(Polish::new(best, &culprits), tester)?.best)
}
