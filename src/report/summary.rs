//! `summary.json` as the pages and the archive have it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::invocation::Invocation;
use super::scripts::{FOLDER, TestFiles};
use super::{AMBER_FILE, Report};
use crate::engine::{Recheck, Summary};
use crate::test::{AMBER, PLACEHOLDER};

impl Report<'_> {
    /// With a test that runs from the archive, and nothing that it quotes of what is withheld.
    pub(super) fn published_summary(&self, invocation: &Invocation, files: &TestFiles) -> Value {
        let summary = &self.outcome.summary;
        let mut published = Summary {
            check: (summary.check.as_ref()).map(|it| portable(it, invocation, files)),
            ..summary.clone()
        };
        // The archive never holds the other bugs.
        published.other_bugs.clear();
        if self.withholds() {
            published.remaining.clear();
        }
        json!(published)
    }
}

/// Scripts run in the folder that stands for the sender's working folder, as under `repro.sh`.
fn portable(check: &Recheck, invocation: &Invocation, files: &TestFiles) -> Recheck {
    let folder = (!files.scripts.is_empty()).then_some(FOLDER);
    let amber_file = format!("{}{AMBER_FILE}", folder.map_or("", |_| "../"));
    let mut copy = check.portable(|word| match files.script_at(word.as_ref()) {
        Some(script) => format!("./{}", script.place()),
        None if invocation.is_host(word.as_ref()) => amber_file.clone(),
        None if invocation.file == AMBER_FILE => word.replace(AMBER, PLACEHOLDER),
        None => word.replace(AMBER, &amber_file),
    });
    copy.test.folder = folder.map(PathBuf::from);
    copy.file = invocation.file.clone();
    copy.beside = invocation.beside.iter().map(PathBuf::from).collect();
    copy
}
