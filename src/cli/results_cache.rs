//! Running the original once in a shrink, and not once for each candidate.

use std::path::PathBuf;
use std::{env, fs};

use crate::support::Digest;
use crate::sys::write_atomically;
use crate::test::SHARED_FOLDER;
use crate::vulkan::{Device, Job, Obstacle, Results, Setup};

/// As [`Device::run`]. Within a shrink, the results are kept in the folder that its tests share.
pub fn run_once<'j>(device: &Device, job: &'j Job, setup: &Setup) -> Result<Results<'j>, Obstacle> {
    let Some(folder) = env::var_os(SHARED_FOLDER).filter(|folder| !folder.is_empty()) else {
        return device.run(job);
    };
    let key = Digest::of(
        &[
            job.module.to_bytes(),
            format!("{device} {setup:?}").into_bytes(),
        ]
        .concat(),
    );
    let file = PathBuf::from(folder).join(format!("{}.results", key.as_str()));
    if let Some(known) = fs::read(&file)
        .ok()
        .and_then(|bytes| Results::from_bytes(job, &bytes))
    {
        return Ok(known);
    }
    let results = device.run(job)?;
    // Without the file, the next test is only slower.
    let _ = write_atomically(&[(file, &results.to_bytes())]);
    Ok(results)
}
