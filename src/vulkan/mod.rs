//! Running a shader on a Vulkan driver.

mod as_test;

pub use as_test::{Bug, Evidence};
