//! Reducing every recording, shader and script in a folder, and grouping the results by cause.
//!
//! Each case has a folder of its own under `cases/`, with the output of its shrink and a record of
//! what came of it. The index is made from those records alone. So a second run sees what is left,
//! and shards need to share nothing until their folders are put together.

mod case;
mod error;
mod find;
mod group;
mod index;
mod plain;
mod shard;
mod workers;

use std::fs;
use std::path::Path;
use std::time::Duration;

use case::Case;
pub use error::TriageError;
pub use index::{INDEX_DATA, INDEX_PAGE, Index};
pub use shard::Shard;

use super::Settings;
use crate::engine::{EarlierResults, Observer};
use crate::support::Cancellation;
use crate::sys::OutputError;
use crate::test::Fingerprint;

const CASES: &str = "cases";
/// Without it, one variant that hangs would hold up all the rest.
const FIRST_TIMEOUT: Duration = Duration::from_secs(60);

/// Does what is left of the cases under `folder`, several at a time, and writes the index of
/// all that are done. Earlier results are kept unless the settings say to replace them.
pub fn triage(
    folder: &Path,
    settings: &Settings,
    shard: Option<Shard>,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) -> Result<Index, TriageError> {
    let mut settings = settings.clone();
    settings.test.first_timeout.get_or_insert(FIRST_TIMEOUT);
    let (output, test) = (&settings.output, Fingerprint::of(&settings.test));
    let replace = settings.earlier_results == EarlierResults::Replace;

    let found = find::cases(folder, &settings, observer)?;
    let cases: Vec<Case> = found
        .into_iter()
        .map(|found| Case::new(found, folder, &settings))
        .collect();
    let mine = cases
        .iter()
        .enumerate()
        .filter(|(at, _)| shard.is_none_or(|shard| shard.holds(*at)));
    let mine: Vec<&Case> = mine.map(|(_, case)| case).collect();
    let of_other_test = |case: &&Case| case.record().filter(|record| !test.matches(&record.test));
    // A failure is no result: the test may have been broken, and fixed since.
    if !replace
        && mine
            .iter()
            .filter_map(of_other_test)
            .any(|record| record.fate.trouble().is_none())
    {
        return Err(TriageError::OtherTest(output.clone()));
    }
    refuse_foreign_index(&settings)?;
    fs::create_dir_all(output.join(CASES)).map_err(OutputError::writing(output))?;
    // All at once, so that a later run can go on from an interrupted one.
    mine.iter()
        .filter(|case| replace || of_other_test(case).is_some())
        .for_each(|case| case.forget());

    let left: Vec<&Case> = mine
        .iter()
        .copied()
        .filter(|case| !case.is_settled(&settings))
        .collect();
    left.iter()
        .try_for_each(|case| case.check_depth(&settings))?;
    let strays = case::count_strays(&cases, output);
    if strays > 0 {
        observer.warn(&format!(
            "the index will leave out {strays} of the shrunk cases in {}, whose files have changed or are \
             not under {}. Their folders stay. To list them, triage a folder that holds them all",
            output.join(CASES).display(),
            folder.display()
        ));
    }
    let share = shard
        .map(|shard| format!(", {} in shard {shard}", mine.len()))
        .unwrap_or_default();
    observer.note(&format!(
        "{}: {} found{share}, {} to do",
        folder.display(),
        cases.len(),
        left.len()
    ));
    workers::run(&left, &settings, cancellation, observer);
    Ok(Index::write(&cases, &settings)?)
}

/// Fails if the index would replace a page that no triage wrote, unless the settings say to replace results.
pub fn refuse_foreign_index(
    Settings {
        output,
        earlier_results,
        ..
    }: &Settings,
) -> Result<(), TriageError> {
    let page = output.join(INDEX_PAGE);
    if *earlier_results != EarlierResults::Replace
        && page.exists()
        && !output.join(INDEX_DATA).exists()
    {
        return Err(TriageError::ForeignIndex(page));
    }
    Ok(())
}
