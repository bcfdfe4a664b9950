//! Plumbing that knows nothing of shaders.

mod digest;

pub use digest::Digest;
