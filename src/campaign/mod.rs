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
    /// What may happen to the interface, if each shader itself is to be cut.
    pub deep: Option<Interface>,
    /// How to read a shader that has no recording.
    pub reading: Reading,
    /// For each reduction, but for its output folder. The jobs are for all of them together.
    pub engine: engine::Settings,
}

impl Settings {
    /// For shaders and scripts, which are always cut.
    fn interface(&self) -> Interface {
        self.deep.unwrap_or(Interface::Reduce)
    }
}
