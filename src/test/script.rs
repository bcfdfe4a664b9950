//! The Amber script that a test gets for a shader, where it asks with `{amber}`.

use std::path::Path;

use super::input::FileBeside;
use super::{AMBER, Input, ORIGINAL, PLACEHOLDER, TestError, TestSettings};
use crate::amber::Host;
use crate::amber::export::{Expected, Export};
use crate::pipeline::{Purpose, Setup, generate};
use crate::recording::Recording;
use crate::spirv::Module;

/// The name of that file, which lies beside the candidate.
pub const SCRIPT_FILE: &str = "candidate.amber";

pub enum ScriptMaker {
    /// The script of `--pipeline`.
    Hosted(Host),
    /// The pipeline that `--vulkan` would use.
    Generated(Setup),
}

impl ScriptMaker {
    /// Requires that there is a script for the original.
    pub fn new(settings: &TestSettings, recording: &Recording) -> Result<ScriptMaker, TestError> {
        let maker = match settings.pipeline.as_deref().cloned() {
            Some(mut host) => {
                host.source
                    .gather_files(|name| name == "tmp" || name.starts_with("candidate"));
                ScriptMaker::Hosted(host)
            }
            None => ScriptMaker::Generated(Setup {
                purpose: Purpose::Crash,
                ..settings.setup_for(recording)
            }),
        };
        maker
            .files(recording.original())
            .map_err(TestError::NoScript)?;
        Ok(maker)
    }

    /// `input` with the script and its files beside it. A shader that fits no script gets one that
    /// only says why, so that the test finds nothing in it.
    pub fn complete(&self, input: &Input) -> Input {
        let excuse = |reason: String| {
            let comments = String::from_iter(reason.lines().map(|line| format!("# {line}\n")));
            vec![(
                SCRIPT_FILE.into(),
                format!("#!amber\n{comments}").into_bytes().into(),
            )]
        };
        Input {
            beside: self.files(&input.bytes).unwrap_or_else(excuse),
            ..input.clone()
        }
    }

    fn files(&self, shader: &[u8]) -> Result<Vec<FileBeside>, String> {
        let module = Module::from_bytes(shader).map_err(|error| error.to_string())?;
        let (script, beside) = match self {
            ScriptMaker::Hosted(host) => {
                let source = host
                    .source_with(&module)
                    .map_err(|error| error.to_string())?;
                (source.script.to_bytes(), source.files)
            }
            ScriptMaker::Generated(setup) => {
                let generated = generate(module, setup).map_err(|error| error.to_string())?;
                let script = Export::new(generated).script("A candidate.", Expected::Nothing);
                (
                    script.map_err(|error| error.to_string())?.into_bytes(),
                    Default::default(),
                )
            }
        };
        let beside = beside.into_iter().map(|(name, bytes)| (name.into(), bytes));
        Ok(beside
            .chain([(SCRIPT_FILE.into(), script.into())])
            .collect())
    }
}

impl TestSettings {
    /// For reducing the script at `path`, whose candidates are whole scripts already.
    pub fn for_script(&self, path: &Path) -> TestSettings {
        let original = std::path::absolute(path).unwrap_or(path.into());
        let command = self.command.with_value(AMBER, PLACEHOLDER);
        TestSettings {
            command: command.with_value(ORIGINAL, original),
            ..self.clone()
        }
    }
}
