//! A variant, as the list of its transformations.

use std::rc::Rc;

use super::reanchor::History;
use super::{definers, pairs, prior};
use crate::replay::{Adapt, Placed, Variant};
use crate::search::{List, Pairs};

/// The items are positions in the recording.
#[derive(Clone)]
pub struct Steps {
    pub variant: Variant,
    /// With this, a step that no longer applies is re-anchored if it can be.
    history: Option<Rc<History>>,
}

impl Steps {
    /// A list in which each step stays as it is, or goes.
    pub fn fixed(variant: &Variant) -> Steps {
        Steps {
            variant: variant.clone(),
            history: None,
        }
    }

    pub fn reanchoring(variant: &Variant) -> Steps {
        Steps {
            variant: variant.clone(),
            history: Some(Rc::new(History::of(variant))),
        }
    }

    fn derive(&self, items: &[usize], replay: fn(&Variant, &[Placed], &Adapt) -> Variant) -> Steps {
        let history = self.history.as_deref();
        let source = history.map_or(&self.variant, |it| &it.variant);
        let variant = replay(source, &select(source, items), &|position, cx| {
            history?.reanchor(position, cx)
        });
        Steps {
            variant,
            history: self.history.clone(),
        }
    }
}

impl From<Steps> for Variant {
    fn from(steps: Steps) -> Variant {
        steps.variant
    }
}

fn select(variant: &Variant, items: &[usize]) -> Vec<Placed> {
    let step = |&item: &usize| Some((item, variant.step_at(item)?.clone()));
    items.iter().filter_map(step).collect()
}

impl List for Steps {
    fn items(&self) -> &[usize] {
        self.variant.positions()
    }

    fn keep(&self, items: &[usize]) -> Steps {
        self.derive(items, Variant::derive_valid)
    }

    fn keep_roughly(&self, items: &[usize]) -> Steps {
        self.derive(items, Variant::derive_adapting)
    }

    fn plain_enablers(&self, earlier: &[usize], wanted: &[usize]) -> Vec<usize> {
        match self.history {
            None => definers::among(&self.variant, earlier, wanted),
            // A re-anchored step can do without the ids that it names.
            Some(_) => vec![],
        }
    }

    fn weights(&self, suspects: &[usize], culprits: &[usize]) -> Vec<f64> {
        match self.history {
            None => prior::among_all(&self.variant, suspects, culprits),
            Some(_) => prior::among_enablers(&self.variant, suspects),
        }
    }

    fn chance_of_no_more(&self, culprits: &[usize]) -> f64 {
        match self.history {
            None => prior::chance_of_no_more(&self.variant, culprits),
            Some(_) => prior::NO_ENABLER_MATTERS,
        }
    }
}

impl Pairs for Steps {
    fn related_pairs(&self) -> Vec<[usize; 2]> {
        pairs::related(&self.variant)
    }

    fn is_equivalent(&self, other: &Steps) -> bool {
        // The id bound in the header never comes down again.
        let theirs = other.variant.module().instructions();
        self.variant.module().instructions().eq(theirs)
    }
}
