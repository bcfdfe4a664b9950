//! How likely each transformation is to be what a bug needs. This changes how many tests a shrink takes,
//! never whether its result is right.
//!
//! The prior is a mixture of guesses, each with a share that it spreads over the steps that fit it. A
//! guess that fits few steps makes those likely, and a wrong one costs no more than its share. The
//! shares and factors were fitted to the culprits of real bugs and of planted tests (docs/performance.md).

use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Footprint, Surroundings, called_functions};
use crate::proto::Kind;
use crate::replay::Variant;
use crate::spirv::{Id, Op};
use crate::transform::{Risk, Role};

/// A declaration that nothing uses rarely trips a compiler, and a fact never does.
const ONLY_DECLARES: f64 = 0.1;
const LOW_RISK: f64 = 0.2;
const HIGH_RISK: f64 = 4.5;
/// Compilers drop such code early.
const NEVER_RUNS: f64 = 0.35;
/// Front ends put little there, so compilers assume much about it.
const IN_CONTINUE_CONSTRUCT: f64 = 3.0;
/// A change to a whole function or to the module reaches further than one to a block.
const IN_NO_BLOCK: f64 = 2.0;

/// The chance that re-anchoring can drop every enabler that it finds a way around.
pub const NO_ENABLER_MATTERS: f64 = 0.6;

/// The weights in a whole recording. `suspects` and `culprits` are given by position.
pub fn among_all(variant: &Variant, suspects: &[usize], culprits: &[usize]) -> Vec<f64> {
    let [suspects, culprits] = [suspects, culprits].map(|it| Footprint::of_each(variant, it));
    let called = called_functions(variant.module());
    let factor = |it: &Footprint| kind_factor(it) * place_factor(variant, &called, it);
    let mut mixture = Mixture::new(&suspects, factor);
    match culprits.is_empty() {
        true => guess_first_culprit(&mut mixture, variant),
        false => guess_next_culprit(&mut mixture, &Surroundings::of(variant.module(), &culprits)),
    }
    mixture.weights
}

/// The weights of steps that are known to enable the culprits, but that re-anchoring could do without.
pub fn among_enablers(variant: &Variant, suspects: &[usize]) -> Vec<f64> {
    let weight = |it: &Footprint| match it.step.role() {
        Role::Declaration => 0.3,
        Role::Change if has_label(variant, &it.defined) => 2.0,
        Role::Preparation | Role::Change => 1.0,
    };
    let suspects = Footprint::of_each(variant, suspects);
    suspects.iter().map(weight).collect()
}

/// Most bugs need one or two steps. One that has needed many probably needs more.
pub fn chance_of_no_more(variant: &Variant, culprits: &[usize]) -> f64 {
    match &Footprint::of_each(variant, culprits)[..] {
        [] => 0.001,
        // Odd control flow mostly does harm through some value that has to cross it.
        [only] if has_label(variant, &only.named) => 0.4,
        [_] | [_, _] => 0.62,
        found => 2.5 / (found.len() as f64 + 2.0),
    }
}

fn has_label(variant: &Variant, ids: &[Id]) -> bool {
    let mut opcodes = ids.iter().filter_map(|&id| variant.module().op(id));
    opcodes.any(|op| op == Op::Label)
}

fn guess_first_culprit(mixture: &mut Mixture, variant: &Variant) {
    let module = variant.module();
    let original = variant.context_after(0).module;
    let mut opcodes = FxHashSet::from_iter(original.instructions().map(|inst| inst.op));
    let mut ranks: FxHashMap<&str, f64> = FxHashMap::default();
    mixture.add(0.08, |_| 1.0);
    mixture.add_rare_kinds(0.62);
    mixture.add_any_instruction(0.18);
    // A kind or an instruction that sets off the bug wherever it is does so the first time.
    mixture.add(0.06, |it| {
        let rank = ranks.entry(it.step.name()).or_default();
        *rank += 1.0;
        1.0 / (*rank * (*rank + 1.0))
    });
    mixture.add(0.15, |it| {
        let added = it.defined.iter().filter_map(|&id| module.op(id));
        (added.filter(|&op| opcodes.insert(op)).count() > 0).into()
    });
}

/// What a bug needs tends to lie together, in the shader and in the sequence.
fn guess_next_culprit(mixture: &mut Mixture, culprits: &Surroundings) {
    mixture.add_rare_kinds(0.08);
    mixture.add_any_instruction(0.13);
    mixture.add_latest_first(0.04, |_| true);
    mixture.add_latest_first(0.1, |it| culprits.shares_id(it));
    mixture.add(0.17, |it| culprits.is_near(it).into());
    mixture.add(0.14, |it| culprits.shares_loop(it).into());
    mixture.add(0.11, |it| culprits.shares_value(it).into());
    mixture.add(0.08, |it| culprits.shares_function_id(it).into());
    mixture.add(0.06, |it| culprits.shares_kind(it).into());
    mixture.add(0.1, |it| {
        (culprits.shares_kind(it) && (culprits.is_near(it) || culprits.shares_id(it))).into()
    });
}

fn kind_factor(suspect: &Footprint) -> f64 {
    match (suspect.step.role(), suspect.step.kind().map(Kind::risk)) {
        (Role::Declaration, _) => ONLY_DECLARES,
        (_, Some(Risk::Low)) => LOW_RISK,
        (_, Some(Risk::High)) => HIGH_RISK,
        (_, Some(Risk::Usual) | None) => 1.0,
    }
}

fn place_factor(variant: &Variant, called: &FxHashSet<Id>, suspect: &Footprint) -> f64 {
    let (module, blocks) = (variant.module(), &suspect.blocks);
    let never_runs = |&block: &Id| {
        let function = module.function_of(block);
        variant.facts().is_dead(block) || !function.is_some_and(|it| called.contains(&it.id()))
    };
    let continues = |&block: &Id| {
        let cfg = module.cfg(block);
        cfg.is_some_and(|cfg| cfg.is_in_continue_construct(block))
    };
    let when = |holds: bool, factor: f64| if holds { factor } else { 1.0 };
    when(blocks.is_empty(), IN_NO_BLOCK)
        * when(blocks.iter().any(never_runs), NEVER_RUNS)
        * when(blocks.iter().any(continues), IN_CONTINUE_CONSTRUCT)
}

/// The weights of the suspects, as guesses are added.
struct Mixture<'s> {
    suspects: &'s [Footprint<'s>],
    /// What each suspect's kind and place make of a guess.
    factors: Vec<f64>,
    weights: Vec<f64>,
}

impl<'s> Mixture<'s> {
    fn new(suspects: &'s [Footprint], factor: impl Fn(&Footprint) -> f64) -> Self {
        Mixture {
            suspects,
            factors: suspects.iter().map(factor).collect(),
            weights: vec![0.0; suspects.len()],
        }
    }

    /// Spreads `share` in proportion to `fits`, which has one number for each suspect.
    fn spread(&mut self, share: f64, fits: Vec<f64>) {
        // A guess that only a declaration or two fit does not get its whole share.
        let total = fits.iter().sum::<f64>() + ONLY_DECLARES;
        for (weight, fit) in self.weights.iter_mut().zip(fits) {
            *weight += share * fit / total;
        }
    }

    /// Spreads `share` by how well each suspect fits, and by its factor. `fit` sees them in order.
    fn add(&mut self, share: f64, mut fit: impl FnMut(&'s Footprint) -> f64) {
        let all = self.suspects.iter().zip(&self.factors);
        self.spread(share, all.map(|(it, factor)| factor * fit(it)).collect());
    }

    /// Spreads `share` over the suspects that fit, with more for the later ones.
    fn add_latest_first(&mut self, share: f64, fits: impl Fn(&Footprint) -> bool) {
        let mut left = self.suspects.iter().filter(|it| fits(it)).count() as f64;
        self.add(share, |it| match fits(it) {
            true => {
                left -= 1.0;
                1.0 / (left + 2.0)
            }
            false => 0.0,
        });
    }

    /// Each kind is about as likely as the next, however many steps it has.
    fn add_rare_kinds(&mut self, share: f64) {
        let mut counts: FxHashMap<&str, f64> = FxHashMap::default();
        for suspect in self.suspects {
            *counts.entry(suspect.step.name()).or_default() += 1.0;
        }
        self.add(share, |it| 1.0 / (counts[it.step.name()] + 2.0));
    }

    /// Each added instruction is as likely as the next, whatever added it and wherever it is.
    fn add_any_instruction(&mut self, share: f64) {
        let added = |it: &Footprint| match it.step.role() {
            Role::Declaration => 0.0,
            Role::Preparation | Role::Change => it.defined.len() as f64,
        };
        self.spread(share, self.suspects.iter().map(added).collect());
    }
}
