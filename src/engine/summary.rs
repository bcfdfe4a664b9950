//! The contents of `summary.json`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::reduce::{Interface, is_visibly_invalid};
use crate::replay::Variant;
use crate::spirv::{Function, Module};
use crate::test::policy::HitRate;
use crate::test::reference::Diagnosis;
use crate::test::{Baseline, StoredTest};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Still at work, or killed.
    Running,
    /// No single transformation can be removed.
    Minimal,
    TestLimit,
    Interrupted,
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub format_version: u32,
    pub status: Status,
    /// The original alone is interesting, so the bug needs no transformation.
    pub original_is_interesting: bool,
    /// Whether a second test of the result agreed; `None` if there was none.
    pub confirmed: Option<bool>,
    pub test: String,
    /// Those of `--flags` that remain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<String>>,
    pub signature: Option<String>,
    pub validator: Option<String>,
    /// Only with `--flaky`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hit_rate: Option<HitRate>,
    pub transformations: Transformations,
    pub instructions: Instructions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minimal: Option<MinimalSummary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<ScriptSummary>,
    /// Whether a wrong result is shown to be a bug. There is none until the reduction has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    pub tests: Tests,
    pub seconds: f64,
    pub remaining: Vec<Remaining>,
    pub other_bugs: Vec<OtherBug>,
    /// `None` if the test was a closure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Recheck>,
}

/// All that it takes to test the result again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recheck {
    /// The result's name in the output folder, and those of the files that it needs beside it.
    pub file: String,
    pub beside: Vec<PathBuf>,
    pub test: StoredTest,
    pub baseline: Baseline,
}

impl Recheck {
    /// For another machine: with no working folder, device or test output, and with each word of the
    /// command as `rename` gives it. That should name a script by its path in the archive.
    pub fn portable(&self, rename: impl Fn(&str) -> String) -> Recheck {
        let mut copy = self.clone();
        copy.test.words = self.test.words.iter().map(|it| rename(it)).collect();
        (copy.test.folder, copy.baseline.device, copy.baseline.noise) = (None, None, vec![]);
        copy
    }
}

impl Summary {
    /// Orders the results of one reduction.
    pub(super) fn size(&self) -> impl Ord + use<> {
        (
            self.transformations.remaining,
            self.instructions.reduced,
            self.minimal.map_or(usize::MAX, |it| it.instructions),
            self.script.map(|it| it.bytes),
        )
    }
}

impl Default for Summary {
    fn default() -> Summary {
        Summary {
            format_version: FORMAT_VERSION,
            status: Status::Running,
            original_is_interesting: false,
            confirmed: None,
            test: String::new(),
            flags: None,
            signature: None,
            validator: None,
            hit_rate: None,
            transformations: Transformations::default(),
            instructions: Instructions::default(),
            minimal: None,
            script: None,
            diagnosis: None,
            tests: Tests::default(),
            seconds: 0.0,
            remaining: vec![],
            other_bugs: vec![],
            check: None,
        }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Transformations {
    pub recorded: usize,
    pub applied: usize,
    pub remaining: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Instructions {
    pub original: usize,
    pub variant: usize,
    pub reduced: usize,
}

/// About `minimal.amber`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ScriptSummary {
    pub original_lines: usize,
    pub lines: usize,
    /// With the files beside it.
    pub bytes: usize,
    /// It has no command left, so the test may accept anything.
    pub is_empty: bool,
}

/// About `minimal.spv`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MinimalSummary {
    pub instructions: usize,
    /// Always false: it fails as the variant does, but need not compute what the original does.
    pub equivalent_to_original: bool,
    pub keeps_interface: bool,
    /// It has no code left, so the test may accept anything.
    pub is_empty: bool,
    pub confirmed: Option<bool>,
}

impl MinimalSummary {
    pub fn interface(&self) -> Interface {
        match self.keeps_interface {
            true => Interface::Keep,
            false => Interface::Reduce,
        }
    }

    pub(super) fn of(module: &Module, interface: Interface) -> MinimalSummary {
        let is_empty = |function: &Function| function.sites().nth(1).is_none();
        MinimalSummary {
            instructions: module.instruction_count(),
            equivalent_to_original: false,
            keeps_interface: interface == Interface::Keep,
            is_empty: module.functions().all(is_empty) && !is_visibly_invalid(module),
            confirmed: None,
        }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tests {
    pub runs: u64,
    pub timed_out: usize,
    /// Candidates that were dropped only because the validator rejects them.
    pub invalid: usize,
    /// Candidates about which the test could not tell.
    #[serde(default)]
    pub skipped: usize,
    /// How often an accepted candidate failed its confirmation.
    #[serde(default)]
    pub refuted: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Remaining {
    /// In the recording that was shrunk.
    pub index: usize,
    pub kind: String,
    pub description: String,
}

impl Remaining {
    pub(super) fn list(variant: &Variant) -> Vec<Remaining> {
        let describe = |(index, step): crate::replay::Placed| Remaining {
            index,
            kind: step.name().into(),
            description: step.describe(),
        };
        variant.placed().map(describe).collect()
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OtherBug {
    pub signature: String,
    /// Relative to the output directory. A failure that a deep shrink found is a bare shader.
    pub bundle: String,
    /// With `--flags`, those that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<String>>,
}
