//! The bug report that a reduction leaves beside its result.
//!
//! It is written for two readers. The output folder is the sender's, and holds everything. The two
//! pages and the archive are for whoever receives the bug: they hold only what it needs, and no path
//! of the sender's. `contents.rs` gathers what there is to say, and the templates say it.

mod amber;
mod archive;
mod blame;
mod comparison;
mod contents;
mod diff;
mod glsl;
mod invocation;
mod listing;
mod pictures;
mod plot;
mod preview;
mod receipt;
mod redaction;
mod render;
mod repro;
mod scripts;
mod shell;
mod shown;
mod summary;
mod title;
mod tools;

use std::path::Path;
use std::time::Duration;

use amber::AmberScript;
use comparison::Comparison;
use contents::Contents;
use invocation::Invocation;
use pictures::Pictures;
pub use preview::Preview;
pub use receipt::Receipt;
pub use redaction::Redaction;
pub use render::render;
use repro::Repro;
use scripts::TestFiles;
use shown::Shown;

use crate::amber::Source;
use crate::engine::{
    Observer, Original, Outcome, OutputFolder, REDUCED_BUNDLE, REDUCED_SHADER, SUMMARY,
};
use crate::recording::Recording;
use crate::support::Cancellation;
use crate::sys::{self, Durability, OutputError};
use crate::test::vulkan::Evidence;
use crate::test::{FACTS, ORIGINAL, TestSettings};

pub const PAGE: &str = "report.html";
const TEXT: &str = "report.md";
const ARCHIVE: &str = "report.zip";
const AMBER_FILE: &str = "repro.amber";
const ORIGINAL_FILE: &str = "repro-original.spv";
const ORIGINAL_SCRIPT: &str = "original.amber";
const FACTS_FILE: &str = "repro-original.facts";
/// For the run that draws the pictures, where the user has set no limit.
const DRIVER_TIMEOUT: Duration = Duration::from_secs(60);
/// In bytes. Someone who has asked us to stop would wait too long for a report on more.
const LARGEST_STOPPED_RESULT: usize = 1 << 18;

/// Whether `folder` has a report. A power cut can leave any of its files empty.
/// Only the page must be there, since people move the others away to send them.
pub fn is_in(folder: &Path) -> bool {
    let is_empty = |name| folder.join(name).metadata().is_ok_and(|it| it.len() == 0);
    folder.join(PAGE).exists() && ![PAGE, TEXT, ARCHIVE, repro::NAME].into_iter().any(is_empty)
}

#[derive(Debug, thiserror::Error)]
enum ReportError {
    #[error(transparent)]
    Write(#[from] OutputError),
    #[error("cannot pack {ARCHIVE}: {0}")]
    Archive(#[from] zip::result::ZipError),
}

#[derive(Clone)]
struct File {
    name: String,
    bytes: Vec<u8>,
    is_executable: bool,
}

impl File {
    fn new(name: &str, bytes: impl Into<Vec<u8>>) -> File {
        File {
            name: name.into(),
            bytes: bytes.into(),
            is_executable: false,
        }
    }

    fn executable(name: &str, bytes: Vec<u8>) -> File {
        File {
            is_executable: true,
            ..File::new(name, bytes)
        }
    }
}

/// Where each file goes.
#[derive(Default)]
struct Files {
    folder: Vec<File>,
    archive: Vec<File>,
}

/// Who gets a file: only the sender's folder, or the archive too.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    Sender,
    Public,
}

impl Files {
    fn share(&mut self, files: impl IntoIterator<Item = File>) {
        self.add(files, Audience::Public);
    }

    fn add(&mut self, files: impl IntoIterator<Item = File>, audience: Audience) {
        for file in files {
            if audience == Audience::Public {
                self.archive.push(file.clone());
            }
            self.folder.push(file);
        }
    }

    fn write(&self, output: &OutputFolder) -> Result<(), ReportError> {
        let archive = archive::zip(&self.archive)?;
        let named = self.folder.iter().map(|file| (&*file.name, &*file.bytes));
        let files = Vec::from_iter(named.chain([(ARCHIVE, &*archive)]));
        output.write(&files, Durability::Kill)?;
        for file in self.folder.iter().filter(|file| file.is_executable) {
            sys::make_runnable(&output.path().join(&file.name));
        }
        Ok(())
    }
}

/// What a report is drawn from.
pub struct Report<'r> {
    pub outcome: &'r Outcome,
    pub test: &'r TestSettings,
    /// The original and its facts, as the test may ask for them.
    pub origin: &'r Recording,
    /// The script that was reduced, if the input was one.
    pub script: Option<&'r Source>,
    pub original: Original,
    pub cancellation: &'r Cancellation,
}

impl Report<'_> {
    /// The result is safe by now, so a failure is only a warning.
    pub fn write(&self, observer: &dyn Observer) -> Option<Receipt> {
        let output = self.outcome.output.as_ref()?;
        if self.is_stopped() && self.result().len() > LARGEST_STOPPED_RESULT {
            observer.note("the result so far is large, so there is no report; --resume goes on");
            return None;
        }
        let evidence = self.ask_driver(observer);
        let test = &TestSettings {
            command: self.test.command.with_flags(&self.outcome.input.flags),
            ..self.test.clone()
        };
        let written = Report { test, ..*self }.write_files(output, evidence);
        written
            .inspect_err(|error| {
                observer.warn(&format!("the result is saved, but not its report: {error}"))
            })
            .ok()
    }

    fn is_stopped(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// The bytes of the file that shows the bug best.
    fn result(&self) -> &[u8] {
        self.outcome.files.last().map_or(&[], |file| &file.bytes)
    }

    /// Whether the input itself was cut down, so that it holds more than the result does.
    fn is_cut(&self) -> bool {
        let shaders = self.outcome.shaders.as_ref();
        shaders.is_none_or(|it| it.minimal.is_some())
    }

    /// Whether the unreduced shader and its recording stay out.
    fn withholds(&self) -> bool {
        self.is_cut() && self.original == Original::Withheld
    }

    fn ask_driver(&self, observer: &dyn Observer) -> Option<Evidence> {
        let test = TestSettings {
            first_timeout: Some(DRIVER_TIMEOUT),
            ..self.test.clone()
        };
        Evidence::gather(&test, self.origin, &self.outcome.input, &|| {
            self.is_stopped()
        })
        .inspect_err(|error| {
            observer.warn(&format!("the report will not name the driver: {error}"))
        })
        .ok()?
    }

    fn write_files(
        &self,
        output: &OutputFolder,
        evidence: Option<Evidence>,
    ) -> Result<Receipt, ReportError> {
        let (driver, pictures) = evidence
            .map(|it| (it.driver, it.pictures))
            .unwrap_or_default();
        // A reduction that a signal stopped does not ask the driver again.
        let check = self.outcome.summary.check.as_ref();
        let driver = driver.or_else(|| check?.baseline.device.clone());
        let pictures = pictures.and_then(Pictures::compare);
        let redaction = Redaction::of_this_process();
        let test_files = TestFiles::of(self.test, &redaction);
        let comparison = Comparison::new(self);
        let shown = Shown::new(self, comparison.as_ref());
        let amber = self.amber_script(shown.module, pictures.as_ref(), output.path());
        let no_amber = amber.as_ref().and_then(|it| it.as_ref().err().cloned());
        let amber = amber.and_then(Result::ok);
        let amber_fails = amber.is_some() && self.amber_can_fail();
        let invocation = Invocation::new(self, &shown, amber.as_ref());
        let contents = Contents {
            pictures: pictures.as_ref(),
            amber: amber_fails.then_some(AMBER_FILE),
            no_amber,
            ..Contents::new(
                self,
                &shown,
                &invocation,
                comparison.as_ref(),
                &test_files,
                driver,
            )
        };
        let repro = Repro {
            outcome: self.outcome,
            test: self.test,
            files: &test_files,
            invocation: &invocation,
            has_amber: amber_fails,
        };
        let mut summary = contents.summary.clone();
        redaction.json(&mut summary);

        let mut files = Files::default();
        files.share(contents.pages(&redaction));
        files.folder.push(repro.for_sender());
        files.archive.push(repro.for_receiver(&redaction));
        files.share(amber.into_iter().flat_map(AmberScript::files));
        files.archive.extend(self.results());
        files.share(shown.listing_file.clone());
        let compared = comparison.iter().flat_map(Comparison::files);
        files.add(compared, self.audience_of_input());
        self.add_origin(&invocation, &mut files);
        files.share(pictures.iter().flat_map(|it| it.files.clone()));
        let scripts = test_files.scripts.iter().map(|it| it.copy.clone());
        files
            .archive
            .extend(scripts.chain([File::new(SUMMARY, format!("{summary:#}\n"))]));
        files.write(output)?;

        let mut receipt =
            Receipt::new(self, output.path(), &files.archive, &test_files, &redaction);
        let no_amber = contents
            .no_amber
            .map(|why| format!("There is no {AMBER_FILE}: {why}."));
        receipt.remarks.extend(no_amber);
        Ok(receipt)
    }

    /// Of what quotes the unreduced input.
    fn audience_of_input(&self) -> Audience {
        match self.withholds() {
            true => Audience::Sender,
            false => Audience::Public,
        }
    }

    /// The archive's copies of the files that the reduction wrote.
    fn results(&self) -> impl Iterator<Item = File> {
        let is_unreduced = |name: &str| {
            self.outcome.shaders.is_some() && [REDUCED_BUNDLE, REDUCED_SHADER].contains(&name)
        };
        let results = self.outcome.files.iter();
        let results = results.filter(move |it| !(self.withholds() && is_unreduced(&it.name)));
        results.map(|it| File::new(&it.name, &*it.bytes))
    }

    fn add_origin(&self, invocation: &Invocation, files: &mut Files) {
        let command = &self.test.command;
        if self.outcome.shaders.is_some() || command.mentions(ORIGINAL) {
            let audience = match command.mentions(ORIGINAL) {
                true => Audience::Public,
                false => self.audience_of_input(),
            };
            files.add([File::new(ORIGINAL_FILE, self.origin.original())], audience);
        }
        if command.mentions(FACTS) {
            let facts = File::new(FACTS_FILE, self.test.facts_file(self.origin));
            let audience = match invocation.command.mentions(FACTS) {
                true => Audience::Public,
                false => Audience::Sender,
            };
            files.add([facts], audience);
        }
        let host = self.test.pipeline.as_ref().map(|it| &it.source);
        if let Some(source) = self
            .script
            .or(host)
            .filter(|_| self.original == Original::Attached)
        {
            let mut source = source.clone();
            source.gather_files(|name| name == ORIGINAL_SCRIPT);
            let script = (ORIGINAL_SCRIPT.into(), source.script.to_bytes().into());
            let all = source.files.into_iter().chain([script]);
            let placed = all.map(|(name, bytes)| File::new(&format!("original/{name}"), &*bytes));
            files.archive.extend(placed);
        }
    }
}
