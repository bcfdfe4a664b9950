//! Keeping a module well defined while it is cut.
//!
//! The caller runs each candidate before any test does, and may refuse it. Most refusals are of a
//! variable that has lost the store before its load. Such a variable gets an initial value, and the
//! candidate another try.

use std::rc::Rc;

use super::passes::defined::variables;
use super::prelude::*;
use crate::interpreter::Trace;

/// How many variables one candidate may get initial values for, one after another.
const MOST_REPAIRS: usize = 8;

/// A well-defined run of one module.
pub trait Run {
    /// What the module did.
    fn trace(&self) -> &Trace;

    /// Runs a candidate that was cut from the module, on the same inputs.
    fn next(&self, candidate: &Module) -> Result<Rc<dyn Run>, Refusal>;
}

pub enum Refusal {
    /// This variable is read before it is written.
    Uninitialised(Id),
    Other,
}

/// The candidate, with the initial values that it needs, and its run. `before` is what it was cut from.
pub fn admit(
    run: &dyn Run,
    before: &Analysis,
    mut candidate: Module,
) -> Option<(Module, Rc<dyn Run>)> {
    for _ in 0..=MOST_REPAIRS {
        match run.next(&candidate) {
            Ok(next) => return Some((candidate, next)),
            Err(Refusal::Uninitialised(id)) => {
                candidate = variables::initialised(&candidate, id, before)?;
            }
            Err(Refusal::Other) => break,
        }
    }
    None
}
