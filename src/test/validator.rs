//! spirv-val as a filter.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::scratch::Scratch;
use super::{
    Check, CommandLine, Filter, Input, Role, Rules, Run, Temporaries, TestError, WorkingFolder,
};
use crate::sys::{Ending, find_on_path};

const USUAL: &str = "spirv-val";
const FOR_VULKAN: [&str; 2] = ["--target-env", "vulkan1.3"];
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Validator {
    command: CommandLine,
    /// For Vulkan's rules. A command that the user named is run as it is.
    for_vulkan: CommandLine,
    scratch: Arc<Scratch>,
}

impl Validator {
    /// The command that the user named, or else spirv-val if it is on PATH.
    pub fn find(named: Option<&OsStr>, flags: &[&str]) -> Result<Option<Validator>, TestError> {
        let command = match named {
            Some(text) => CommandLine::parse(Role::Validator, text)?,
            None if find_on_path(Path::new(USUAL)).is_none() => return Ok(None),
            None => CommandLine::new(Role::Validator, vec![USUAL.into()])?,
        };
        let command = command.with_arguments(flags);
        Ok(Some(Validator {
            for_vulkan: match named {
                Some(_) => command.clone(),
                None => command.clone().with_arguments(FOR_VULKAN),
            },
            command,
            scratch: Arc::new(Scratch::new(Temporaries::Remove)?),
        }))
    }

    /// The same, but it holds every module to Vulkan's rules.
    pub fn only_for_vulkan(self) -> Validator {
        Validator {
            command: self.for_vulkan.clone(),
            ..self
        }
    }

    pub fn command(&self) -> &CommandLine {
        &self.command
    }

    /// `None` if `stop` came true first.
    pub fn validate(
        &self,
        shader: &[u8],
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Check>, TestError> {
        self.run(shader, Rules::Spirv, stop)
    }

    fn run(
        &self,
        shader: &[u8],
        rules: Rules,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Check>, TestError> {
        let file = self.scratch.shader_file(shader)?;
        let command = match rules {
            Rules::Spirv => &self.command,
            Rules::Vulkan => &self.for_vulkan,
        };
        let command = command.build(file.path(), WorkingFolder::Ours);
        let run = Run::of(command, Some(TIME_LIMIT), &[], self.scratch.janitor(), stop);
        let Some(run) = run.map_err(|error| self.command.explain(Role::Validator, error))? else {
            return Ok(None);
        };
        // A crash can be the shader's doing, and then counts against it. These cannot be.
        let has_no_verdict = match run.ending {
            Ending::Signalled(signal) => !signal.is_fault(),
            Ending::Exited(status) => matches!(status, 126 | 127) || run.ending.is_from_outside(),
            Ending::TimedOut => true,
        };
        if has_no_verdict {
            return Err(TestError::NoValidation {
                command: self.to_string(),
                ending: run.ending,
                output: run.excerpt(),
            });
        }
        let complaint = match run.ending {
            Ending::Exited(0) => return Ok(Some(Check::Passed)),
            Ending::Exited(_) if !run.output.is_empty() => run.text(),
            ending => format!("{ending}\n{}", run.text()).trim_end().to_owned(),
        };
        Ok(Some(Check::Rejected { complaint }))
    }
}

impl Filter for Validator {
    fn check(&self, input: &Input, stop: &dyn Fn() -> bool) -> Result<Option<Check>, TestError> {
        for (module, rules) in &input.modules {
            match self.run(module, *rules, stop)? {
                Some(Check::Passed) => {}
                other => return Ok(other),
            }
        }
        Ok(Some(Check::Passed))
    }
}

impl fmt::Display for Validator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.command.fmt(f)
    }
}
