//! What one run showed, and what is concluded from several.

use serde::{Deserialize, Serialize};

use super::Run;

pub struct Observation {
    pub finding: Finding,
    pub signature: Option<String>,
    /// The Vulkan device that it ran on, where the test says so.
    pub device: Option<String>,
    pub run: Run,
}

/// What one run says of a candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The bug showed.
    Hit,
    Miss,
    TimedOut,
    /// It failed with another signature than the baseline's.
    OtherFailure,
    /// It failed, but a filter rejects it.
    Invalid,
    /// The run could not tell, for this reason.
    Inconclusive(String),
}

/// The decision on a candidate. Checkpoints and hunts store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Interesting,
    Boring,
    TimedOut,
    /// It would be interesting, but a filter rejects it.
    Invalid,
    /// It is valid, and fails with another signature than the baseline's.
    OtherFailure,
}

/// What the first hit showed, against which later runs are measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub signature: Option<String>,
    pub seconds: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// Messages of trouble that it printed. From this test they are noise, and mean nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub noise: Vec<String>,
}

impl Baseline {
    pub fn of(hit: &Observation) -> Baseline {
        Baseline {
            signature: hit.signature.clone(),
            seconds: hit.run.duration.as_secs_f64(),
            device: hit.device.clone(),
            noise: super::inconclusive::messages(&hit.run).collect(),
        }
    }
}
