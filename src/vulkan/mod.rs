//! Running a shader on a Vulkan driver.
//!
//! [`Job::plan`] works out, with no driver, all that a shader needs and what is in it. A [`Device`]
//! runs the job and returns its [`Results`]. Only `driver/` calls Vulkan, and a shrink reaches it
//! only through a child process.

mod driver;
mod error;
mod job;
mod number;
mod results;

pub use driver::{Device, Loader};
pub use error::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS, Obstacle, VulkanError};
pub use job::{Job, Setup, Size};
pub use results::{Results, Tolerance};
