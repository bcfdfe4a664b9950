//! Prior odds that a transformation is what a bug needs. They change how many tests a shrink takes,
//! never whether its result is right.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::recording::Step;
use crate::replay::Variant;
use crate::spirv::{Id, Module};
use crate::transform::Role;

/// A declaration that nothing uses rarely trips a compiler, and a fact never does.
const ONLY_DECLARES: f64 = 0.1;
/// What a bug needs tends to lie together.
const BESIDE_A_CULPRIT: f64 = 30.0;

/// A weight for each of `suspects`. They and the `culprits` are given by position.
pub fn weigh(variant: &Variant, suspects: &[usize], culprits: &[usize]) -> Vec<f64> {
    let module = variant.module();
    let steps = || variant.positions().iter().zip(variant.steps());
    let known = steps().filter(|(position, _)| culprits.contains(position));
    let near: FxHashSet<Id> = known.flat_map(|(_, step)| blocks(module, step)).collect();

    let mut seen: FxHashMap<&str, f64> = FxHashMap::default();
    let weigh = |(_, step): (_, &Step)| {
        // If a kind triggers the bug at some unknown rate, its first trigger is likely to be early.
        let so_far = seen.entry(step.name()).or_default();
        *so_far += 1.0;
        let is_beside = !near.is_empty() && blocks(module, step).any(|block| near.contains(&block));
        let factors = [
            (step.role() == Role::Declaration, ONLY_DECLARES),
            (is_beside, BESIDE_A_CULPRIT),
        ];
        factors
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, factor)| factor)
            .product::<f64>()
            / (*so_far + 2.0)
    };
    steps()
        .filter(|(position, _)| suspects.binary_search(position).is_ok())
        .map(weigh)
        .collect()
}

/// The blocks that a step works in.
fn blocks(module: &Module, step: &Step) -> impl Iterator<Item = Id> {
    step.named_ids()
        .into_iter()
        .filter_map(|id| module.block_of(id))
        .map(|block| block.id())
}

/// Each step with the few before it that last named one of its ids.
pub fn related_pairs(variant: &Variant) -> Vec<[usize; 2]> {
    const NEAREST: usize = 2;
    let mut naming: FxHashMap<Id, Vec<usize>> = FxHashMap::default();
    let mut pairs = vec![];
    for (position, step) in variant.placed() {
        for id in step.named_ids() {
            let earlier = naming.entry(id).or_default();
            if earlier.last() != Some(&position) {
                pairs.extend(
                    earlier
                        .iter()
                        .rev()
                        .take(NEAREST)
                        .map(|&other| [other, position]),
                );
                earlier.push(position);
            }
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
