//! New ids: those that a message names, and those drawn when it names too few.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use crate::proto::UInt32Pair;

pub fn ids(numbers: &[u32]) -> impl ExactSizeIterator<Item = Id> + Clone {
    numbers.iter().copied().map(Id)
}

/// The values of an id map.
pub fn seconds(pairs: &[UInt32Pair]) -> impl Iterator<Item = u32> {
    pairs.iter().map(|pair| pair.second)
}

/// Checks that ids are unused and differ from one another.
pub struct FreshIds<'c> {
    cx: &'c Context,
    claimed: FxHashSet<Id>,
}

impl<'c> FreshIds<'c> {
    pub fn new(cx: &'c Context) -> Self {
        FreshIds {
            cx,
            claimed: FxHashSet::default(),
        }
    }

    pub fn claim(&mut self, id: impl Into<Id>) -> Checked<Id> {
        let id = self.cx.fresh(id)?;
        require!(self.claimed.insert(id), id, "is named for two new things");
        Ok(id)
    }

    /// As [`FreshIds::claim`], for an id that may go unused. spirv-fuzz lets one such id be zero.
    pub fn claim_spare(&mut self, id: impl Into<Id>) -> Checked<()> {
        let id = id.into();
        if id == Id::NONE && self.claimed.insert(id) {
            Ok(())
        } else {
            self.claim(id).map(drop)
        }
    }

    pub fn claim_all(&mut self, ids: impl IntoIterator<Item = impl Into<Id>>) -> Checked<()> {
        ids.into_iter().try_for_each(|id| self.claim(id).map(drop))
    }
}

/// A message's list of pairs, as a map in which the last entry for a key counts.
#[derive(Clone, Default)]
pub struct IdMap(FxHashMap<Id, Id>);

impl IdMap {
    pub fn new(pairs: &[UInt32Pair]) -> IdMap {
        pairs
            .iter()
            .map(|pair| (Id(pair.first), Id(pair.second)))
            .collect()
    }

    pub fn get(&self, key: Id) -> Option<Id> {
        self.0.get(&key).copied()
    }

    /// The id that `key` maps to, or else `key`.
    pub fn rename(&self, key: Id) -> Id {
        self.get(key).unwrap_or(key)
    }

    /// In no particular order.
    pub fn values(&self) -> impl Iterator<Item = Id> {
        self.0.values().copied()
    }

    /// Only the entries for `keys`. A recorded map can hold others, whose ids were never checked.
    pub fn only(&self, keys: impl IntoIterator<Item = Id>) -> IdMap {
        keys.into_iter()
            .filter_map(|key| Some((key, self.get(key)?)))
            .collect()
    }
}

impl FromIterator<(Id, Id)> for IdMap {
    fn from_iter<I: IntoIterator<Item = (Id, Id)>>(entries: I) -> IdMap {
        IdMap(entries.into_iter().collect())
    }
}

/// Ids for a transformation that has more to rename than when it was recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OverflowPool {
    next: u32,
}

impl OverflowPool {
    pub fn starting_at(next: u32) -> OverflowPool {
        OverflowPool { next }
    }

    pub fn draw(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    /// Gives each of `keys` an entry in `map`, in order, unless it has one.
    pub fn fill(&mut self, map: &mut Vec<UInt32Pair>, keys: impl IntoIterator<Item = Id>) {
        for Id(first) in keys {
            if !map.iter().any(|pair| pair.first == first) {
                map.push(UInt32Pair {
                    first,
                    second: self.draw(),
                });
            }
        }
    }

    pub fn is_overdrawn(self) -> bool {
        self.next > Id::MAX_BOUND
    }
}
