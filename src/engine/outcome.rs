//! What a reduction leaves to its caller and to the report.

use super::output::OutputFolder;
use super::{Observed, Progress, ResultFile, Summary};
use crate::replay::Variant;
use crate::spirv::Module;
use crate::test::Input;

pub struct Outcome {
    pub summary: Summary,
    /// The results in the output folder, but for the summary.
    pub files: Vec<ResultFile>,
    /// The best candidate, as the test gets it.
    pub input: Input,
    /// The end of the test's run on it.
    pub failure: Option<Observed>,
    /// `None` for a case that is no single module.
    pub shaders: Option<Shaders>,
    /// The state after each improvement, from the input on.
    pub history: Vec<Progress>,
    /// Still locked, for the report.
    pub output: Option<OutputFolder>,
}

pub struct Shaders {
    /// For a module with no recording, this is the original.
    pub reduced: Variant,
    /// Only once the shader itself has been cut.
    pub minimal: Option<Module>,
    /// The variants that passed the test, of the original and those with one transformation fewer.
    pub neighbours: Vec<Variant>,
}

impl Outcome {
    /// The name of the file that shows the bug best.
    pub fn main_file(&self) -> &str {
        self.files.last().map_or("", |file| &file.name)
    }
}
