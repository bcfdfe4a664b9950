//! Which cuts have failed, and when one deserves another try.

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Size;
use super::evidence::Evidence;
use crate::spirv::Tag;

/// Names a cut from one module to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub pass: &'static str,
    pub instruction: Tag,
    pub detail: u64,
}

/// How unpromising a cut may be and still get a run. Most such cuts vanish as the module shrinks, so
/// they wait until a round has gained nothing without them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    #[default]
    Likely,
    Unlikely,
    /// Also those that failed in a module that has since lost a tenth of its size.
    Retry,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Untried,
    WorthRetrying,
    Failed,
    /// It is invalid, gains nothing or is too unpromising for this round.
    Skipped,
}

/// What a reduction has learnt. It can be passed on to another of the same code.
#[derive(Clone, Default)]
pub struct Memory {
    pub(super) effort: Effort,
    pub(super) evidence: Evidence,
    /// With the size of the module that each was tried on.
    failed: FxHashMap<Key, Size>,
    skipped: FxHashSet<Key>,
}

impl Memory {
    pub(super) fn begin_round(&mut self, effort: Effort) {
        self.effort = effort;
        self.skipped.clear();
    }

    pub(super) fn note_failure(&mut self, key: Key, size: Size) {
        self.failed.insert(key, size);
    }

    /// Finding that out takes no test, so it holds only for the round.
    pub(super) fn skip(&mut self, key: Key) {
        self.skipped.insert(key);
    }

    pub(super) fn status(&self, key: &Key, now: Size) -> Status {
        match self.failed.get(key) {
            _ if self.skipped.contains(key) => Status::Skipped,
            Some(then)
                if self.effort == Effort::Retry
                    && 10 * now.instructions < 9 * then.instructions =>
            {
                Status::WorthRetrying
            }
            Some(_) => Status::Failed,
            None => Status::Untried,
        }
    }
}
