//! Finding accesses to memory that nothing orders.
//!
//! Two accesses are ordered if one invocation makes both, or if they are in one workgroup with a
//! barrier between them that orders their class of memory. For each piece of memory and each sort of
//! access we remember a *party*: one invocation that made such an access, and whether others did too.
//! That is enough to tell whether all of them are ordered before a new access.
//!
//! Unordered atomics are no race, but what they return depends on the order. An atomic cannot know
//! of those that we run after it, so the places are noted, and the command is then run again.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::{Bindings, MemoryId};
use super::machine::MOST_NOTES;
use super::program::{Class, Update};
use super::value::Origin;

const PAGE: usize = 256;
/// About a gibibyte.
const MOST_PAGES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite(Effect),
}

/// What atomic writes do, as far as their order matters.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Effect {
    #[default]
    None,
    /// A store of a value that is not there yet.
    Replace,
    /// Stores that all leave the same value.
    Store,
    Update(Update),
    /// The result depends on their order.
    Mixed,
}

impl Effect {
    fn and(self, other: Effect) -> Effect {
        match (self, other) {
            (Effect::None, Effect::Replace) => Effect::Store,
            (Effect::None, _) => other,
            _ if self == other => other,
            _ => Effect::Mixed,
        }
    }
}

/// How an access that is no race bears on others.
#[derive(Clone, Copy, Default)]
pub struct Contention {
    /// Whether the order of the invocations decides what an atomic returns, and what it leaves.
    pub returned_value: bool,
    pub stored_value: bool,
    /// Whether it writes where the command has read.
    pub overwrites_read: bool,
}

pub enum Trouble {
    /// With the other access.
    Race(Origin),
    TooMuchMemory,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Spread {
    #[default]
    Nobody,
    Invocation,
    Workgroup,
    Workgroups,
}

#[derive(Clone, Copy, Default)]
struct Party {
    spread: Spread,
    invocation: u32,
    /// How many barriers its workgroup had passed at its last access.
    epoch: u32,
    origin: Origin,
}

#[derive(Clone, Copy, Default)]
struct History {
    reads: Party,
    writes: Party,
    atomic_reads: Party,
    atomic_writes: Party,
    /// Of the atomic writes since the last barrier, and of them all.
    recent_effect: Effect,
    whole_effect: Effect,
}

struct Shadow {
    /// The bytes that share a history.
    granule: usize,
    pages: FxHashMap<usize, Box<[History; PAGE]>>,
}

/// Where atomics contend: between workgroups, or within one workgroup and epoch.
pub type Contended = FxHashSet<(MemoryId, usize, Option<(u32, u32)>)>;

#[derive(Default)]
pub struct Races {
    /// Only for the memories that can be written.
    shadows: FxHashMap<MemoryId, Shadow>,
    pages: usize,
    clock: Clock,
    pub contended: Contended,
}

#[derive(Clone, Copy, Default)]
struct Clock {
    /// An invocation's number, shifted right by this, is its workgroup's.
    workgroup_bits: u32,
    epoch: u32,
    /// For each class of memory, the epoch that the last barrier to order it began.
    ordered: [u32; 3],
}

impl Clock {
    fn workgroup(self, invocation: u32) -> u32 {
        invocation >> self.workgroup_bits
    }

    /// How far the party's accesses reach that are not ordered before one by `invocation`. Those of
    /// its workgroup from before the epoch `since` are.
    fn unordered(self, party: Party, invocation: u32, since: u32) -> Spread {
        match party.spread {
            Spread::Nobody | Spread::Workgroups => party.spread,
            _ if self.workgroup(party.invocation) != self.workgroup(invocation) => {
                Spread::Workgroups
            }
            _ if party.epoch < since => Spread::Nobody,
            Spread::Invocation if party.invocation == invocation => Spread::Nobody,
            _ => Spread::Workgroup,
        }
    }

    fn join(self, party: &mut Party, invocation: u32, since: u32, origin: Origin) {
        party.spread = match self.unordered(*party, invocation, since) {
            Spread::Nobody => Spread::Invocation,
            wider => wider,
        };
        (party.invocation, party.epoch, party.origin) = (invocation, self.epoch, origin);
    }
}

impl Races {
    /// For one command. `smallest_access` is in bytes, and `None` if no resource is written.
    pub fn new(bindings: &Bindings, smallest_access: Option<usize>, workgroup_bits: u32) -> Races {
        let mut races = Races::default();
        races.clock.workgroup_bits = workgroup_bits;
        for view in bindings.views.iter().filter(|it| it.is_writable) {
            let granule = match (view.class, &view.image, smallest_access) {
                (Class::Workgroup, ..) => 8,
                (_, _, None) => continue,
                (_, Some(image), _) => 1 << image.format.texel_bytes().trailing_zeros(),
                (_, None, Some(bytes)) => bytes,
            };
            let shadow = races.shadows.entry(view.memory).or_insert(Shadow {
                granule,
                pages: FxHashMap::default(),
            });
            shadow.granule = shadow.granule.min(granule);
        }
        races
    }

    /// `memory` is the workgroup's own.
    pub fn begin_workgroup(&mut self, memory: MemoryId) {
        (self.clock.epoch, self.clock.ordered) = Default::default();
        if let Some(shadow) = self.shadows.get_mut(&memory) {
            self.pages -= shadow.pages.len();
            shadow.pages.clear();
        }
    }

    /// The workgroup passes a barrier, which orders the accesses to some classes of memory.
    pub fn pass_barrier(&mut self, is_ordered: impl Fn(Class) -> bool) {
        self.clock.epoch += 1;
        for class in Class::ALL.into_iter().filter(|&it| is_ordered(it)) {
            self.clock.ordered[class as usize] = self.clock.epoch;
        }
    }

    pub fn record(
        &mut self,
        (memory, class): (MemoryId, Class),
        bytes: Range<usize>,
        access: Access,
        (invocation, origin): (u32, Origin),
    ) -> Result<Contention, Trouble> {
        let mut contention = Contention::default();
        let Some(shadow) = self.shadows.get_mut(&memory) else {
            return Ok(contention);
        };
        let clock = self.clock;
        let since = clock.ordered[class as usize];
        for granule in bytes.start / shadow.granule..bytes.end.div_ceil(shadow.granule) {
            let page = shadow.pages.entry(granule / PAGE).or_insert_with(|| {
                self.pages += 1;
                Box::new([History::default(); PAGE])
            });
            if self.pages > MOST_PAGES || self.contended.len() > MOST_NOTES {
                return Err(Trouble::TooMuchMemory);
            }
            let history = &mut page[granule % PAGE];
            let is_write = matches!(access, Access::Write | Access::AtomicWrite(_));
            let is_atomic = matches!(access, Access::AtomicRead | Access::AtomicWrite(_));
            let rivals = [
                (history.writes, true),
                (history.reads, is_write),
                (history.atomic_writes, !is_atomic),
                (history.atomic_reads, is_write && !is_atomic),
            ];
            for (party, _) in rivals.into_iter().filter(|&(_, conflicts)| conflicts) {
                if clock.unordered(party, invocation, since) != Spread::Nobody {
                    return Err(Trouble::Race(party.origin));
                }
            }
            if is_atomic {
                let writers = clock.unordered(history.atomic_writes, invocation, since);
                let readers =
                    is_write.then(|| clock.unordered(history.atomic_reads, invocation, since));
                let everywhere = (memory, granule, None);
                let here = (memory, granule, Some((clock.workgroup(invocation), since)));
                for spread in readers
                    .into_iter()
                    .chain([writers])
                    .filter(|&it| it != Spread::Nobody)
                {
                    self.contended.insert(if spread == Spread::Workgroups {
                        everywhere
                    } else {
                        here
                    });
                }
                contention.returned_value |=
                    self.contended.contains(&everywhere) || self.contended.contains(&here);
                if let Access::AtomicWrite(effect) = access {
                    contention.stored_value |= history.add_effect(effect, writers, since);
                }
            }
            contention.overwrites_read |= is_write && history.reads.spread != Spread::Nobody;
            let party = match access {
                Access::Read => &mut history.reads,
                Access::Write => &mut history.writes,
                Access::AtomicRead => &mut history.atomic_reads,
                Access::AtomicWrite(_) => &mut history.atomic_writes,
            };
            clock.join(party, invocation, since, origin);
        }
        Ok(contention)
    }
}

impl History {
    /// Returns whether the value that the writes leave now depends on their order.
    fn add_effect(&mut self, effect: Effect, unordered_writers: Spread, since: u32) -> bool {
        let recent = if self.atomic_writes.epoch >= since {
            self.recent_effect
        } else {
            Effect::None
        };
        (self.recent_effect, self.whole_effect) =
            (recent.and(effect), self.whole_effect.and(effect));
        match unordered_writers {
            Spread::Nobody | Spread::Invocation => false,
            Spread::Workgroup => self.recent_effect == Effect::Mixed,
            Spread::Workgroups => self.whole_effect == Effect::Mixed,
        }
    }
}
