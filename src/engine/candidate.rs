//! A variant, as the list of its transformations.

use super::specimen::{Source, Specimen};
use super::suspicion;
use crate::replay::{Placed, Variant};
use crate::search::List;

#[derive(Clone)]
pub struct Candidate {
    pub variant: Variant,
    pub specimen: Specimen,
}

impl Candidate {
    pub fn new(variant: Variant) -> Candidate {
        Candidate {
            specimen: Specimen::new(Source::Variant(variant.clone())),
            variant,
        }
    }
}

impl AsRef<Specimen> for Candidate {
    fn as_ref(&self) -> &Specimen {
        &self.specimen
    }
}

/// The items are positions in the recording.
impl List for Candidate {
    fn items(&self) -> &[usize] {
        self.variant.positions()
    }

    fn keep(&self, items: &[usize]) -> Candidate {
        let mut mine = self.items().iter().zip(self.variant.steps());
        let find = |&item: &usize| {
            mine.find(|(position, _)| **position == item)
                .map(|(_, step)| (item, step.clone()))
        };
        Candidate::new(
            self.variant
                .derive(&items.iter().filter_map(find).collect::<Vec<Placed>>()),
        )
    }

    fn suspicion(&self, suspects: &[usize], culprits: &[usize]) -> Vec<f64> {
        suspicion::weigh(&self.variant, suspects, culprits)
    }

    fn loosened(&self) -> Candidate {
        Candidate::new(self.variant.anchored_in_original())
    }

    fn related_pairs(&self) -> Vec<[usize; 2]> {
        suspicion::related_pairs(&self.variant)
    }

    fn is_equivalent(&self, other: &Candidate) -> bool {
        // The id bound in the header never comes down again.
        self.variant
            .module()
            .instructions()
            .eq(other.variant.module().instructions())
    }
}
