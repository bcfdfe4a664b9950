//! The bug report that a shrink leaves beside its result.
//!
//! `contents.rs` gathers what there is to say, and the two templates say it.

mod archive;
mod blame;
mod comparison;
mod contents;
mod diff;
mod listing;
mod pictures;
mod plot;
mod render;
mod repro;
mod scripts;
mod tools;

use std::fs;
use std::time::Duration;

use comparison::Comparison;
use contents::Contents;
use listing::Listing;
use minijinja::value::{Serde, Value};
use pictures::Pictures;
pub use render::render;

use crate::engine::{Observer, Outcome, OutputFolder, SUMMARY, Shaders};
use crate::support::Cancellation;
use crate::sys::{self, OutputError};
use crate::test::TestSettings;
use crate::test::vulkan::Evidence;

pub const PAGE: &str = "report.html";
const TEXT: &str = "report.md";
const ARCHIVE: &str = "report.zip";
/// For the run that draws the pictures, where the user has set no limit.
const DRIVER_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum ReportError {
    #[error(transparent)]
    Write(#[from] OutputError),
    #[error("cannot pack {ARCHIVE}: {0}")]
    Archive(#[from] zip::result::ZipError),
}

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
}

/// Writes the report and says where it is. The result is safe by now, so a failure is only a warning.
pub fn write(
    outcome: &Outcome,
    test: &TestSettings,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) {
    let (Some(output), Some(shaders)) = (&outcome.output, &outcome.shaders) else {
        return;
    };
    let evidence = ask_driver(outcome, shaders, test, cancellation, observer);
    let test = TestSettings {
        command: test.command.with_flags(&outcome.input.flags),
        ..test.clone()
    };
    match write_files(outcome, shaders, output, &test, evidence) {
        Ok(()) => observer.note(&format!(
            "report: {}, with {TEXT} to paste and {ARCHIVE} to attach",
            output.path().join(PAGE).display()
        )),
        Err(error) => observer.warn(&format!("the result is saved, but not its report: {error}")),
    }
}

fn ask_driver(
    outcome: &Outcome,
    shaders: &Shaders,
    test: &TestSettings,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) -> Option<Evidence> {
    let test = TestSettings {
        first_timeout: Some(DRIVER_TIMEOUT),
        ..test.clone()
    };
    let (recording, stop) = (shaders.reduced.to_recording(), || {
        cancellation.is_cancelled()
    });
    Evidence::gather(&test, &recording, &outcome.input, &stop)
        .inspect_err(|error| {
            observer.warn(&format!("the report will not name the driver: {error}"))
        })
        .ok()?
}

fn write_files(
    outcome: &Outcome,
    shaders: &Shaders,
    output: &OutputFolder,
    test: &TestSettings,
    evidence: Option<Evidence>,
) -> Result<(), ReportError> {
    let (driver, pictures) = evidence
        .map(|it| (it.driver, it.pictures))
        .unwrap_or_default();
    let pictures = pictures.and_then(Pictures::compare);
    let comparison = Comparison::new(&outcome.summary, shaders);
    let minimal = shaders.minimal.as_ref();
    let minimal = minimal.map(|module| Listing::new("minimal", module));
    let shader = outcome.main_file();
    let scripts = scripts::named_by(&test.command);
    let contents = Contents {
        driver,
        pictures: pictures.as_ref(),
        ..Contents::new(
            outcome,
            shaders,
            test,
            shader,
            &comparison,
            minimal.as_ref(),
            &scripts,
        )
    };

    let data = Value::from(Serde(&contents));
    let mut files = vec![
        File::new(
            TEXT,
            render(TEXT, include_str!("templates/report.md"), data.clone()),
        ),
        File::new(
            PAGE,
            render(PAGE, include_str!("templates/report.html"), data),
        ),
    ];
    files.extend(repro::files(
        test,
        &scripts,
        &shaders.reduced.to_recording(),
        shader,
    ));
    files.extend(
        comparison
            .listings()
            .chain(&minimal)
            .map(|it| File::new(&it.file_name(), it.assembly.text())),
    );
    files.extend(
        comparison
            .neighbour
            .as_ref()
            .map(|it| File::new("neighbour.spv", it.variant.module().to_bytes())),
    );
    let files: Vec<&File> = files
        .iter()
        .chain(pictures.iter().flat_map(|it| &it.files))
        .collect();

    let summary = fs::read(output.path().join(SUMMARY)).ok();
    let results = outcome
        .files
        .iter()
        .map(|it| File::new(&it.name, &*it.bytes));
    let results = Vec::from_iter(results.chain(summary.map(|it| File::new(SUMMARY, it))));
    let archive = archive::zip(
        files
            .iter()
            .copied()
            .chain(&results)
            .chain(scripts.iter().map(|it| &it.copy)),
    )?;
    let named = files.iter().map(|file| (&*file.name, &*file.bytes));
    output.write(&Vec::from_iter(named.chain([(ARCHIVE, &*archive)])))?;
    for file in files.iter().filter(|file| file.is_executable) {
        sys::make_runnable(&output.path().join(&file.name));
    }
    Ok(())
}
