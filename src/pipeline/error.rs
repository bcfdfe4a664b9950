//! Why a workload cannot be made, whatever would run it.

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PipelineError {
    #[error("it is not a valid Vulkan shader: {0}. Check it with spirv-val --target-env vulkan1.3")]
    Malformed(String),
    #[error("it has no entry point named `{wanted}`. Pass --entry with one of: {}", known.join(", "))]
    NoSuchEntry { wanted: String, known: Vec<String> },
    /// The parts of a workload do not fit together, so that to run it would break Vulkan's rules.
    #[error("{0}")]
    Inconsistent(String),
    #[error(
        "it needs {0}, which spirv-shrink cannot provide. Run it with a harness of your own, through --test"
    )]
    Unsupported(String),
}
