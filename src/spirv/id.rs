//! Ids, and tables indexed by them.

use std::fmt;
use std::rc::Rc;

/// A SPIR-V `<id>`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    /// No id, as both SPIR-V and the wire format write it. Nothing defines it.
    pub const NONE: Id = Id(0);
    /// The largest id bound that the SPIR-V specification asks tools to support.
    pub const MAX_BOUND: u32 = 0x3F_FFFF;

    pub fn is_some(self) -> bool {
        self != Id::NONE
    }

    /// Whether a module may define this id.
    pub fn is_in_range(self) -> bool {
        (1..Id::MAX_BOUND).contains(&self.0)
    }
}

impl From<u32> for Id {
    fn from(number: u32) -> Id {
        Id(number)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

const PAGE: usize = 128;

/// A value for every id, `T::default()` until set. Clones share the pages that neither has changed.
#[derive(Clone, Default)]
pub struct IdTable<T> {
    pages: Vec<Option<Rc<[T; PAGE]>>>,
}

impl<T: Copy + Default> IdTable<T> {
    pub fn get(&self, id: Id) -> T {
        match self.pages.get(id.0 as usize / PAGE) {
            Some(Some(page)) => page[id.0 as usize % PAGE],
            _ => T::default(),
        }
    }

    /// Ignores an id that no module may define, so a wild one cannot size the table.
    pub fn set(&mut self, id: Id, value: T) {
        if !id.is_in_range() {
            return;
        }
        let number = id.0 as usize / PAGE;
        if number >= self.pages.len() {
            self.pages.resize(number + 1, None);
        }
        let page = self.pages[number].get_or_insert_with(|| Rc::new([T::default(); PAGE]));
        Rc::make_mut(page)[id.0 as usize % PAGE] = value;
    }
}
