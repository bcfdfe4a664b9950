//! Running spirv-val.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use super::command::find_on_path;
use super::{CommandLine, Ending, JudgeError, Scratch, process, signature};

const ROLE: &str = "validator";
const USUAL: &str = "spirv-val";
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Validator(CommandLine);

impl Validator {
    /// The command that the user named, or else spirv-val if it is on PATH.
    pub fn find(named: Option<&OsStr>, flags: &[&str]) -> Result<Option<Validator>, JudgeError> {
        let usual =
            || find_on_path(Path::new(USUAL)).map(|_| CommandLine::new(ROLE, vec![USUAL.into()]));
        let command = named
            .map(|text| CommandLine::parse(ROLE, text))
            .or_else(usual)
            .transpose()?;
        Ok(command.map(|command| Validator(command.with_arguments(flags))))
    }

    pub fn command(&self) -> &CommandLine {
        &self.0
    }

    /// The inner error is the validator's complaint. `None` if `stop` came true first.
    pub fn check(
        &self,
        shader: &[u8],
        scratch: &Scratch,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Result<(), String>>, JudgeError> {
        let file = scratch.shader_file(shader)?;
        let run = process::run(
            self.0.build(file.path(), false),
            Some(TIME_LIMIT),
            &[],
            scratch,
            stop,
        );
        let Some(run) = run.map_err(|error| self.0.explain(ROLE, error))? else {
            return Ok(None);
        };
        // A crash can be the shader's doing, and then counts against it. These cannot be.
        let has_no_verdict = match run.ending {
            Ending::Signalled(signal) => !signature::FAULTS.contains(&signal),
            Ending::Exited(status) => matches!(status, 126 | 127 | 137 | 143),
            Ending::TimedOut => true,
        };
        if has_no_verdict {
            return Err(JudgeError::NoValidation {
                command: self.to_string(),
                ending: run.ending,
                output: run.excerpt(),
            });
        }
        Ok(Some(match run.ending {
            Ending::Exited(0) => Ok(()),
            Ending::Exited(_) if !run.output.is_empty() => Err(run.text()),
            ending => Err(format!("{ending}\n{}", run.text()).trim_end().to_owned()),
        }))
    }
}

impl fmt::Display for Validator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
