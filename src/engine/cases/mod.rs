//! The things that can be reduced, one file each.

mod module;
mod recording;

pub use module::ModuleCase;
pub use recording::RecordingCase;
