//! Running the original once in a shrink, and not once for each candidate.

use std::path::PathBuf;
use std::{env, fs};

use super::Failure;
use super::workload::Input;
use crate::pipeline::Results;
use crate::support::Digest;
use crate::sys::write_atomically;
use crate::test::SHARED_FOLDER;
use crate::vulkan::Device;

/// The results of `input`, from the final contents that `run` gives. Within a shrink, they are kept in the folder
/// that its tests share.
pub fn get_or_run<'i>(
    device: &Device,
    input: &'i Input,
    run: impl FnOnce() -> Result<Vec<Vec<u8>>, Failure>,
) -> Result<Results<'i>, Failure> {
    let workload = &input.workload;
    let Some(folder) = env::var_os(SHARED_FOLDER).filter(|folder| !folder.is_empty()) else {
        return Ok(Results::new(workload, run()?));
    };
    let key = Digest::of(format!("{device} {}", workload.digest().as_str()).as_bytes());
    let file = PathBuf::from(folder).join(format!("{}.results", key.as_str()));
    if let Some(known) = fs::read(&file)
        .ok()
        .and_then(|it| Results::from_bytes(workload, &it))
    {
        return Ok(known);
    }
    let results = Results::new(workload, run()?);
    // Without the file, the next test is only slower.
    let _ = write_atomically(&[(file, &results.to_bytes())]);
    Ok(results)
}
