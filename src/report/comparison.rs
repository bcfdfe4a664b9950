//! The reduced variant beside the original, and beside its nearest neighbour that passes.

use super::blame::{Blame, Change, changes};
use super::diff::Diff;
use super::listing::{Listing, keys};
use crate::engine::{Shaders, Status, Summary};
use crate::replay::Variant;

/// Tracing costs steps times instructions. A shrink that was told to stop has no time for more.
const MOST_TRACED_AFTER_STOP: usize = 2_000_000;

pub struct Comparison<'o> {
    original: Listing,
    /// `None` for `reduce`, which has no transformations to leave out.
    reduced: Option<Listing>,
    pub neighbour: Option<Neighbour<'o>>,
    blame: Option<Blame>,
}

pub struct Neighbour<'o> {
    pub variant: &'o Variant,
    /// The positions of the steps that it lacks: the one taken out, and those that need it.
    pub missing: Vec<usize>,
    listing: Listing,
    changes: Vec<Change>,
}

impl<'o> Comparison<'o> {
    pub fn new(
        summary: &Summary,
        Shaders {
            reduced,
            neighbours,
            ..
        }: &'o Shaders,
    ) -> Self {
        let cost = reduced.steps().len() * summary.instructions.reduced;
        let is_traced = summary.status == Status::Minimal || cost <= MOST_TRACED_AFTER_STOP;
        let blame = is_traced.then(|| Blame::trace(reduced));
        let listing = (summary.transformations.recorded > 0)
            .then(|| Listing::new("reduced", reduced.module()));

        let diffs = listing.iter().flat_map(|listing| {
            neighbours
                .iter()
                .map(|variant| (variant, changes(&keys(variant.module()), &listing.keys)))
        });
        // Of equals the last, whose missing step is more likely the trigger than what prepares it.
        let nearest = diffs
            .rev()
            .min_by_key(|(_, changes)| changes.iter().filter(|it| !it.is_same()).count());
        let neighbour = nearest.map(|(variant, mut changes)| {
            let is_missing = |position: &usize| !variant.positions().contains(position);
            let missing: Vec<usize> = reduced
                .positions()
                .iter()
                .copied()
                .filter(is_missing)
                .collect();
            let listing = Listing::new("neighbour", variant.module());
            if let (Some(blame), Some(&first)) = (&blame, missing.first()) {
                blame.tie(&mut changes, &listing.keys, first);
            }
            Neighbour {
                variant,
                missing,
                listing,
                changes,
            }
        });
        let original = Listing::new("original", &reduced.context_after(0).module);
        Comparison {
            original,
            reduced: listing,
            neighbour,
            blame,
        }
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        [&self.original]
            .into_iter()
            .chain(&self.reduced)
            .chain(self.neighbour.as_ref().map(|it| &it.listing))
    }

    pub fn with_neighbour(&self) -> Option<Diff<'_>> {
        let neighbour = self.neighbour.as_ref()?;
        Some(Diff {
            old: &neighbour.listing,
            new: self.reduced.as_ref()?,
            changes: neighbour.changes.clone(),
        })
    }

    /// `None` if it has nothing to add to the diff from the neighbour.
    pub fn with_original(&self) -> Option<Diff<'_>> {
        let (old, new) = (&self.original, self.reduced.as_ref()?);
        let is_news = old.keys != new.keys
            && self
                .neighbour
                .as_ref()
                .is_none_or(|it| it.listing.keys != old.keys);
        let changes = || {
            self.blame
                .as_ref()
                .map_or_else(|| changes(&old.keys, &new.keys), Blame::since_original)
        };
        is_news.then(|| Diff {
            old,
            new,
            changes: changes(),
        })
    }
}
