//! Searches that make a test case smaller without regard for what it computes.

mod flags;
mod module;
pub mod script;
pub mod sequence;
mod stream;

pub use flags::FlagSearch;
pub use module::{Interface, Locating, Memory, Reduction, Refusal, Run, Scope, Undef, touched};
pub use stream::{StreamReduction, is_visibly_invalid};
