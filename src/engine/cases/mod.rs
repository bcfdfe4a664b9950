//! The things that can be reduced, one file each.

mod defined;
mod module;
mod recording;
mod script;

pub use module::ModuleCase;
pub use recording::RecordingCase;
pub use script::ScriptCase;
