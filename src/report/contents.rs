//! What the report says, as data for its templates.

use std::collections::BTreeMap;

use serde::Serialize;

use super::comparison::Comparison;
use super::diff::{Diff, SideBySide};
use super::listing::Listing;
use super::pictures::Pictures;
use super::plot::Plot;
use super::repro;
use super::scripts::Script;
use super::tools::{self, Tool};
use crate::engine::{Observed, Outcome, Shaders, Summary};
use crate::test::TestSettings;

#[derive(Serialize)]
pub struct Contents<'c> {
    pub summary: &'c Summary,
    /// The file that shows the bug best.
    pub shader: &'c str,
    pub command: String,
    pub spirv_version: String,
    /// What an interesting run does.
    pub expected: String,
    pub repeat: u32,
    pub failure: Option<&'c Observed>,
    pub is_flaky: bool,
    pub scripts: &'c [Script],
    pub version: &'static str,
    pub platform: String,
    pub tools: Vec<Tool>,
    pub driver: Option<String>,
    pub pictures: Option<&'c Pictures>,
    /// By position in the recording.
    pub labels: BTreeMap<usize, Label<'c>>,
    /// The positions of the steps that the neighbour lacks.
    pub missing: &'c [usize],
    /// From the neighbour, or else from the original.
    pub unified: Option<String>,
    pub from_neighbour: Option<SideBySide<'c>>,
    pub from_original: Option<SideBySide<'c>>,
    pub minimal: Option<String>,
    pub plots: Vec<Plot>,
}

/// How the page marks a step's lines.
#[derive(Serialize)]
pub struct Label<'c> {
    kind: &'c str,
    description: &'c str,
    hue: usize,
}

impl<'c> Contents<'c> {
    pub fn new(
        outcome: &'c Outcome,
        shaders: &Shaders,
        test: &TestSettings,
        shader: &'c str,
        comparison: &'c Comparison,
        minimal: Option<&Listing>,
        scripts: &'c [Script],
    ) -> Self {
        /// Keeps any few steps in a row far apart in colour.
        const GOLDEN_ANGLE: usize = 137;
        let Outcome {
            summary, history, ..
        } = outcome;
        let labels = summary.remaining.iter().enumerate().map(|(at, step)| {
            (
                step.index,
                Label {
                    kind: &step.kind,
                    description: &step.description,
                    hue: at * GOLDEN_ANGLE % 360,
                },
            )
        });
        let (from_neighbour, from_original) =
            (comparison.with_neighbour(), comparison.with_original());
        let plots = [
            Plot::new("Transformations", history, summary.tests.runs, |it| {
                it.transformations
            })
            .filter(|_| summary.transformations.recorded > 0),
            Plot::new("Instructions", history, summary.tests.runs, |it| {
                it.instructions
            }),
        ];
        let (major, minor) = shaders.reduced.module().version();
        Contents {
            summary,
            shader,
            command: repro::in_short(&test.command, shader),
            spirv_version: format!("{major}.{minor}"),
            expected: test.matchers.to_string(),
            repeat: test.repetition.fixed_runs(),
            failure: outcome.failure.as_ref(),
            is_flaky: summary.minimal.map_or(summary.confirmed, |it| it.confirmed) == Some(false),
            scripts,
            version: env!("CARGO_PKG_VERSION"),
            platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            tools: tools::versions(test, scripts),
            driver: None,
            pictures: None,
            labels: labels.collect(),
            missing: comparison.neighbour.as_ref().map_or(&[], |it| &it.missing),
            unified: from_neighbour
                .as_ref()
                .or(from_original.as_ref())
                .map(Diff::unified),
            from_neighbour: from_neighbour.as_ref().map(Diff::side_by_side),
            from_original: from_original.as_ref().map(Diff::side_by_side),
            minimal: minimal.map(|listing| listing.assembly.text()),
            plots: plots.into_iter().flatten().collect(),
        }
    }
}
