//! Classes of data that are known to be equal.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::spirv::{Id, Module, Op};

/// A value, or the part of it that `path` leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Datum {
    pub object: Id,
    pub path: SmallVec<[u32; 4]>,
}

impl Datum {
    pub fn part(object: Id, path: &[u32]) -> Datum {
        Datum {
            object,
            path: SmallVec::from_slice(path),
        }
    }

    pub fn child(&self, index: u32) -> Datum {
        let mut child = Datum::part(self.object, &self.path);
        child.path.push(index);
        child
    }

    pub fn type_id(&self, module: &Module) -> Option<Id> {
        module.type_at(module.type_id_of(self.object)?, &self.path)
    }
}

impl From<Id> for Datum {
    fn from(object: Id) -> Datum {
        Datum::part(object, &[])
    }
}

/// A datum that some fact has named.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Member(u32);

/// The right side of an equation. A unary one has the same operand twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operation {
    pub op: Op,
    pub operands: [Member; 2],
}

#[derive(Clone)]
struct Entry {
    datum: Datum,
    /// Towards the root of the class, which alone has a current `size` and `leader`.
    parent: Member,
    size: u32,
    leader: Member,
    /// The members of a class form a ring.
    next: Member,
}

/// A union-find forest, balanced by size.
///
/// Apart from its root, each class has a *leader*: when two merge, that of the second. Equations are
/// filed under the leader and are not found through a former one. spirv-fuzz misses a few synonyms
/// that way, and replay has to miss the same ones.
#[derive(Clone, Default)]
pub struct Classes {
    entries: Vec<Entry>,
    members: FxHashMap<Datum, Member>,
    equations: FxHashMap<Member, Vec<Operation>>,
    pub merged_since_closure: bool,
}

impl Classes {
    fn entry(&self, member: Member) -> &Entry {
        &self.entries[member.0 as usize]
    }

    fn entry_mut(&mut self, member: Member) -> &mut Entry {
        &mut self.entries[member.0 as usize]
    }

    fn root(&self, mut member: Member) -> Member {
        while self.entry(member).parent != member {
            member = self.entry(member).parent;
        }
        member
    }

    pub fn find(&self, datum: &Datum) -> Option<Member> {
        self.members.get(datum).copied()
    }

    pub fn intern(&mut self, datum: &Datum) -> Member {
        self.find(datum).unwrap_or_else(|| {
            let new = Member(self.entries.len() as u32);
            self.entries.push(Entry {
                datum: datum.clone(),
                parent: new,
                size: 1,
                leader: new,
                next: new,
            });
            self.members.insert(datum.clone(), new);
            new
        })
    }

    pub fn datum(&self, member: Member) -> &Datum {
        &self.entry(member).datum
    }

    pub fn data(&self) -> impl Iterator<Item = &Datum> {
        self.entries.iter().map(|entry| &entry.datum)
    }

    pub fn leader(&self, member: Member) -> Member {
        self.entry(self.root(member)).leader
    }

    pub fn size(&self, member: Member) -> usize {
        self.entry(self.root(member)).size as usize
    }

    /// The members of a class, its leader first.
    pub fn class(&self, member: Member) -> impl Iterator<Item = Member> {
        let ring =
            std::iter::successors(Some(self.leader(member)), |&it| Some(self.entry(it).next));
        ring.take(self.size(member))
    }

    pub fn same(&self, first: Member, second: Member) -> bool {
        self.root(first) == self.root(second)
    }

    pub fn are_equal(&self, first: &Datum, second: &Datum) -> bool {
        self.find(first)
            .zip(self.find(second))
            .is_some_and(|(a, b)| self.same(a, b))
    }

    pub fn merge(&mut self, first: Member, second: Member) {
        let (a, b) = (self.root(first), self.root(second));
        if a == b {
            return;
        }
        let (former_leader, leader) = (self.entry(a).leader, self.entry(b).leader);
        let (small, large) = if self.entry(a).size < self.entry(b).size {
            (a, b)
        } else {
            (b, a)
        };
        let &Entry { size, next, .. } = self.entry(small);
        let root = self.entry_mut(large);
        root.size += size;
        root.leader = leader;
        let next = std::mem::replace(&mut root.next, next);
        let child = self.entry_mut(small);
        (child.parent, child.next) = (large, next);
        for operation in self.equations.remove(&former_leader).unwrap_or_default() {
            self.file_equation(leader, operation);
        }
        debug_assert!(self.same(first, second) && self.leader(first) == leader);
        self.merged_since_closure = true;
    }

    /// Returns whether the equation is new.
    pub fn file_equation(&mut self, result: Member, operation: Operation) -> bool {
        let filed = self.equations.entry(self.leader(result)).or_default();
        let is_new = !filed.contains(&operation);
        filed.extend(is_new.then_some(operation));
        is_new
    }

    pub fn equations_led_by(&self, leader: Member) -> Vec<Operation> {
        self.equations.get(&leader).cloned().unwrap_or_default()
    }
}
