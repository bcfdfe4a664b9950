//! Running a workload on a Vulkan driver. A reduction reaches this code only through a child process.
//!
//! A [`Loader`] finds a [`Device`]. For each workload, the device checks that it has all that is needed, and opens
//! a logical device. The bytes of the resources stay on the host: each command copies those that it uses to the
//! device, runs, and copies back those that it may have written, as Amber does.
//!
//! Every `unsafe` block here rests on the same three things. Handles come from one `Context`, which destroys them
//! only when no work is pending. Create-info structs borrow what they point to, which `ash` checks. And the
//! workload is validated, and its sizes, formats and features are compared with the device's, before use. The
//! shaders themselves are not checked: finding those that break a driver is the purpose.

#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod choice;
mod compile;
mod context;
mod descriptors;
mod device;
mod error;
mod extensions;
mod features;
mod graphics;
mod images;
mod limits;
mod loader;
mod memory;
mod objects;
mod run;

pub use choice::Choice;
pub use device::Device;
pub use error::{DRIVER_FAILED_STATUS, DeviceError, RunError};
pub use loader::Loader;
pub use run::AtUnmet;
