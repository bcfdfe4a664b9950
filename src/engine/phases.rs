//! The searches that make up a shrink, in order.

use super::Deep;
use super::bodies::Bodies;
use super::candidate::Candidate;
use super::specimen::{Source, Specimen};
use crate::reduce::{self, Interface, Memory, Reduction, Scope};
use crate::replay::Variant;
use crate::search::{Bisection, List, Oracle, Polish, drive};
use crate::spirv::Module;

/// An oracle that is told what the tests are for.
pub trait Tester: Oracle<Candidate> {
    fn enter(&mut self, _phase: &'static str) {}
}

/// Shrinks a variant that is known to be interesting.
pub fn run<T: Tester>(full: Variant, tester: &mut T) -> Result<Candidate, T::Stop> {
    tester.enter("bisecting");
    let Bisection {
        mut best, culprits, ..
    } = drive(Bisection::new(Candidate::new(full)), tester)?;
    let (mut bodies, mut polished) = (Bodies::default(), None);
    // A smaller function needs fewer enablers, and fewer transformations need less of a function.
    loop {
        tester.enter("reducing added functions");
        best = bodies.reduce(best, tester)?;
        if polished.is_some_and(|polished: Candidate| {
            polished
                .variant
                .steps()
                .iter()
                .zip(best.variant.steps())
                .all(|(a, b)| a.is(b))
        }) {
            return Ok(best);
        }
        tester.enter("removing singly");
        let count = best.items().len();
        best = drive(Polish::new(best, &culprits), tester)?.best;
        if best.items().len() == count {
            return Ok(best);
        }
        polished = Some(best.clone());
    }
}

/// Reduces the shader itself, which is known to be interesting.
pub fn run_deep<T: Tester + Oracle<Specimen>>(
    start: &Candidate,
    deep: Deep,
    tester: &mut T,
) -> Result<(), <T as Oracle<Specimen>>::Stop> {
    tester.enter("reducing the shader");
    let module = start.variant.module();
    let touched = reduce::touched(&start.variant.context_after(0).module, module);
    let scope = Scope::Module(if deep.keep_interface {
        Interface::Keep
    } else {
        Interface::Reduce
    });
    let realise = |module: &Module| Some(Specimen::new(Source::Bare(Box::new(module.clone()))));
    let first = (module.clone(), start.specimen.clone());
    drive(
        Reduction::new(first, scope, touched, Memory::default(), realise),
        tester,
    )
    .map(drop)
}
