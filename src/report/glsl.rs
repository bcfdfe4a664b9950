//! GLSL from spirv-cross, as an aid to reading. Nothing depends on it.

use std::process::Command;
use std::time::Duration;

use similar::TextDiff;

use crate::spirv::Module;
use crate::sys::{self, Ending, Janitor, Sink};

const PROGRAM: &str = "spirv-cross";
const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Nobody reads more, and spirv-cross takes long over it.
const MOST_INSTRUCTIONS: usize = 5000;
const MOST_BYTES: usize = 1 << 20;
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Printed(Vec<u8>);

impl Sink for Printed {
    fn push(&mut self, bytes: &[u8]) {
        if self.0.len() <= MOST_BYTES {
            self.0.extend(bytes);
        }
    }
}

/// `None` if spirv-cross is missing, refuses the shader, crashes on it or is slow.
pub fn of(module: &Module, stop: &dyn Fn() -> bool) -> Option<String> {
    let is_wanted = module.instruction_count() <= MOST_INSTRUCTIONS && !stop();
    let program = is_wanted.then(|| sys::find_on_path(PROGRAM.as_ref()))??;
    // It runs in a folder of its own, which also takes any core dump.
    let folder = tempfile::tempdir().ok()?;
    let shader = std::path::absolute(folder.path().join("shader.spv")).ok()?;
    std::fs::write(&shader, module.to_bytes()).ok()?;
    let mut command = Command::new(std::path::absolute(program).ok()?);
    command
        .arg("--vulkan-semantics")
        .arg(shader)
        .current_dir(folder.path());
    let (mut printed, janitor) = (
        <[Printed; 2]>::default(),
        Janitor::start(Some(folder.path())),
    );
    let (ending, _) = sys::run(command, Some(TIME_LIMIT), &mut printed, &janitor, stop).ok()??;
    let text = String::from_utf8_lossy(&printed[0].0);
    let is_whole = ending == Ending::Exited(0) && (1..=MOST_BYTES).contains(&text.trim().len());
    is_whole.then(|| format!("{}\n", text.trim_end()))
}

/// `None` if they are the same.
pub fn diff(neighbour: &str, reduced: &str) -> Option<String> {
    let diff = TextDiff::configure()
        .timeout(DIFF_PATIENCE)
        .diff_lines(neighbour, reduced);
    let mut unified = diff.unified_diff();
    (neighbour != reduced).then(|| unified.header("neighbour.spv", "reduced.spv").to_string())
}
