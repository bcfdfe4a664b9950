//! Why a run gives no results, and how that is told.

use std::fmt;

use super::rule::Rule;
use crate::pipeline::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS};
use crate::spirv::Id;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the interpreter does not support {0}")]
    Unsupported(String),
    #[error("it is not a valid Vulkan shader: {0}. Check it with spirv-val --target-env vulkan1.3")]
    Invalid(String),
    /// The parts of the workload do not fit together.
    #[error("{0}")]
    Inconsistent(String),
    /// Undefined behaviour.
    #[error("{0}")]
    Undefined(Box<Explanation>),
    /// It stands for a loop that never ends.
    #[error("it does not end within {limit} {unit}\n  at {place}\n  in {invocation}")]
    StepLimit {
        limit: u64,
        unit: &'static str,
        place: Box<Place>,
        invocation: Invocation,
    },
    /// Each invocation so far has ended, but there are too many.
    #[error("it is too much work for the interpreter. Try a smaller picture or fewer workgroups")]
    TooMuchWork,
    #[error("the interpreter was interrupted")]
    Cancelled,
}

/// The exit status for a run that is not well defined.
pub const NOT_DEFINED_STATUS: u8 = 5;

impl Error {
    /// Whether it shows that the workload is not well defined. The others leave that open.
    pub fn is_not_defined(&self) -> bool {
        matches!(self, Error::Undefined(_) | Error::StepLimit { .. })
    }

    /// The exit status of `spirv-shrink interpret`.
    pub fn status(&self) -> u8 {
        match self {
            Error::Invalid(_) | Error::Inconsistent(_) => BAD_INPUT_STATUS,
            Error::Unsupported(_) | Error::TooMuchWork => CANNOT_RUN_STATUS,
            Error::Undefined(_) | Error::StepLimit { .. } => NOT_DEFINED_STATUS,
            Error::Cancelled => 130,
        }
    }

    pub(super) fn unsupported(what: impl fmt::Display) -> Error {
        Error::Unsupported(what.to_string())
    }
}

/// A rule, and where it came into play. It prints as a few lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub rule: Rule,
    /// `None` in a fixed-function stage.
    pub place: Option<Place>,
    pub invocation: Option<Invocation>,
    /// The operands that broke the rule, where they tell more.
    pub detail: Option<String>,
    pub related: Option<Related>,
}

/// A second instruction that has a part in a fault.
#[derive(Clone, Debug, PartialEq)]
pub enum Related {
    /// Where the bad value came from, and why it is bad.
    Source(Rule, Option<Place>),
    /// The other access of a data race.
    Rival(Place),
    /// What stored the bad value in a result.
    Store(Place),
}

/// An instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The shader's name, unless it is the only one that the user wrote.
    pub shader: Option<String>,
    /// [`Id::NONE`] for a global.
    pub block: Id,
    /// [`Id::NONE`] if it has none.
    pub result: Id,
    /// As assembly.
    pub text: String,
    /// What the module calls the result, or the source line that it gives.
    pub label: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invocation {
    Pixel([u32; 2]),
    Vertex {
        index: u32,
        instance: u32,
    },
    Compute {
        workgroup: [u32; 3],
        local: [u32; 3],
    },
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.rule)?;
        if let Some(detail) = &self.detail {
            write!(f, " ({detail})")?;
        }
        if let Some(place) = &self.place {
            write!(f, "\n  at {place}")?;
        }
        if let Some(invocation) = self.invocation {
            write!(f, "\n  in {invocation}")?;
        }
        match &self.related {
            Some(Related::Source(rule, Some(place))) => {
                write!(f, "\n  the value comes from {place}\n  where {rule}")
            }
            Some(Related::Source(rule, None)) => write!(f, "\n  because {rule}"),
            Some(Related::Rival(place)) => write!(f, "\n  the other access is {place}"),
            Some(Related::Store(place)) => write!(f, "\n  it reaches the result through {place}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}`", self.text)?;
        if let Some(label) = &self.label {
            write!(f, " ({label})")?;
        }
        if self.block.is_some() {
            write!(f, " in block {}", self.block)?;
        }
        match &self.shader {
            Some(shader) => write!(f, " of {shader}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Invocation::Pixel([x, y]) => write!(f, "the invocation for pixel ({x}, {y})"),
            Invocation::Vertex { index, instance } => {
                write!(
                    f,
                    "the invocation for vertex {index} of instance {instance}"
                )
            }
            Invocation::Compute {
                workgroup: [a, b, c],
                local: [x, y, z],
            } => {
                write!(f, "invocation ({x}, {y}, {z}) of workgroup ({a}, {b}, {c})")
            }
        }
    }
}
