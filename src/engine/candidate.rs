//! A variant, with its binary.

use super::specimen::{Source, Specimen};
use crate::replay::Variant;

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
