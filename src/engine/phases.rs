//! The searches that make up a shrink, in order.

use super::Deep;
use super::candidate::Candidate;
use super::specimen::{Source, Specimen};
use crate::reduce::sequence::Phase;
use crate::reduce::{self, Interface, Memory, Reduction, Scope};
use crate::replay::Variant;
use crate::search::{Oracle, Question, Search, drive};
use crate::spirv::Module;

/// An oracle that is told what the tests are for.
pub trait Tester: Oracle<Candidate> {
    fn enter(&mut self, _phase: &'static str) {}
}

/// Shrinks a variant that is known to be interesting.
pub fn run<T: Tester>(full: Variant, tester: &mut T) -> Result<Candidate, T::Stop> {
    let mut phase = Phase::first(full);
    loop {
        tester.enter(phase.name());
        phase = drive(WithBinaries(phase), tester)?.0;
        match phase.next() {
            Some(next) => phase = next,
            None => return Ok(Candidate::new(phase.best().clone())),
        }
    }
}

#[derive(Clone)]
struct WithBinaries(Phase);

impl Search for WithBinaries {
    type Candidate = Candidate;

    fn ask(&self) -> Option<Question<Self>> {
        let question = self.0.ask()?;
        Some(Question {
            candidate: Candidate::new(question.candidate),
            odds: question.odds,
            if_interesting: WithBinaries(question.if_interesting),
            otherwise: WithBinaries(question.otherwise),
        })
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
