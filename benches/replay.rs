//! Times replay, and a whole shrink against a test that costs nothing.
//!
//!     cargo bench --bench replay [-- SEQ [SHADER]]

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spirv_shrink::Recording;

const EXAMPLE: &str = "examples/stand-in/seq.pb";

/// In milliseconds, over a second's worth of runs.
fn median<T>(mut work: impl FnMut() -> T) -> f64 {
    let (began, mut times) = (Instant::now(), vec![]);
    while times.len() < 3 || began.elapsed() < Duration::from_secs(1) {
        let started = Instant::now();
        black_box(work());
        times.push(started.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os()
        .skip(1)
        .filter(|it| it != "--bench")
        .map(PathBuf::from)
        .collect();
    let sequence = paths.first().map_or(Path::new(EXAMPLE), PathBuf::as_path);
    let whole = Recording::open(sequence, paths.get(1).map(PathBuf::as_path), None)?;

    println!(
        "{:>8} {:>10} {:>9} {:>10} {:>6}",
        "steps", "replay ms", "us a step", "shrink ms", "tests"
    );
    for recording in [whole.first(whole.len() / 10), whole] {
        let replay = median(|| recording.replay());
        // Anything that has grown a tenth as much as the variant is interesting.
        let (original, variant) = (recording.original().len(), recording.replay().len());
        let least = original.min(variant) + variant.saturating_sub(original).div_ceil(10);
        let mut tests = 0;
        let shrink = median(|| {
            tests = 0;
            recording.shrink(|shader| {
                tests += 1;
                shader.len() >= least
            })
        });
        let each = replay * 1e3 / recording.len() as f64;
        println!(
            "{:>8} {replay:>10.2} {each:>9.2} {shrink:>10.1} {tests:>6}",
            recording.len()
        );
    }
    Ok(())
}
