//! The transformations: one file for each kind, in folders by family.
//!
//! A kind is a protobuf message that implements [`Transform`], and a line in `dispatch.rs`.

mod arithmetic;
mod blocks;
mod composites;
mod constants;
mod functions;
mod hints;
mod memory;
mod motion;
mod parameters;
mod regions;
mod synonyms;
mod types;

mod context;
mod dispatch;
mod fresh;
mod known_constants;
mod named_ids;
mod references;
mod refusal;
mod region;
#[cfg(test)]
pub mod testing;
mod uses;
mod wording;

pub use blocks::merge_blocks::BlockMerge;
pub use context::Context;
pub use fresh::OverflowPool;
pub use known_constants::Relevance;
pub use named_ids::NamedIds;
pub use references::{Place, References};
pub use refusal::{Checked, Refusal};

/// What a kind of transformation is for, which says how likely it is to be what a bug needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Adds a type, a constant, a global or a fact for later steps to use. No function changes.
    Declaration,
    /// Adds or changes code mostly for the sake of other steps, so it remains in many reduced
    /// sequences whatever the bug.
    Preparation,
    /// Changes code for its own sake.
    Change,
}

/// How often a kind has been what a bug needs, beside others of its role. Only the search's prior goes by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// It mostly reorders or annotates, which compilers seldom get wrong.
    Low,
    Usual,
    /// It makes control flow, data flow or instructions that front ends seldom write.
    High,
}

/// A precondition and an effect. Both must agree with spirv-fuzz on every valid module.
trait Transform: Clone {
    /// What `check` looked up and `apply` needs.
    type Plan;

    const ROLE: Role = Role::Change;
    const RISK: Risk = Risk::Usual;

    /// Whether the kind implements [`Transform::complete`].
    const DRAWS_OVERFLOW_IDS: bool = false;

    /// The ids that the message claims for itself, used or not. The overflow pool starts above them.
    fn fresh_ids(&self) -> Vec<u32> {
        vec![]
    }

    /// Refuses any message that does not apply, however senseless it is.
    fn check(&self, cx: &Context) -> Checked<Self::Plan>;

    /// Fills the gaps in the message's id maps from the pool. `apply` gets the completed message,
    /// which must also replay on its own to the same module.
    fn complete(&mut self, _plan: &Self::Plan, _pool: &mut OverflowPool) {}

    fn apply(&self, plan: Self::Plan, cx: &mut Context);

    /// The ids that it works on and the chief ones that it defines. Searches use them to tell which
    /// steps belong together, and take it that the step cannot apply without any one of them.
    fn named_ids(&self) -> NamedIds;

    /// What it does, as a lower-case imperative phrase that names the same ids.
    fn describe(&self) -> String;
}

/// What the file of a kind needs.
mod prelude {
    pub(super) use super::context::Context;
    pub(super) use super::fresh::{FreshIds, IdMap, OverflowPool, ids, seconds};
    pub(super) use super::refusal::{Checked, OrRefuse, Refusal, require};
    pub(super) use super::wording::{list, place, storage_class, use_of};
    pub(super) use super::{NamedIds, Relevance, Risk, Role, Transform};
    pub(super) use crate::facts::Datum;
    pub(super) use crate::proto;
    pub(super) use crate::spirv::{
        Block, Capability, Decoration, Function, Id, Instruction, Module, Op, Operand, Section,
        Site, StorageClass, Type,
    };

    /// The most parts or indices that fit in any instruction beside its other operands. A kind
    /// that only lengthens an instruction need not check: replay undoes a step that goes too far.
    pub(super) const LONGEST_LIST: usize = Instruction::MAX_WORDS - 5;
}
