//! From equal parts to equal wholes.
//!
//! Each composite whose parts all have synonyms gets a key: its type, and the class of each part.
//! Composites with the same key are equal. Merging them can give larger composites the same key, so this
//! repeats until nothing merges.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::classes::{Classes, Datum, Member};
use crate::spirv::{Id, Module};

/// Composites of one type whose parts lie in the same classes are merged, until none is left.
pub fn close(classes: &mut Classes, module: &Module, largest_class: usize) {
    while std::mem::take(&mut classes.merged_since_closure) {
        let mut first_with_parts = FxHashMap::default();
        let mut equal = vec![];
        // A composite whose parts are all known has a part 0.
        for datum in classes.data() {
            let Some((0, path)) = datum.path.split_last() else {
                continue;
            };
            let whole = Datum::part(datum.object, path);
            let Some(parts) = type_and_parts(classes, module, &whole, largest_class) else {
                continue;
            };
            match first_with_parts.entry(parts) {
                Entry::Vacant(entry) => drop(entry.insert(whole)),
                Entry::Occupied(entry) => equal.push((entry.get().clone(), whole)),
            }
        }
        for (first, second) in equal {
            let (first, second) = (classes.intern(&first), classes.intern(&second));
            classes.merge(first, second);
        }
    }
}

fn type_and_parts(
    classes: &Classes,
    module: &Module,
    whole: &Datum,
    largest_class: usize,
) -> Option<(Id, SmallVec<[Member; 4]>)> {
    let ty = whole.type_id(module)?;
    let parts = (0..module.part_count(ty)?).map(|index| {
        let part = classes.find(&whole.child(index))?;
        (2..=largest_class)
            .contains(&classes.size(part))
            .then(|| classes.leader(part))
    });
    Some((ty, parts.collect::<Option<_>>()?))
}
