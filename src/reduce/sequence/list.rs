//! A variant, as the list of its transformations.

use super::prior;
use crate::replay::{Placed, Variant};
use crate::search::List;

/// The items are positions in the recording.
impl List for Variant {
    fn items(&self) -> &[usize] {
        self.positions()
    }

    fn keep(&self, items: &[usize]) -> Variant {
        let mut mine = self.items().iter().zip(self.steps());
        let find = |&item: &usize| {
            mine.find(|(position, _)| **position == item)
                .map(|(_, step)| (item, step.clone()))
        };
        self.derive_valid(&items.iter().filter_map(find).collect::<Vec<Placed>>())
    }

    fn prior(&self, suspects: &[usize], culprits: &[usize]) -> Vec<f64> {
        prior::weigh(self, suspects, culprits)
    }

    fn reanchored(&self) -> Variant {
        self.anchored_in_original()
    }

    fn related_pairs(&self) -> Vec<[usize; 2]> {
        prior::related_pairs(self)
    }

    fn is_equivalent(&self, other: &Variant) -> bool {
        // The id bound in the header never comes down again.
        self.module()
            .instructions()
            .eq(other.module().instructions())
    }
}
