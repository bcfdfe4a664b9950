//! Running a shader on a Vulkan driver.
//!
//! [`Job::plan`] works out, with no driver, all that a shader needs and what is in it. A [`Device`]
//! runs the job and returns its [`Results`]. Only `driver/` calls Vulkan, and a shrink reaches it
//! only through a child process.

mod as_test;
mod cache;
mod driver;
mod error;
mod job;
mod number;
mod results;

pub use as_test::{
    Bug, DEVICE_LABEL, DIFFERENT, DIFFERENT_STATUS, Evidence, SUBCOMMAND, obstacle, probe,
};
pub use cache::run_once;
pub use driver::{Device, Loader};
pub use error::{BAD_INPUT_STATUS, VulkanError};
pub use job::{Job, Setup, Size};
pub use results::{Results, Tolerance};
