//! The bug report that a shrink leaves.

mod render;

pub use render::render;
