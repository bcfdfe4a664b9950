//! Why a shader has no results.

use std::path::{Path, PathBuf};

use ash::vk;

pub const BAD_INPUT_STATUS: u8 = 2;
pub const CANNOT_RUN_STATUS: u8 = 3;
const DRIVER_FAILED_STATUS: u8 = 4;

const INSTALL: &str = "Install your GPU's Vulkan driver, or lavapipe (Debian: mesa-vulkan-drivers)";

#[derive(Debug, thiserror::Error)]
pub enum VulkanError {
    #[error("cannot open the Vulkan loader: {0}. Install it (Debian: libvulkan1) and a driver")]
    NoLoader(ash::LoadingError),
    #[error(
        "no Vulkan driver works: {call} returned {result:?}. {INSTALL}, and check VK_ICD_FILENAMES if it is set"
    )]
    NoDriver {
        call: &'static str,
        result: vk::Result,
    },
    #[error("no Vulkan device was found. {INSTALL}")]
    NoDevices,
    #[error("there is no device {wanted}. Pass --device with one of these numbers:\n{listing}")]
    NoSuchDevice { wanted: usize, listing: String },
    #[error("{0} has no queue for both graphics and compute work. Choose another with --device")]
    NoQueue(String),
    #[error("{}: {obstacle}", path.display())]
    Shader { path: PathBuf, obstacle: Obstacle },
    #[error("{}: it writes no picture, so there is no PNG. To save its buffers, pass --buffers", .0.display())]
    NoPicture(PathBuf),
    #[error(
        "{}: there is nothing to compare, since neither shader has a colour output or storage. Depth and stencil \
         are not read back; compare them with a harness of your own, through --test",
        .0.display()
    )]
    NothingToCompare(PathBuf),
}

/// What keeps one shader from running.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("it is not a valid Vulkan shader: {0}. Check it with spirv-val --target-env vulkan1.3")]
    Malformed(String),
    #[error("it has no entry point named `{wanted}`. Pass --entry with one of: {}", known.join(", "))]
    NoSuchEntry { wanted: String, known: Vec<String> },
    #[error(
        "it needs {0}, which spirv-shrink cannot provide. Run it with a harness of your own, through --test"
    )]
    Unsupported(String),
    #[error(
        "it needs {0}, which the device lacks. Choose another with --device; --list-devices shows them"
    )]
    Lacking(String),
    /// The judge takes this wording for a crash.
    #[error("the driver failed in {call}: {result:?}")]
    DriverFailed {
        call: &'static str,
        result: vk::Result,
    },
}

impl Obstacle {
    pub fn in_file(self, path: &Path) -> VulkanError {
        VulkanError::Shader {
            path: path.to_owned(),
            obstacle: self,
        }
    }
}

impl VulkanError {
    pub fn status(&self) -> u8 {
        match self {
            VulkanError::Shader {
                obstacle: Obstacle::DriverFailed { .. },
                ..
            } => DRIVER_FAILED_STATUS,
            VulkanError::Shader {
                obstacle: Obstacle::Malformed(_) | Obstacle::NoSuchEntry { .. },
                ..
            }
            | VulkanError::NoPicture(_) => BAD_INPUT_STATUS,
            _ => CANNOT_RUN_STATUS,
        }
    }
}
