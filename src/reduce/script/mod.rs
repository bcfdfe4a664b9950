//! Making an Amber script smaller.
//!
//! The passes work on the syntax tree, so they serve any script that parses. They remove commands
//! before the declarations that those name, and shaders are reduced before their bindings and data,
//! since each step frees the next. Rounds of all this repeat until one changes nothing. A candidate
//! whose parts fit together worse than the input's is never tested: a crash on it would be no bug.

mod candidate;
mod consistency;
mod cut;
mod cutting;
mod passes;
mod shaders;

use std::rc::Rc;

pub use candidate::{Builder, Candidate};
use cutting::Cutting;
pub use passes::stripped;
use shaders::Shaders;

use super::{Interface, Run};
use crate::search::Search;

/// Whatever puts candidates to the test.
pub trait Driver {
    /// Why the reduction must end early.
    type Stop;

    /// Runs a search to its end, and returns its last state. `phase` is for the user.
    fn search<S: Search<Candidate = Candidate>>(
        &mut self,
        phase: &'static str,
        search: S,
    ) -> Result<S, Self::Stop>;

    /// A run of the shader of this name, if candidates must stay well defined.
    fn run_of(&self, _best: &Candidate, _shader: &str) -> Option<Rc<dyn Run>> {
        None
    }
}

/// Reduces `start`, which is interesting, as far as it goes.
pub fn reduce<D: Driver>(
    start: Candidate,
    builder: &Rc<Builder>,
    interface: Interface,
    driver: &mut D,
) -> Result<Candidate, D::Stop> {
    let mut cutting = Cutting::new(start, builder.clone());
    let mut shaders = Shaders::new(builder.clone(), interface);
    loop {
        let before = cutting.best.digest().clone();
        cutting = driver.search("removing commands", cutting.with_passes(passes::COMMANDS))?;
        cutting.best = shaders.reduce_modules(cutting.best, driver)?;
        cutting = driver.search(
            "cutting the shaders' text",
            cutting.with_passes(passes::TEXT),
        )?;
        cutting.best = shaders.try_as_assembly(cutting.best, driver)?;
        cutting = driver.search(
            "reducing state and data",
            cutting.with_passes(passes::STATE),
        )?;
        if *cutting.best.digest() == before {
            return Ok(cutting.best);
        }
        cutting.begin_round();
    }
}

#[cfg(test)]
mod tests;
