//! Searches that make a test case smaller without regard for what it computes.

mod module;
pub mod sequence;

pub use module::{Interface, Memory, Reduction, Scope, Undef, touched};
