//! What the report says, as data for its templates.

use std::collections::BTreeMap;

use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value;

use super::comparison::Comparison;
use super::diff::{Diff, SideBySide};
use super::invocation::Invocation;
use super::pictures::Pictures;
use super::plot::Plot;
use super::scripts::{Script, TestFiles};
use super::shown::Shown;
use super::title::Title;
use super::tools::{self, Tool};
use super::{File, PAGE, Redaction, Report, TEXT, glsl, render};
use crate::engine::{Observed, Outcome};
use crate::test::reference::Sought;
use crate::test::{TestSettings, TimeLimit};

/// GitHub takes 65,536 characters in an issue. The rest is for the sender's own words.
const MOST_TEXT_BYTES: usize = 60_000;

#[derive(Serialize)]
pub struct Contents<'c> {
    pub summary: Value,
    pub shader: &'c Shown<'c>,
    /// Whether the input itself was cut down.
    pub is_cut: bool,
    /// Whether a wrong result is not shown to be a bug.
    pub is_doubtful: bool,
    pub title: Title,
    pub command: String,
    /// What a run without the bug does.
    pub expected: String,
    /// What an interesting run does.
    pub symptom: String,
    pub repeat: u32,
    pub hit_rate: Option<String>,
    pub failure: Option<&'c Observed>,
    pub is_flaky: bool,
    pub scripts: &'c [Script],
    pub amber: Option<&'static str>,
    /// Why a driver's bug has no Amber script.
    pub no_amber: Option<String>,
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
    pub glsl_diff: Option<String>,
    pub from_neighbour: Option<SideBySide<'c>>,
    pub from_original: Option<SideBySide<'c>>,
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
        report: &'c Report,
        shader: &'c Shown,
        invocation: &Invocation,
        comparison: Option<&'c Comparison>,
        files: &'c TestFiles,
        driver: Option<String>,
    ) -> Self {
        let (outcome, test) = (report.outcome, report.test);
        let summary = &outcome.summary;
        let comparison = comparison.filter(|_| !report.withholds());
        let neighbour = comparison.and_then(|it| it.neighbour.as_ref());
        let from_neighbour = comparison.and_then(Comparison::with_neighbour);
        let from_original = comparison.and_then(Comparison::with_original);
        let tools = tools::versions(test, &files.scripts);
        Contents {
            summary: report.published_summary(invocation, files),
            shader,
            is_cut: report.is_cut(),
            is_doubtful: (summary.diagnosis.as_ref()).is_some_and(|it| it.is_doubtful()),
            title: Title::new(report, &files.scripts, driver.as_deref()),
            command: invocation.in_short(&files.scripts),
            expected: expected(test),
            symptom: test.matchers.to_string(),
            repeat: test.repetition.fixed_runs(),
            hit_rate: summary.hit_rate.map(|it| it.to_string()),
            failure: outcome.failure.as_ref(),
            is_flaky: summary.minimal.map_or(summary.confirmed, |it| it.confirmed) == Some(false),
            scripts: &files.scripts,
            amber: None,
            no_amber: None,
            version: env!("CARGO_PKG_VERSION"),
            platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            tools,
            driver,
            pictures: None,
            labels: comparison.map(|_| labels(outcome)).unwrap_or_default(),
            missing: neighbour.map_or(&[], |it| &it.missing),
            unified: (from_neighbour.as_ref().or(from_original.as_ref())).map(Diff::unified),
            glsl_diff: neighbour.and_then(|it| {
                let stop = || report.is_stopped();
                let reduced = match report.is_cut() {
                    true => glsl::of(outcome.shaders.as_ref()?.reduced.module(), &stop)?,
                    false => shader.glsl.clone()?,
                };
                glsl::diff(&glsl::of(it.variant.module(), &stop)?, &reduced)
            }),
            from_neighbour: from_neighbour.as_ref().map(Diff::side_by_side),
            from_original: from_original.as_ref().map(Diff::side_by_side),
            plots: plots(outcome),
        }
    }

    pub fn pages(&self, redaction: &Redaction) -> [File; 2] {
        let mut data = serde_json::to_value(self).expect("the contents are plain data");
        redaction.json(&mut data);
        let data = minijinja::Value::from(Serde(&data));
        let fill =
            |name, template, room: usize| render(name, template, context!(room, ..data.clone()));
        // Each long part gets its share of the room. Few reports have them all, so start with more.
        let mut room = 2 * MOST_TEXT_BYTES;
        let text = loop {
            let text = fill(TEXT, include_str!("templates/report.md"), room);
            if text.len() <= MOST_TEXT_BYTES || room == 0 {
                break text;
            }
            room = room * 2 / 3;
        };
        let page = fill(PAGE, include_str!("templates/report.html"), 0);
        [File::new(TEXT, text), File::new(PAGE, page)]
    }
}

fn expected(test: &TestSettings) -> String {
    let matchers = &test.matchers;
    match test.sought() {
        Sought::Difference => return "the same result as the original shader's.".into(),
        Sought::WrongDriver => return "a result that Vulkan allows.".into(),
        Sought::WrongTool => return "output that computes what the tool's input does.".into(),
        Sought::Other => {}
    }
    match (test.time_limit(), matchers.exit_code, &matchers.grep) {
        (TimeLimit::Fixed(limit), ..) if matchers.hang => {
            format!("an end within {} s.", limit.as_secs_f64())
        }
        _ if matchers.crash => "no crash.".into(),
        (.., Some(pattern)) => format!("no output that matches /{pattern}/."),
        (_, Some(status), _) => format!("an exit status other than {status}."),
        _ => "the test does not see the bug. Its exit status is 0 when it does.".into(),
    }
}

fn labels(outcome: &Outcome) -> BTreeMap<usize, Label<'_>> {
    /// Keeps any few steps in a row far apart in colour.
    const GOLDEN_ANGLE: usize = 137;
    let steps = outcome.summary.remaining.iter().enumerate();
    let labels = steps.map(|(at, step)| {
        let label = Label {
            kind: &step.kind,
            description: &step.description,
            hue: at * GOLDEN_ANGLE % 360,
        };
        (step.index, label)
    });
    labels.collect()
}

fn plots(
    Outcome {
        summary, history, ..
    }: &Outcome,
) -> Vec<Plot> {
    let runs = summary.tests.runs;
    let plots = [
        Plot::new("Transformations", history, runs, |it| it.transformations)
            .filter(|_| summary.transformations.recorded > 0),
        Plot::new("Instructions", history, runs, |it| it.instructions)
            .filter(|_| summary.instructions.variant > 0),
    ];
    plots.into_iter().flatten().collect()
}
