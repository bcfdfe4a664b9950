//! Amber scripts: their syntax, and their conversion to and from a pipeline.

mod compile;
mod error;
pub mod shader;
mod source;
pub mod syntax;
mod words;

pub use error::{Problem, ScriptError};
pub use source::Source;
