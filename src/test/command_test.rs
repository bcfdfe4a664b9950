//! A command as the test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, io};

use bstr::ByteSlice;

use super::backtrace::{Backtrace, Debugger};
use super::scratch::{Scratch, failed_at};
use super::script::ScriptMaker;
use super::{
    AMBER, CommandLine, FACTS, Finding, Input, ORIGINAL, Observation, Request, Role, Run, Stack,
    Test, TestError, TestSettings, WorkingFolder, inconclusive,
};
use crate::recording::Recording;
use crate::sys::{Ending, Signal};

/// The variable that names a folder where all runs may keep what they learn about the original.
pub const SHARED_FOLDER: &str = "SPIRV_SHRINK_SHARED";

/// How much longer a run may take under gdb, which has to read symbols.
const DEBUGGER_TIME: Duration = Duration::from_secs(120);

pub struct CommandTest {
    settings: TestSettings,
    /// With the paths of the original and its facts filled in.
    command: CommandLine,
    /// Where those two are, if the command asks for either.
    shared: Option<PathBuf>,
    /// If the command asks for a script.
    scripts: Option<ScriptMaker>,
    scratch: Scratch,
    runs: AtomicU64,
}

impl CommandTest {
    pub fn new(settings: TestSettings, recording: &Recording) -> Result<CommandTest, TestError> {
        let scratch = Scratch::new(settings.temporaries)?;
        let folder = scratch.root().join("shared");
        let (original, facts) = (folder.join("original.spv"), folder.join("original.facts"));
        let is_needed = settings.command.mentions(ORIGINAL) || settings.command.mentions(FACTS);
        if is_needed {
            fs::create_dir(&folder)
                .and_then(|()| fs::write(&original, recording.original()))
                .and_then(|()| fs::write(&facts, settings.facts_file(recording)))
                .map_err(failed_at(&folder))?;
        }
        // Even a test that finds the script by itself should hear early that the shader has no place there.
        let wants_script = settings.command.mentions(AMBER);
        let scripts = (wants_script || settings.pipeline.is_some())
            .then(|| ScriptMaker::new(&settings, recording));
        Ok(CommandTest {
            scripts: scripts.transpose()?.filter(|_| wants_script),
            command: settings.command.about(&original, &facts),
            shared: is_needed.then_some(folder),
            settings,
            scratch,
            runs: AtomicU64::new(0),
        })
    }

    /// Where its temporary files are.
    pub fn folder(&self) -> &Path {
        self.scratch.root()
    }

    /// `wrap` is given the test's command and its folder, and returns the one to run.
    fn start(
        &self,
        request: &Request,
        wrap: &dyn Fn(Command, &Path) -> io::Result<Command>,
    ) -> Result<Option<Run>, TestError> {
        let number = self.runs.fetch_add(1, Ordering::Relaxed) + 1;
        let completed = self.scripts.as_ref().map(|it| it.complete(request.input));
        let request = &Request {
            input: completed.as_ref().unwrap_or(request.input),
            ..*request
        };
        let workspace = self.scratch.workspace(&self.settings, number, request)?;
        let place = self.settings.working_folder;
        let Input { aim, flags, .. } = request.input;
        let command = aim
            .command(self.command.with_flags(flags))
            .build(&workspace.candidate, place);
        let mut command = wrap(command, &workspace.folder).map_err(failed_at(&workspace.folder))?;
        command
            .env("TMPDIR", &workspace.temp)
            .envs(self.shared.iter().map(|folder| (SHARED_FOLDER, folder)));
        if place == WorkingFolder::Isolated {
            command.current_dir(&workspace.folder);
        }
        let watched = self.settings.matchers.patterns();
        let (limit, janitor) = (request.time_limit, self.scratch.janitor());
        let run = Run::of(command, limit, &watched, janitor, request.stop)
            .map_err(|error| self.settings.command.explain(Role::Test, error))?;
        Ok(run.map(|run| Run {
            output: workspace.anonymise(&self.without_shared_folder(run.output)),
            ..run
        }))
    }

    fn without_shared_folder(&self, output: Vec<u8>) -> Vec<u8> {
        match &self.shared {
            Some(folder) => output.replace(folder.join("").as_os_str().as_encoded_bytes(), ""),
            None => output,
        }
    }
}

impl Test for CommandTest {
    fn run(&self, request: &Request) -> Result<Option<Observation>, TestError> {
        let Some(run) = self.start(request, &|test, _| Ok(test))? else {
            return Ok(None);
        };
        let matchers = &self.settings.matchers;
        let (finding, signature) = matchers.read(&run, request.baseline);
        if let (Finding::Miss, Ending::Exited(status @ (126 | 127))) = (&finding, run.ending)
            && matchers.exit_code != Some(status)
        {
            return Err(self.settings.command.failed_inside(status, run.excerpt()));
        }
        // Success, or the bug's own signature, outweighs a complaint. A bare failure does not.
        let is_plain =
            finding == Finding::Hit && (signature.is_some() || run.ending == Ending::Exited(0));
        let noise = request.baseline.map_or(&[][..], |it| &it.noise);
        let trouble = inconclusive::by_ending(run.ending, matchers.exit_code)
            .or_else(|| inconclusive::by_output(&run, noise).filter(|_| !is_plain));
        Ok(Some(Observation {
            finding: trouble.map_or(finding, Finding::Inconclusive),
            signature,
            stack: None,
            device: None,
            run,
        }))
    }

    fn debug(&self, request: &Request, signal: Signal) -> Result<Option<Stack>, TestError> {
        let Some(debugger) = Debugger::find() else {
            return Ok(None);
        };
        let request = Request {
            // Even if the test has no limit yet, since gdb can get stuck where the test does not.
            time_limit: Some(request.time_limit.unwrap_or(DEBUGGER_TIME) + DEBUGGER_TIME),
            ..*request
        };
        let run = self.start(&request, &|test, folder| {
            debugger.command(&test, signal, folder)
        })?;
        let text = run.map(|run| run.text()).unwrap_or_default();
        log::trace!("gdb printed: {text}");
        Ok(Backtrace::read(&text).and_then(|backtrace| {
            Some(Stack {
                frames: backtrace.summary()?,
                backtrace: backtrace.to_string(),
            })
        }))
    }
}
