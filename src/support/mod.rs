//! Plumbing that knows nothing of shaders.

mod cancellation;
mod digest;
mod journal;
pub mod pool;
mod text;

pub use cancellation::Cancellation;
pub use digest::Digest;
pub use journal::{Contents, Journal, SYNC_INTERVAL};
pub use text::count;
