//! Amber scripts: their syntax, and their conversion to and from a workload.

mod compile;
mod error;
pub mod export;
pub mod features;
mod host;
mod import;
mod names;
pub mod shader;
mod source;
pub mod syntax;
mod words;

pub use error::ScriptError;
pub use host::Host;
pub use import::{import, import_leniently, import_with};
pub use source::{Source, file_token};
