//! The ids that a transformation works on.
//!
//! The wire format does not tell ids from other numbers, so each kind lists its own.

use smallvec::SmallVec;

use crate::proto::{IdUseDescriptor, InstructionDescriptor};
use crate::spirv::Id;

/// In no particular order, and perhaps with repeats. Zero, which stands for no id, is left out.
#[derive(Default)]
pub struct NamedIds(SmallVec<[Id; 8]>);

impl NamedIds {
    /// Ids as a message holds them.
    pub(super) fn of(numbers: impl IntoIterator<Item = u32>) -> NamedIds {
        NamedIds::default().and(numbers.into_iter().map(Id))
    }

    pub(super) fn and(mut self, ids: impl IntoIterator<Item = Id>) -> NamedIds {
        self.0.extend(ids.into_iter().filter(|id| id.is_some()));
        self
    }

    /// Adds the id from which a place is counted.
    pub(super) fn at(self, place: &Option<InstructionDescriptor>) -> NamedIds {
        self.and(place.map(|it| Id(it.base_instruction_result_id)))
    }

    /// Adds the id that is used, and the place of its use.
    pub(super) fn at_use(self, used: &Option<IdUseDescriptor>) -> NamedIds {
        let used = used.unwrap_or_default();
        self.and([Id(used.id_of_interest)])
            .at(&used.enclosing_instruction)
    }
}

impl IntoIterator for NamedIds {
    type Item = Id;
    type IntoIter = smallvec::IntoIter<[Id; 8]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
