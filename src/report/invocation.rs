//! The test as a report runs it: on the report's own files.

use std::ffi::OsStr;

use super::amber::AmberScript;
use super::scripts::Script;
use super::shown::Shown;
use super::{AMBER_FILE, FACTS_FILE, ORIGINAL_FILE, Report};
use crate::test::{AMBER, CommandLine, PLACEHOLDER, quoted};

pub struct Invocation {
    /// It names the candidate's place.
    pub command: CommandLine,
    /// The report's file that is the candidate.
    pub file: String,
    /// The files that must lie beside that.
    pub beside: Vec<String>,
    /// The word that names the script of `--pipeline`. That holds the unreduced shader, so a
    /// receiver gets `repro.amber` in its place.
    host: Option<Box<OsStr>>,
}

impl Invocation {
    pub fn new(report: &Report, shown: &Shown, amber: Option<&AmberScript>) -> Invocation {
        let (outcome, mut command) = (report.outcome, report.test.command.clone());
        if command.is_own_program() && report.needs_no_facts(shown.module) {
            command = command.without_option("--facts");
        }
        let host = report.test.pipeline.as_ref();
        let host = host.map(|it| it.source.path.as_os_str().into());
        let has_place = command.mentions(PLACEHOLDER);
        // A test that asks only for a script needs no shader.
        if let Some(amber) = amber.filter(|_| command.mentions(AMBER) && !has_place) {
            return Invocation {
                command: command.with_value(AMBER, PLACEHOLDER),
                file: AMBER_FILE.into(),
                beside: amber.beside.iter().map(|it| it.name.clone()).collect(),
                host,
            };
        }
        let names = outcome.files.iter().map(|it| it.name.clone());
        let is_beside = |name: &String| outcome.summary.script.is_some() && name != shown.file;
        Invocation {
            command: command.with_arguments((!has_place).then_some(PLACEHOLDER)),
            file: shown.file.into(),
            beside: names.filter(is_beside).collect(),
            host,
        }
    }

    pub fn is_host(&self, word: &OsStr) -> bool {
        self.host.as_deref() == Some(word)
    }

    /// For a reader who stands in the unpacked archive.
    pub fn in_short(&self, scripts: &[Script]) -> String {
        let command = self.command.with_value(AMBER, AMBER_FILE);
        let command = command.about(ORIGINAL_FILE.as_ref(), FACTS_FILE.as_ref());
        let command = command.with_value(PLACEHOLDER, &self.file);
        let copy = |word: &OsStr| {
            let path = std::path::absolute(word).ok()?;
            Some(scripts.iter().find(|it| it.path == path)?.copy.name.clone())
        };
        let words = command.words().iter().map(|word| match self.is_host(word) {
            true => AMBER_FILE.into(),
            false => copy(word).map_or_else(|| word.clone(), Into::into),
        });
        quoted(&Vec::from_iter(words))
    }
}
