//! A test as `summary.json` holds it, so that it can be run again.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{CommandLine, Matchers, Repetition, Role, TestError, TestSettings, WorkingFolder};

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredTest {
    /// The command, with its placeholders.
    pub words: Vec<String>,
    /// Whether its program is spirv-shrink itself.
    pub is_own: bool,
    /// What a hit looks like, as [`Matchers`] prints it.
    pub expected: String,
    pub repeat: u32,
    pub timeout: Option<f64>,
    pub isolate: bool,
    /// Where it ran, from the folder that holds the result. `None` stands for that folder.
    pub folder: Option<PathBuf>,
}

impl StoredTest {
    pub fn of(test: &TestSettings) -> StoredTest {
        let words = test.command.words().iter();
        StoredTest {
            words: words.map(|it| it.to_string_lossy().into()).collect(),
            is_own: test.command.is_own_program(),
            expected: test.matchers.to_string(),
            repeat: test.repetition.fixed_runs(),
            timeout: test.timeout.map(|limit| limit.as_secs_f64()),
            isolate: test.working_folder == WorkingFolder::Isolated,
            // JSON cannot hold every path.
            folder: std::env::current_dir()
                .ok()
                .filter(|it| it.to_str().is_some()),
        }
    }

    /// Relative paths in the command are taken from the working folder.
    pub fn settings(&self, matchers: Matchers) -> Result<TestSettings, TestError> {
        let command = match self.words.split_first() {
            Some((_, arguments)) if self.is_own => {
                CommandLine::own(Role::Test)?.with_arguments(arguments)
            }
            _ => CommandLine::new(Role::Test, self.words.iter().map(Into::into).collect())?,
        };
        Ok(TestSettings {
            matchers,
            repetition: Repetition::UpTo(self.repeat.max(1)),
            timeout: self
                .timeout
                .and_then(|it| Duration::try_from_secs_f64(it).ok()),
            working_folder: match self.isolate {
                true => WorkingFolder::Isolated,
                false => WorkingFolder::Ours,
            },
            ..TestSettings::new(command)
        })
    }
}
