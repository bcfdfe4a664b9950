//! Why a workload cannot be made, whatever would run it.

/// The exit status of `vulkan` and `interpret` for wrong usage or bad input.
pub const BAD_INPUT_STATUS: u8 = 2;
/// Their exit status when something that the run needs is missing.
pub const CANNOT_RUN_STATUS: u8 = 3;
/// Starts the message of a run that found no driver or device. Such a run says nothing about the shader.
pub const NO_DEVICE: &str = "no usable Vulkan device";
/// The line of output for a script with an expectation that does not hold.
pub const UNMET: &str = "an expectation fails";

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PipelineError {
    #[error("it is not a valid Vulkan shader: {0}. Check it with spirv-val --target-env vulkan1.3")]
    Malformed(String),
    #[error("it has no entry point named `{wanted}`. Pass --entry with one of: {}", known.join(", "))]
    NoSuchEntry { wanted: String, known: Vec<String> },
    /// The parts of a workload do not fit together, so that to run it would break Vulkan's rules.
    #[error("it cannot run as it stands: {0}")]
    Inconsistent(String),
    #[error(
        "it needs {0}, which spirv-shrink cannot provide. Run it with a harness of your own, through --test"
    )]
    Unsupported(String),
    #[error(
        "it needs {0}, which spirv-shrink cannot generate. Look for a crash with --compile-only, or run it \
         from an Amber script or a harness of your own"
    )]
    OnlyCompiles(String),
}

impl PipelineError {
    pub fn status(&self) -> u8 {
        match self {
            PipelineError::Malformed(_) | PipelineError::NoSuchEntry { .. } => BAD_INPUT_STATUS,
            _ => CANNOT_RUN_STATUS,
        }
    }
}
