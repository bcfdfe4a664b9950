//! Reducing the functions that `add_function` transformations donate.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use crate::proto::{Kind, TransformationAddFunction};
use crate::recording::Step;
use crate::reduce::{Memory, Reduction, Scope};
use crate::replay::Variant;
use crate::search::{Oracle, drive};
use crate::spirv::{Function, Id, Instruction, Module, Op};

/// What has failed in each function, by the position of its step.
#[derive(Default)]
pub struct Bodies(FxHashMap<usize, Memory>);

impl Bodies {
    /// Goes from the last function to the first, since one can only call those before it.
    pub fn reduce<O: Oracle<Candidate>>(
        &mut self,
        mut best: Candidate,
        oracle: &mut O,
    ) -> Result<Candidate, O::Stop> {
        for at in (0..best.variant.steps().len()).rev() {
            let position = best.variant.positions()[at];
            if let Some(reduction) = reduction(&best, at, self.0.remove(&position).unwrap_or_default()) {
                let end = drive(reduction, oracle)?;
                self.0.insert(position, Rc::unwrap_or_clone(end.memory));
                best = end.best;
            }
        }
        Ok(best)
    }
}

/// `None` unless step `at` adds a function.
fn reduction(best: &Candidate, at: usize, memory: Memory) -> Option<Reduction<Candidate>> {
    let Kind::AddFunction(donation) = best.variant.steps()[at].kind()? else { return None };
    let before = best.variant.context_after(at);
    let function = Function::from_messages(&donation.instruction, &before.module).ok()?;
    let (id, mut module) = (function.id(), before.module);

    // Using any other global could change what the shader computes.
    let already_used: FxHashSet<Id> = function.instructions().flat_map(Instruction::ids).collect();
    let variables = module.globals().iter().filter(|inst| inst.op == Op::Variable).map(|inst| inst.id);
    let forbidden: FxHashSet<Id> = variables
        .filter(|&it| !before.facts.is_pointee_irrelevant(it) && !already_used.contains(&it))
        .collect();

    module.add_function(function);
    let touched = crate::reduce::touched(&module, best.variant.module());
    let scope = Scope::Body { function: id, can_run: donation.is_livesafe };
    let (variant, donation) = (
        best.variant.clone(),
        TransformationAddFunction { instruction: vec![], ..TransformationAddFunction::clone(donation) },
    );
    let realise = move |module: &Module| {
        let function = module.function(id)?;
        let is_harmless =
            !function.instructions().flat_map(Instruction::ids).any(|it| forbidden.contains(&it));
        is_harmless.then(|| with_body(&variant, at, &donation, function))?
    };
    Some(Reduction::new((module, best.clone()), scope, touched, memory, realise))
}

/// `None` unless every step still applies. That of a livesafe function checks that it stays so.
fn with_body(
    variant: &Variant,
    at: usize,
    donation: &TransformationAddFunction,
    function: &Function,
) -> Option<Candidate> {
    let mut sequence: Vec<_> = variant.placed().collect();
    sequence[at].1 =
        Step::new(TransformationAddFunction { instruction: function.to_messages(), ..donation.clone() });
    let derived = variant.derive(&sequence);
    (derived.steps().len() == sequence.len()).then(|| Candidate::new(derived))
}
