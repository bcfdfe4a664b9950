//! The reduced variant beside the original, and beside its nearest neighbour that passes.

use std::rc::Rc;

use super::blame::{Blame, Change, changes};
use super::diff::Diff;
use super::listing::{Listing, keys};
use super::{File, Report};
use crate::engine::{Shaders, Status};
use crate::replay::Variant;
use crate::spirv::{Names, Naming};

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
    /// `None` for a case that is no single module.
    pub fn new(report: &Report<'o>) -> Option<Self> {
        let summary = &report.outcome.summary;
        let Shaders {
            reduced,
            neighbours,
            ..
        } = report.outcome.shaders.as_ref()?;
        let cost = reduced.steps().len() * summary.instructions.reduced;
        let has_time = summary.status == Status::Minimal || cost <= MOST_TRACED_AFTER_STOP;
        let blame = (has_time && !report.withholds()).then(|| Blame::trace(reduced));
        let original = reduced.context_after(0).module;
        let names = Rc::new(Names::of([reduced.module(), &original]));
        // A recording names ids by their numbers, and so would a reader who compares the files.
        let list = |name, module| Listing::new(name, module, names.clone(), Naming::None);
        let listing =
            (summary.transformations.recorded > 0).then(|| list("reduced", reduced.module()));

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
            let listing = list("neighbour", variant.module());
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
        Some(Comparison {
            original: list("original", &original),
            reduced: listing,
            neighbour,
            blame,
        })
    }

    pub fn reduced(&self) -> Option<&Listing> {
        self.reduced.as_ref()
    }

    pub fn files(&self) -> Vec<File> {
        let neighbour = self.neighbour.as_ref();
        let listings = [
            Some(&self.original),
            self.reduced(),
            neighbour.map(|it| &it.listing),
        ];
        let binary = neighbour.map(|it| File::new("neighbour.spv", it.variant.module().to_bytes()));
        listings
            .into_iter()
            .flatten()
            .map(Listing::file)
            .chain(binary)
            .collect()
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
