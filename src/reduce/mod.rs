//! Searches that make a test case smaller without regard for what it computes.

mod flags;
mod module;
pub mod script;
pub mod sequence;

pub use flags::FlagSearch;
pub use module::{Interface, Memory, Reduction, Scope, Undef, touched};
