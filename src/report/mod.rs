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

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use comparison::Comparison;
use contents::Contents;
use listing::Listing;
use minijinja::value::{Serde, Value};
use pictures::Pictures;
pub use render::render;

use crate::engine::{
    Interrupt, MINIMAL_SHADER, Observer, Outcome, REDUCED_BUNDLE, REDUCED_SHADER, SUMMARY,
    Settings, ShrinkError,
};
use crate::test::Test;
use crate::test::vulkan::Evidence;

pub const PAGE: &str = "report.html";
const TEXT: &str = "report.md";
const ARCHIVE: &str = "report.zip";
/// For the run that draws the pictures, where the user has set no limit.
const DRIVER_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum ReportError {
    #[error(transparent)]
    Write(#[from] ShrinkError),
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
    settings: &Settings,
    interrupt: &Interrupt,
    observer: &dyn Observer,
) {
    let evidence = ask_driver(outcome, &settings.test, interrupt, observer);
    match write_files(outcome, settings, evidence) {
        Ok(()) => observer.note(&format!(
            "report: {}, with {TEXT} to paste and {ARCHIVE} to attach",
            settings.output.join(PAGE).display()
        )),
        Err(error) => observer.warn(&format!("the result is saved, but not its report: {error}")),
    }
}

fn ask_driver(
    outcome: &Outcome,
    test: &Test,
    interrupt: &Interrupt,
    observer: &dyn Observer,
) -> Option<Evidence> {
    let test = Test {
        first_timeout: Some(DRIVER_TIMEOUT),
        ..test.clone()
    };
    let shader = outcome
        .minimal
        .as_ref()
        .map_or(outcome.reduced.module(), |it| &it.module)
        .to_bytes();
    let evidence = Evidence::gather(&test, &outcome.reduced.to_recording(), &shader, &|| {
        interrupt.signal().is_some()
    });
    evidence
        .inspect_err(|error| {
            observer.warn(&format!("the report will not name the driver: {error}"))
        })
        .ok()?
}

fn write_files(
    outcome: &Outcome,
    settings: &Settings,
    evidence: Option<Evidence>,
) -> Result<(), ReportError> {
    let (driver, pictures) = evidence
        .map(|it| (it.driver, it.pictures))
        .unwrap_or_default();
    let pictures = pictures.and_then(Pictures::compare);
    let comparison = Comparison::new(outcome);
    let minimal = outcome
        .minimal
        .as_ref()
        .map(|minimal| Listing::new("minimal", &minimal.module));
    let shader = if minimal.is_some() {
        MINIMAL_SHADER
    } else {
        REDUCED_SHADER
    };
    let scripts = scripts::named_by(&settings.test.command);
    let contents = Contents {
        driver,
        pictures: pictures.as_ref(),
        ..Contents::new(
            outcome,
            &settings.test,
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
        &settings.test,
        &scripts,
        &outcome.reduced.to_recording(),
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

    // The directory may hold others, from an earlier run.
    let mut produced = vec![SUMMARY];
    if outcome.summary.transformations.recorded > 0 {
        produced.extend([REDUCED_SHADER, REDUCED_BUNDLE]);
    }
    produced.extend(settings.deep.map(|_| MINIMAL_SHADER));
    let saved = |name: &&str| Some(File::new(name, fs::read(settings.output.join(name)).ok()?));
    let results: Vec<File> = produced.iter().filter_map(saved).collect();
    let archive = archive::zip(
        files
            .iter()
            .copied()
            .chain(&results)
            .chain(scripts.iter().map(|it| &it.copy)),
    )?;
    let named = files.iter().map(|file| (&*file.name, &*file.bytes));
    outcome
        .output
        .write(&Vec::from_iter(named.chain([(ARCHIVE, &*archive)])))?;
    for path in files
        .iter()
        .filter(|file| file.is_executable)
        .map(|file| settings.output.join(&file.name))
    {
        // Whoever may read it may run it. Some file systems have no such bit, and `sh` needs none.
        let runnable = |mode| Permissions::from_mode(mode | (mode & 0o444) >> 2);
        let _ = path
            .metadata()
            .and_then(|it| fs::set_permissions(&path, runnable(it.permissions().mode())));
    }
    Ok(())
}
