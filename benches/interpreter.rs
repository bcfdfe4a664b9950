//! Times `spirv-shrink interpret` beside `spirv-shrink vulkan`, on each shader of a folder at 64x64.
//! It needs GNU time and a driver, and fails if the interpreter misses its targets.
//!
//!     cargo bench --bench interpreter [-- FOLDER]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const FOLDER: &str = "../shared/wrong-results";
const RUNS: usize = 5;
/// The most that the interpreter may take of the driver's time, and of memory.
const MOST_RATIO: f64 = 0.5;
const MOST_MIB: f64 = 100.0;

/// The least time of several runs in milliseconds, and the most memory in MiB.
fn measure(subcommand: &str, shader: &Path) -> Result<(f64, f64), Box<dyn Error>> {
    let mut command = Command::new("time");
    command.args(["-f", "%M", env!("CARGO_BIN_EXE_spirv-shrink"), subcommand]);
    command
        .arg(shader)
        .args(["--size", "64x64"])
        .stdout(Stdio::null());
    let facts = shader.with_file_name("uniforms.facts");
    if facts.exists() {
        command.arg("--facts").arg(facts);
    }
    let (mut time, mut memory) = (f64::INFINITY, 0f64);
    for _ in 0..RUNS {
        let started = Instant::now();
        let output = command
            .output()
            .map_err(|error| format!("cannot run GNU time: {error}"))?;
        time = time.min(started.elapsed().as_secs_f64() * 1e3);
        let messages = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(format!("{subcommand} fails on {}: {messages}", shader.display()).into());
        }
        memory = memory.max(messages.lines().last().unwrap_or_default().parse::<f64>()? / 1024.0);
    }
    Ok((time, memory))
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().skip(1).find(|it| it != "--bench");
    let folder = folder.map_or(FOLDER.into(), PathBuf::from);
    let entries = folder
        .read_dir()
        .map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut shaders: Vec<PathBuf> = entries.flatten().map(|it| it.path()).collect();
    shaders.retain(|it| it.extension().is_some_and(|it| it == "spv"));
    shaders.sort();
    if shaders.is_empty() {
        return Err(format!("{} holds no .spv file", folder.display()).into());
    }

    println!(
        "{:<16} {:>12} {:>9} {:>6} {:>13}",
        "shader", "interpret ms", "vulkan ms", "ratio", "interpret MiB"
    );
    let (mut logarithms, mut most_memory) = (0.0, 0f64);
    for shader in &shaders {
        let ((own, memory), (driver, _)) =
            (measure("interpret", shader)?, measure("vulkan", shader)?);
        let name = shader.file_stem().unwrap_or_default().to_string_lossy();
        println!(
            "{name:<16} {own:>12.1} {driver:>9.1} {:>6.2} {memory:>13.1}",
            own / driver
        );
        logarithms += (own / driver).ln();
        most_memory = most_memory.max(memory);
    }
    let ratio = (logarithms / shaders.len() as f64).exp();
    println!("geometric mean of the ratios {ratio:.2}, most memory {most_memory:.1} MiB");
    if ratio > MOST_RATIO || most_memory > MOST_MIB {
        return Err(format!("the targets are a ratio of {MOST_RATIO} and {MOST_MIB} MiB").into());
    }
    Ok(())
}
