//! Steps that may only be able to go together.

use rustc_hash::FxHashMap;

use crate::replay::Variant;
use crate::spirv::Id;

/// Each step with the few before it that last named one of its ids.
pub fn related(variant: &Variant) -> Vec<[usize; 2]> {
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
