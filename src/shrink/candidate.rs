//! A shader that may be put to the test.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::suspicion;
use crate::judge::Digest;
use crate::replay::{Placed, Variant};
use crate::search::List;

/// A variant, with its binary made on first use. Clones share it.
#[derive(Clone)]
pub struct Candidate {
    pub variant: Variant,
    binary: Rc<OnceCell<(Arc<[u8]>, Digest)>>,
}

impl Candidate {
    pub fn new(variant: Variant) -> Candidate {
        Candidate { variant, binary: Rc::default() }
    }

    fn binary(&self) -> &(Arc<[u8]>, Digest) {
        self.binary.get_or_init(|| {
            let bytes = self.variant.module().to_bytes();
            let digest = Digest::of(&bytes);
            (bytes.into(), digest)
        })
    }

    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.binary().0
    }

    pub fn digest(&self) -> &Digest {
        &self.binary().1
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
            mine.find(|(position, _)| **position == item).map(|(_, step)| (item, step.clone()))
        };
        Candidate::new(self.variant.derive(&items.iter().filter_map(find).collect::<Vec<Placed>>()))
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
        self.variant.module().instructions().eq(other.variant.module().instructions())
    }
}
