//! SPIR-V modules, held so that they are cheap to copy, query and edit.
//!
//! A [`Module`] is sections of global instructions and a list of [`Function`]s, which are lists of
//! [`Block`]s. Each of those sits behind an `Rc` and is copied on its first edit, so a clone of a
//! module is a snapshot that shares all that stays unchanged. An index finds any id's definition in
//! constant time, and each function caches its [`Cfg`]. Both stay right because every change goes
//! through the methods in `edit.rs`.
//!
//! Modules need not be valid. The reader checks only their outline; after that, a lookup that
//! finds nothing returns `None`, and an operand that is not there reads as zero.

#[cfg(test)]
pub mod assemble;
mod assembly;
mod availability;
mod cfg;
mod constants;
mod constructs;
mod decorations;
mod dominators;
mod edit;
mod enumerants;
mod extended;
mod function;
mod grammar;
mod id;
mod instruction;
#[cfg(test)]
pub mod listing;
mod module;
mod op;
mod operands;
mod print;
mod read;
mod rewrite;
mod tag;
mod types;
mod verify;
mod write;

pub use ::spirv::{Capability, Decoration, StorageClass};
pub use assembly::{Assembly, Names, Naming, Readable};
pub use cfg::Cfg;
pub use function::{Block, Function};
pub use id::{Id, IdTable};
pub use instruction::{Instruction, Operand};
pub use module::{Module, Section, Site};
pub use op::Op;
pub use read::{ModuleError, Reading};
pub use tag::Tag;
pub use types::Type;
pub use verify::Flaw;
