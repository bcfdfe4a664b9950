//! Why a workload has no results.

use std::time::Duration;

use ash::vk;

use crate::pipeline::{CANNOT_RUN_STATUS, NO_DEVICE, PipelineError};

pub const DRIVER_FAILED_STATUS: u8 = 4;

const INSTALL: &str = "Install your GPU's Vulkan driver, or lavapipe (Debian: mesa-vulkan-drivers)";

/// There is nothing to run on. This says nothing about the workload.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error(
        "{NO_DEVICE}: cannot open the Vulkan loader: {0}. Install it (Debian: libvulkan1) and a driver"
    )]
    NoLoader(ash::LoadingError),
    #[error(
        "{NO_DEVICE}: {call} returned {result:?}. {INSTALL}, and check VK_ICD_FILENAMES if it is set"
    )]
    NoDriver {
        call: &'static str,
        result: vk::Result,
    },
    #[error("{NO_DEVICE}: none was found. {INSTALL}")]
    NoDevices,
    #[error(
        "{NO_DEVICE}: there is no device {wanted}. Pass --device with the number or a part of the name of one of these:\n{listing}"
    )]
    NoSuchDevice { wanted: String, listing: String },
    #[error(
        "{NO_DEVICE}: several devices have {wanted} in their names. Pass --device with the number or more of the name of one:\n{listing}"
    )]
    Ambiguous { wanted: String, listing: String },
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Workload(#[from] PipelineError),
    #[error(
        "it needs {0}, which the device lacks. Choose another with --device; --list-devices shows them"
    )]
    Lacking(String),
    /// A test takes this wording for a crash.
    #[error("the driver failed in {call}: {result:?}")]
    DriverFailed {
        call: &'static str,
        result: vk::Result,
    },
    #[error(
        "the device did not finish within {0:?}, so a shader may never end. Allow it longer with --wait, or run \
         nothing with --compile-only"
    )]
    TimedOut(Duration),
}

impl RunError {
    pub fn status(&self) -> u8 {
        match self {
            RunError::Device(_) | RunError::Lacking(_) => CANNOT_RUN_STATUS,
            RunError::Workload(error) => error.status(),
            RunError::DriverFailed { .. } | RunError::TimedOut(_) => DRIVER_FAILED_STATUS,
        }
    }
}

/// Names a call that failed on the way to a device.
pub(super) fn starting<T>(
    call: &'static str,
    result: Result<T, vk::Result>,
) -> Result<T, DeviceError> {
    result.map_err(|result| DeviceError::NoDriver { call, result })
}

/// Names a call that failed on a device.
pub(super) fn called<T>(call: &'static str, result: Result<T, vk::Result>) -> Result<T, RunError> {
    result.map_err(|result| RunError::DriverFailed { call, result })
}

/// Fails unless the device has `what`.
pub(super) fn require(is_there: bool, what: impl FnOnce() -> String) -> Result<(), RunError> {
    if is_there {
        Ok(())
    } else {
        Err(RunError::Lacking(what()))
    }
}
