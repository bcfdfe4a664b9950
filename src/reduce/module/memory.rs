//! Which cuts have failed, and when one deserves another try.

use rustc_hash::FxHashMap;

use super::candidates::Size;
use crate::spirv::Id;

/// Names a cut from one module to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub pass: &'static str,
    pub subject: Id,
    pub detail: u64,
}

/// What a cut was tried in.
#[derive(Clone, Copy)]
pub struct Context {
    pub surroundings: u64,
    pub size: Size,
}

#[derive(PartialEq, Eq)]
pub enum Status {
    Untried,
    /// It failed a test, but things have changed since.
    WorthRetrying,
    Failed,
    /// It was invalid or gained nothing in this round.
    Useless,
}

#[derive(Clone, Default)]
pub struct Memory {
    round: usize,
    /// Whether any change at all is reason for another try.
    pub(super) is_thorough: bool,
    failed: FxHashMap<Key, (usize, Context)>,
    useless: FxHashMap<Key, usize>,
}

impl Memory {
    pub(super) fn begin_round(&mut self) {
        self.round += 1;
    }

    pub(super) fn note_failure(&mut self, key: Key, context: Context) {
        self.failed.insert(key, (self.round, context));
    }

    /// Finding that out takes no test, so it holds only for the round.
    pub(super) fn note_useless(&mut self, key: Key) {
        self.useless.insert(key, self.round);
    }

    pub(super) fn status(&self, key: &Key, now: Context) -> Status {
        let has_changed = |then: &Context| {
            then.surroundings != now.surroundings
                || 4 * now.size.instructions <= 3 * then.size.instructions
                || self.is_thorough && then.size != now.size
        };
        match self.failed.get(key) {
            _ if self.useless.get(key) == Some(&self.round) => Status::Useless,
            Some((round, then)) if *round < self.round && has_changed(then) => {
                Status::WorthRetrying
            }
            Some(_) => Status::Failed,
            None => Status::Untried,
        }
    }
}
