//! The steps that define the ids that other steps name.

use rustc_hash::FxHashSet;

use crate::recording::Step;
use crate::replay::Variant;

/// Those of the `earlier` steps that define an id that a `wanted` step names, or that one of these
/// names in turn. All are given by position.
pub fn among(variant: &Variant, earlier: &[usize], wanted: &[usize]) -> Vec<usize> {
    let original = variant.context_after(0).module;
    let added_ids_named_by = |step: &Step| {
        let named = step.named_ids().into_iter();
        named.filter(|&id| original.def(id).is_none())
    };
    let wanted = || wanted.iter().filter_map(|&at| variant.step_at(at));
    let mut undefined = FxHashSet::from_iter(wanted().flat_map(added_ids_named_by));
    for id in wanted().flat_map(Step::fresh_ids) {
        undefined.remove(&id);
    }
    let mut definers = vec![];
    for &position in earlier.iter().rev() {
        if undefined.is_empty() {
            break;
        }
        let defines_one = |it: &&Step| it.fresh_ids().any(|id| undefined.contains(&id));
        if let Some(definer) = variant.step_at(position).filter(defines_one) {
            undefined.extend(added_ids_named_by(definer));
            for id in definer.fresh_ids() {
                undefined.remove(&id);
            }
            definers.push(position);
        }
    }
    definers
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::recording::Recording;

    /// Returns how many pairs of a step and a definer it has tried.
    fn assert_definers_are_needed(variant: &Variant) -> usize {
        let (positions, mut pairs) = (variant.positions(), 0);
        let of_step = |at: usize| among(variant, &positions[..at], &[positions[at]]);
        let definers = Vec::from_iter((0..positions.len()).map(of_step));
        for &dropped in FxHashSet::from_iter(definers.iter().flatten()) {
            let rest = Vec::from_iter(variant.placed().filter(|(at, _)| *at != dropped));
            let left = variant.derive(&rest);
            for ((position, step), definers) in variant.placed().zip(&definers) {
                if definers.contains(&dropped) {
                    assert!(!left.positions().contains(&position), "{}", step.name());
                    pairs += 1;
                }
            }
        }
        pairs
    }

    #[test]
    fn a_step_does_not_apply_without_any_one_of_its_definers() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let facts = root.join("examples/spirv-cross-assertion/original.facts");
        let mut pairs = 0;
        for folder in ["tests/fixtures", "tests/fixtures/kinds"] {
            for entry in root.join(folder).read_dir().unwrap() {
                let path = entry.unwrap().path();
                if path.extension() == Some("transformations".as_ref()) {
                    let recording = Recording::open(path, None, Some(&facts)).unwrap();
                    pairs += assert_definers_are_needed(&Variant::replay(&recording, 400).0);
                }
            }
        }
        assert!(pairs > 1000, "{pairs}");
    }
}
