//! `triage.json` and `index.html`.

use std::fs::File;
use std::path::Path;

use minijinja::value::Serde;
use serde::Serialize;
use serde_json::json;

use super::CASES;
use super::case::{Case, Fate};
use super::find::Kind;
use super::group::{Group, Reproducer, group};
use crate::campaign::Settings;
use crate::engine::{MINIMAL_SCRIPT, MINIMAL_SHADER, REDUCED_SHADER, Status, Summary};
use crate::report::{self, Preview, Redaction};
use crate::sys::{OutputError, write_atomically};
use crate::test::Fingerprint;

pub const INDEX_DATA: &str = "triage.json";
pub const INDEX_PAGE: &str = "index.html";

/// The contents of `triage.json`.
#[derive(Default, Serialize)]
pub struct Index {
    format_version: u32,
    test: String,
    /// What an interesting run does.
    expected: String,
    pub found: usize,
    /// How many of those are recordings.
    #[serde(skip)]
    pub recordings: usize,
    pub groups: Vec<Group>,
    /// Failures that shrinks met on their way, and that no group has.
    pub other_bugs: Vec<OtherBug>,
    pub not_interesting: Vec<Aside>,
    pub failed: Vec<Aside>,
    /// Cases of another shard, and those that were stopped or not begun.
    pub unfinished: Vec<String>,
}

#[derive(Serialize)]
pub struct OtherBug {
    signature: String,
    /// Within the output directory.
    bundle: String,
}

/// A case that is in no group.
#[derive(Serialize)]
pub struct Aside {
    name: String,
    reason: String,
}

impl Index {
    pub(super) fn write(cases: &[Case], settings: &Settings) -> Result<Index, OutputError> {
        // Of shards that end together, the last to write must have been the last to read. Where
        // there are no locks, the run that merges them puts it right.
        let _lock = File::open(settings.output.join(CASES)).inspect(|folder| drop(folder.lock()));
        let index = Index::gather(cases, settings);
        let json = serde_json::to_string_pretty(&index).expect("an index is plain data") + "\n";
        let page = index.page(&settings.output);
        let files = [(INDEX_DATA, json.as_bytes()), (INDEX_PAGE, page.as_bytes())];
        write_atomically(&files.map(|(name, bytes)| (settings.output.join(name), bytes)))?;
        Ok(index)
    }

    fn page(&self, output: &Path) -> String {
        let smallest = self.groups.iter().map(|group| &group.cases[0]);
        let previews = smallest.map(|it| Preview::of(&output.join(&it.folder), it.shader));
        let mut data = json!(self);
        data["previews"] = json!(Vec::from_iter(previews));
        Redaction::of_this_process().json(&mut data);
        report::render(INDEX_PAGE, include_str!("index.html"), Serde(&data))
    }

    fn gather(cases: &[Case], Settings { test, .. }: &Settings) -> Index {
        let mut index = Index {
            format_version: 1,
            test: test.command.to_string(),
            expected: test.matchers.to_string(),
            found: cases.len(),
            recordings: cases.iter().filter(|it| it.kind == Kind::Recording).count(),
            ..Index::default()
        };
        let (fingerprint, mut reproducers, mut others) = (Fingerprint::of(test), vec![], vec![]);
        for case in cases {
            let name = case.name.clone();
            match case
                .record()
                .filter(|record| fingerprint.matches(&record.test))
                .map(|record| record.fate)
            {
                None => index.unfinished.push(name),
                Some(Fate::Shrunk(summary)) => {
                    index
                        .unfinished
                        .extend((summary.status != Status::Minimal).then_some(name));
                    reproducers.push(reproducer(case, &summary));
                    others.extend(summary.other_bugs.into_iter().map(|it| OtherBug {
                        signature: it.signature,
                        bundle: format!("{}/{}", case.place, it.bundle),
                    }));
                }
                Some(Fate::NotInteresting { ending }) => index.not_interesting.push(Aside {
                    name,
                    reason: ending,
                }),
                Some(fate) => index
                    .failed
                    .extend(fate.trouble().map(|reason| Aside { name, reason })),
            }
        }
        index.groups = group(reproducers);
        others.retain(|other| {
            index
                .groups
                .iter()
                .all(|it| it.signature.as_ref() != Some(&other.signature))
        });
        others.sort_by(|a, b| a.signature.cmp(&b.signature));
        others.dedup_by(|a, b| a.signature == b.signature);
        Index {
            other_bugs: others,
            ..index
        }
    }
}

fn reproducer(case: &Case, summary: &Summary) -> Reproducer {
    Reproducer {
        name: case.name.clone(),
        folder: case.place.clone(),
        shader: if summary.script.is_some() {
            MINIMAL_SCRIPT
        } else if summary.minimal.is_some() {
            MINIMAL_SHADER
        } else {
            REDUCED_SHADER
        },
        instructions: summary
            .minimal
            .map_or(summary.instructions.reduced, |it| it.instructions),
        transformations: summary.transformations.remaining,
        recorded: summary.transformations.recorded,
        status: summary.status,
        confirmed: summary.confirmed,
        signature: summary.signature.clone(),
        diagnosis: summary.diagnosis.clone(),
        kinds: summary
            .remaining
            .iter()
            .map(|step| step.kind.clone())
            .collect(),
    }
}
