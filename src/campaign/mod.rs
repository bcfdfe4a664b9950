//! Many reductions in one go: a folder of crashes, a hunt for new ones, or testing results again.

pub mod check;
pub mod hunt;
pub mod triage;

use std::path::PathBuf;

use crate::engine::{self, EarlierResults};
use crate::reduce::Interface;
use crate::spirv::Reading;
use crate::test::TestSettings;

#[derive(Clone)]
pub struct Settings {
    pub test: TestSettings,
    pub output: PathBuf,
    pub earlier_results: EarlierResults,
    /// Whether a recording's shader is to be cut too, as other shaders and scripts always are.
    pub deep: bool,
    pub interface: Interface,
    /// How to read a shader that has no recording.
    pub reading: Reading,
    /// For each reduction, but for its output folder. The jobs are for all of them together.
    pub engine: engine::Settings,
}
