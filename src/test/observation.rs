//! What one run showed, and what is concluded from several.

use serde::{Deserialize, Serialize};

use super::crash::Rules;
use super::{Run, signature};

pub struct Observation {
    pub finding: Finding,
    /// As far as the run's ending and output give one.
    pub signature: Option<String>,
    /// For a crash that gives only a signal, what a debugger found.
    pub stack: Option<Stack>,
    /// The Vulkan device that it ran on, where the test says so.
    pub device: Option<String>,
    pub run: Run,
}

#[derive(Clone)]
pub struct Stack {
    /// The few frames that tell this crash from others.
    pub frames: String,
    pub backtrace: String,
}

impl Observation {
    /// With the frames, where they are known.
    pub fn full_signature(&self) -> Option<String> {
        full_signature(&self.signature, self.stack.as_ref().map(|it| &it.frames))
    }
}

fn full_signature(signature: &Option<String>, frames: Option<&String>) -> Option<String> {
    let signature = signature.as_ref()?;
    Some(frames.map_or(signature.clone(), |it| {
        signature::with_frames(signature, it)
    }))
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
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    pub signature: Option<String>,
    /// Where it crashed, if its signature is only a signal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frames: Option<String>,
    /// The other places where the same bug has crashed, if it wanders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_frames: Vec<String>,
    #[serde(default)]
    pub rules: Rules,
    pub seconds: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// Messages of trouble that it printed. From this test they are noise, and mean nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub noise: Vec<String>,
}

impl Baseline {
    pub fn full_signature(&self) -> Option<String> {
        full_signature(&self.signature, self.frames.as_ref())
    }

    pub fn of(hit: &Observation) -> Baseline {
        Baseline {
            signature: hit.signature.clone(),
            frames: hit.stack.as_ref().map(|it| it.frames.clone()),
            other_frames: vec![],
            rules: Rules::LATEST,
            seconds: hit.run.duration.as_secs_f64(),
            device: hit.device.clone(),
            noise: super::inconclusive::messages(&hit.run).collect(),
        }
    }
}
