//! How likely each transformation is to be what a bug needs. This changes how many tests a shrink takes,
//! never whether its result is right.
//!
//! The prior is a mixture of guesses, each with a share that it spreads over the steps that fit it. A
//! guess that fits few steps makes those likely, and a wrong one costs no more than its share. The
//! shares were fitted to the culprits of real bugs and of planted tests (docs/performance.md).

use rustc_hash::{FxHashMap, FxHashSet};

use crate::proto::Kind;
use crate::recording::Step;
use crate::replay::Variant;
use crate::search::Prior;
use crate::spirv::{Block, Id, Module};
use crate::transform::{Risk, Role};

/// A declaration that nothing uses rarely trips a compiler, and a fact never does.
const ONLY_DECLARES: f64 = 0.1;
const LOW_RISK: f64 = 0.4;
const HIGH_RISK: f64 = 4.0;

/// The prior for a whole recording. `suspects` and `culprits` are given by position.
pub fn among_all(variant: &Variant, suspects: &[usize], culprits: &[usize]) -> Prior {
    let (suspects, culprits) = (steps(variant, suspects), steps(variant, culprits));
    let mut counts: FxHashMap<&str, f64> = FxHashMap::default();
    let ranks = Vec::from_iter(suspects.iter().map(|step| {
        let count = counts.entry(step.name()).or_default();
        *count += 1.0;
        *count
    }));
    let rarity = |at: usize| 1.0 / (counts[suspects[at].name()] + 2.0);
    let mut mixture = Mixture::new(&suspects);
    if culprits.is_empty() {
        // Any step, any kind, or a kind that sets off the bug wherever it is.
        mixture.add(0.3, |_| 1.0);
        mixture.add(0.6, rarity);
        mixture.add(0.25, |at| 1.0 / (ranks[at] * (ranks[at] + 1.0)));
    } else {
        let module = variant.module();
        let named = culprits.iter().flat_map(|step| step.named_ids());
        let named = FxHashSet::from_iter(named.filter(|&id| module.ty(id).is_none()));
        let near = neighbourhood(module, &culprits);
        let shares_id = |at: usize| {
            suspects[at]
                .named_ids()
                .into_iter()
                .any(|id| named.contains(&id))
        };
        let is_near = |at: usize| blocks(module, suspects[at]).any(|block| near.contains(&block));
        let shares_kind = |at: usize| culprits.iter().any(|it| it.name() == suspects[at].name());
        // What a bug needs tends to lie together, in the shader and in the sequence.
        mixture.add(0.2, rarity);
        mixture.add_latest_first(0.15, |_| true);
        mixture.add_latest_first(0.25, shares_id);
        mixture.add(0.18, |at| is_near(at).into());
        mixture.add(0.17, |at| {
            (shares_kind(at) && (is_near(at) || shares_id(at))).into()
        });
        mixture.add(0.05, |at| shares_kind(at).into());
    }
    // Most bugs need one or two steps. One that has needed many probably needs more.
    let none = match culprits.len() {
        0 => 0.001,
        1 => 0.45,
        2 => 0.6,
        found => 2.5 / (found as f64 + 2.0),
    };
    Prior {
        none,
        weights: mixture.weights,
    }
}

/// The prior for steps that are known to enable the culprits, but that re-anchoring could do without.
pub fn among_enablers(variant: &Variant, suspects: &[usize]) -> Prior {
    let mut mixture = Mixture::new(&steps(variant, suspects));
    mixture.add(0.5, |_| 1.0);
    mixture.add_latest_first(0.5, |_| true);
    Prior {
        none: 0.5,
        weights: mixture.weights,
    }
}

/// The weights of the suspects, as guesses are added.
struct Mixture {
    /// What each suspect's role makes of any guess.
    factors: Vec<f64>,
    weights: Vec<f64>,
}

impl Mixture {
    fn new(suspects: &[&Step]) -> Mixture {
        let factor = |step: &&Step| match (step.role(), step.kind().map(Kind::risk)) {
            (Role::Declaration, _) => ONLY_DECLARES,
            (_, Some(Risk::Low)) => LOW_RISK,
            (_, Some(Risk::High)) => HIGH_RISK,
            (_, Some(Risk::Usual) | None) => 1.0,
        };
        Mixture {
            factors: suspects.iter().map(factor).collect(),
            weights: vec![0.0; suspects.len()],
        }
    }

    /// Spreads `share` in proportion to how well each suspect fits. It is asked from the last to the first.
    fn add(&mut self, share: f64, mut fit: impl FnMut(usize) -> f64) {
        let all = (0..self.weights.len()).rev();
        let fits = Vec::from_iter(all.map(|at| (at, self.factors[at] * fit(at))));
        // A guess that only a declaration or two fit does not get its whole share.
        let total = fits.iter().map(|(_, fit)| fit).sum::<f64>() + ONLY_DECLARES;
        for (at, fit) in fits {
            self.weights[at] += share * fit / total;
        }
    }

    /// Spreads `share` over the suspects that fit, with more for the later ones.
    fn add_latest_first(&mut self, share: f64, fits: impl Fn(usize) -> bool) {
        let mut rank = 1.0;
        self.add(share, |at| match fits(at) {
            true => {
                rank += 1.0;
                1.0 / rank
            }
            false => 0.0,
        });
    }
}

fn steps<'v>(variant: &'v Variant, positions: &[usize]) -> Vec<&'v Step> {
    let index = |position| variant.positions().binary_search(position).ok();
    positions
        .iter()
        .filter_map(index)
        .map(|at| &variant.steps()[at])
        .collect()
}

/// The blocks that the steps work in, and those one edge away.
fn neighbourhood(module: &Module, steps: &[&Step]) -> FxHashSet<Id> {
    let mut near = FxHashSet::default();
    for block in steps.iter().flat_map(|step| blocks(module, step)) {
        near.insert(block);
        near.extend(
            module
                .cfg(block)
                .into_iter()
                .flat_map(|cfg| cfg.predecessors(block)),
        );
        near.extend(module.block(block).into_iter().flat_map(Block::successors));
    }
    near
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
