//! Prior odds that a transformation is what a bug needs.

use rustc_hash::FxHashMap;

use crate::replay::Variant;

pub fn weigh(variant: &Variant, suspects: &[usize], _culprits: &[usize]) -> Vec<f64> {
    let mut seen: FxHashMap<&str, f64> = FxHashMap::default();
    let steps = variant.positions().iter().zip(variant.steps());
    let weigh = |(_, step): (_, &crate::recording::Step)| {
        let earlier = seen.entry(step.name()).or_default();
        *earlier += 1.0;
        1.0 / (*earlier + 2.0)
    };
    steps.filter(|(position, _)| suspects.binary_search(position).is_ok()).map(weigh).collect()
}

pub fn related_pairs(_variant: &Variant) -> Vec<[usize; 2]> {
    vec![]
}
