//! Command lines that the user gives.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fmt};

use bstr::{ByteSlice, ByteVec};

use super::WorkingFolder;
use super::error::{StartFailure, TestError};
use super::script::SCRIPT_FILE;
use super::through::OUT;
use crate::sys::{find_on_path, is_executable, is_format_error};

pub const PLACEHOLDER: &str = "{}";
/// Stands for a file that holds the recording's original shader.
pub const ORIGINAL: &str = "{original}";
/// Stands for a file that holds the recording's facts.
pub const FACTS: &str = "{facts}";
/// Stands for an Amber script that runs the candidate.
pub const AMBER: &str = "{amber}";
/// Stands for the flags that are reduced along with the candidate.
pub const FLAGS: &str = "{flags}";

/// What a command is for, which errors say.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Test,
    Validator,
    Recovery,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Role::Test => "test",
            Role::Validator => "validator",
            Role::Recovery => "recovery command",
        })
    }
}

#[derive(Clone)]
pub struct CommandLine {
    /// As the user wrote them, the program first.
    words: Vec<OsString>,
    /// Absolute, and found to be executable.
    program: PathBuf,
}

impl CommandLine {
    /// `text` is a path if such a file exists, and is otherwise split as a shell would split it.
    pub fn parse(role: Role, text: &OsStr) -> Result<CommandLine, TestError> {
        let fail = |cause| TestError::CannotStart {
            role,
            command: text.display().to_string(),
            cause,
        };
        if Path::new(text).is_file() {
            // A script here called `test` must not lose to the system's, which accepts any file.
            let is_shadowed = is_executable(text.as_ref()) && find_on_path(text.as_ref()).is_some();
            let path = if is_shadowed {
                Path::new(".").join(text).into()
            } else {
                text.to_owned()
            };
            return CommandLine::new(role, vec![path]);
        }
        let words = shlex::bytes::split(text.as_encoded_bytes())
            .ok_or_else(|| fail(StartFailure::Quoting))?;
        if let Some(syntax) = shell_syntax(text.as_encoded_bytes(), &words) {
            return Err(fail(StartFailure::ShellSyntax(
                syntax.to_str_lossy().into(),
            )));
        }
        CommandLine::new(
            role,
            words.into_iter().map(Vec::into_os_string_lossy).collect(),
        )
    }

    pub fn new(role: Role, words: Vec<OsString>) -> Result<CommandLine, TestError> {
        let program = words
            .first()
            .ok_or(StartFailure::Empty)
            .and_then(|name| resolve(Path::new(name)));
        match program.and_then(|program| check_script(&words).map(|()| program)) {
            Ok(program) => Ok(CommandLine { words, program }),
            Err(cause) => Err(TestError::CannotStart {
                role,
                command: quoted(&words),
                cause,
            }),
        }
    }

    /// A command that starts this very program, whatever its file is called.
    pub fn own(role: Role) -> Result<CommandLine, TestError> {
        let name = env!("CARGO_PKG_NAME");
        let fail = |error| TestError::CannotStart {
            role,
            command: name.into(),
            cause: StartFailure::Other(error),
        };
        Ok(CommandLine {
            words: vec![name.into()],
            program: env::current_exe().map_err(fail)?,
        })
    }

    /// Whether it starts this subcommand of this program.
    pub fn is_own(&self, subcommand: &str) -> bool {
        self.words.get(1).is_some_and(|it| it == subcommand) && self.is_own_program()
    }

    pub fn is_own_program(&self) -> bool {
        static OWN: LazyLock<Option<PathBuf>> = LazyLock::new(|| env::current_exe().ok());
        OWN.as_ref() == Some(&self.program)
    }

    /// The script in a command such as `sh SCRIPT`.
    pub fn interpreted(&self) -> Option<&Path> {
        interpreted(&self.words)
    }

    /// Whether an argument holds this placeholder.
    pub fn mentions(&self, placeholder: &str) -> bool {
        self.words[1..]
            .iter()
            .any(|word| word.as_encoded_bytes().contains_str(placeholder))
    }

    /// With `flags` in place of [`FLAGS`]: as words of their own where it stands alone, and quoted for
    /// a shell where it is part of a word, as in `sh -c`.
    pub fn with_flags(&self, flags: &[String]) -> CommandLine {
        let flags = Vec::from_iter(flags.iter().map(OsString::from));
        let expand = |word: &OsString| match word == FLAGS {
            true => flags.clone(),
            false => vec![fill(word, FLAGS, quoted(&flags))],
        };
        CommandLine {
            words: self.words.iter().flat_map(expand).collect(),
            program: self.program.clone(),
        }
    }

    /// With these paths in place of [`ORIGINAL`] and [`FACTS`].
    pub fn about(&self, original: &Path, facts: &Path) -> CommandLine {
        self.with_value(ORIGINAL, original).with_value(FACTS, facts)
    }

    pub fn with_value(&self, placeholder: &str, value: impl AsRef<OsStr>) -> CommandLine {
        let words = self.words.iter();
        CommandLine {
            words: words.map(|word| fill(word, placeholder, &value)).collect(),
            program: self.program.clone(),
        }
    }

    pub fn with_arguments(
        mut self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> CommandLine {
        self.words.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Where the options of one of our own commands end, and the words of a tool may start.
    fn end_of_options(&self) -> usize {
        self.words
            .iter()
            .position(|word| word == "--")
            .unwrap_or(self.words.len())
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.words[..self.end_of_options()]
            .iter()
            .any(|word| word == name)
    }

    /// With these words after its other options.
    pub fn with_options(
        mut self,
        options: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> CommandLine {
        let end = self.end_of_options();
        self.words
            .splice(end..end, options.into_iter().map(Into::into));
        self
    }

    /// Without the option of this name, and its value.
    pub fn without_option(mut self, name: &str) -> CommandLine {
        if let Some(at) = self.words[..self.end_of_options()]
            .windows(2)
            .position(|pair| pair[0] == name)
        {
            self.words.drain(at..at + 2);
        }
        self
    }

    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The program, and each argument that names a file.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let arguments = self.words[1..].iter().map(Path::new);
        [self.program()]
            .into_iter()
            .chain(arguments)
            .filter(|path| path.is_file())
    }

    /// The command for one shader. If it is to run elsewhere, relative paths are made absolute.
    pub fn build(&self, shader: &Path, place: WorkingFolder) -> Command {
        let elsewhere = place == WorkingFolder::Isolated;
        let mut command = Command::new(&self.program);
        let (script, mut placed) = (shader.with_file_name(SCRIPT_FILE), false);
        for word in &self.words[1..] {
            let filled = fill(&fill(word, AMBER, &script), PLACEHOLDER, shader);
            placed |= filled != *word;
            let absolute = (elsewhere && Path::new(word).is_file())
                .then(|| path::absolute(word).ok())
                .flatten();
            command.arg(absolute.map_or(filled, PathBuf::into_os_string));
        }
        command.args((!placed).then_some(shader));
        command
    }

    /// The command as it stands, for one that takes no shader.
    pub fn build_bare(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.words[1..]);
        command
    }

    /// The words, and the text of any script among them.
    pub fn words_and_scripts(&self) -> Vec<u8> {
        let mut bytes: Vec<u8> = self
            .words
            .iter()
            .flat_map(|word| word.as_encoded_bytes().iter().chain(&[0]))
            .copied()
            .collect();
        for script in self
            .files()
            .filter(|&path| is_script(path) || interpreted(&self.words) == Some(path))
        {
            bytes.extend(fs::read(script).unwrap_or_default());
        }
        bytes
    }

    /// Says why the system refused to start the program.
    pub fn explain(&self, role: Role, error: io::Error) -> TestError {
        let cause = match (error.kind(), shebang(&self.program)) {
            _ if is_format_error(&error) => StartFailure::NoShebang,
            (io::ErrorKind::NotFound, Some(line)) => {
                StartFailure::NoInterpreter(line.trim().to_owned())
            }
            _ => resolve(&self.program)
                .err()
                .unwrap_or(StartFailure::Other(error)),
        };
        TestError::CannotStart {
            role,
            command: self.to_string(),
            cause,
        }
    }

    /// The error for a run that ended with a shell's status for "cannot execute".
    pub fn failed_inside(&self, status: i32, output: String) -> TestError {
        TestError::CannotStart {
            role: Role::Test,
            command: self.to_string(),
            cause: StartFailure::Inner { status, output },
        }
    }
}

/// As it could be typed into a shell.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&quoted(&self.words))
    }
}

/// The first of `words` that stands unquoted in `text` and would mean something to a shell.
fn shell_syntax<'w>(text: &[u8], words: &'w [Vec<u8>]) -> Option<&'w [u8]> {
    let is_syntax = |at: usize, word: &[u8]| {
        let is_assignment = at == 0
            && word
                .split_once_str("=")
                .is_some_and(|(name, _)| !name.contains(&b'/'));
        let is_redirection = ["<", ">", "1>", "2>", "&>"]
            .iter()
            .any(|it| word.starts_with_str(it));
        is_assignment
            || is_redirection
            || word == b"&"
            || ["|", ";", "&&"].iter().any(|it| word.contains_str(it))
    };
    // A quoted word is not written in the text as it reads.
    let is_bare = |word: &[u8]| text.split(u8::is_ascii_whitespace).any(|it| it == word);
    let mut words = words.iter().map(Vec::as_slice).enumerate();
    words
        .find(|&(at, word)| is_syntax(at, word) && is_bare(word))
        .map(|(_, word)| word)
}

/// As they could be typed into a shell.
pub fn quoted(words: &[OsString]) -> String {
    let quote = |word: &OsString| match word.to_string_lossy() {
        text if [PLACEHOLDER, ORIGINAL, FACTS, FLAGS, AMBER, OUT].contains(&&*text) => {
            text.into_owned()
        }
        text => shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

fn fill(word: &OsStr, placeholder: &str, value: impl AsRef<OsStr>) -> OsString {
    let value = value.as_ref().as_encoded_bytes();
    let filled = word.as_encoded_bytes().replace(placeholder, value);
    filled.into_os_string_lossy()
}

/// A bare name is looked for on PATH, and then in the current folder.
fn resolve(name: &Path) -> Result<PathBuf, StartFailure> {
    let program = find_on_path(name).unwrap_or_else(|| name.to_owned());
    if program.is_dir() {
        Err(StartFailure::Folder(program))
    } else if !program.exists() {
        Err(StartFailure::NotFound(program))
    } else if !is_executable(&program) {
        // `check` runs a stored test in its own folder, where the user is not.
        let program = path::absolute(program).map_err(StartFailure::Other)?;
        Err(StartFailure::NotExecutable(quoted(&[program.into()])))
    } else if shebang(&program).is_some_and(|line| line.ends_with('\r')) {
        Err(StartFailure::CarriageReturn)
    } else {
        path::absolute(program).map_err(StartFailure::Other)
    }
}

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];

fn program_name(words: &[OsString]) -> Option<&str> {
    Path::new(words.first()?).file_name()?.to_str()
}

/// The script in a command such as `sh SCRIPT`.
fn interpreted(words: &[OsString]) -> Option<&Path> {
    let name = program_name(words)?;
    let is_interpreter =
        SHELLS.contains(&name) || ["python", "python3", "perl", "ruby", "node"].contains(&name);
    let script = words.get(1).filter(|word| {
        !word.as_encoded_bytes().starts_with(b"-") && !word.as_encoded_bytes().contains(&b'{')
    });
    script.filter(|_| is_interpreter).map(Path::new)
}

/// An interpreter that cannot run its script would look like a test that says no.
fn check_script(words: &[OsString]) -> Result<(), StartFailure> {
    let Some(script) = interpreted(words) else {
        return Ok(());
    };
    let is_shell = program_name(words).is_some_and(|name| SHELLS.contains(&name));
    if !script.exists() && find_on_path(script).is_none() {
        Err(StartFailure::NotFound(script.to_owned()))
    } else if is_shell && first_line(script).is_some_and(|line| line.ends_with('\r')) {
        Err(StartFailure::CarriageReturn)
    } else {
        Ok(())
    }
}

pub fn is_script(path: &Path) -> bool {
    shebang(path).is_some() || path.extension().is_some_and(|it| it == "sh" || it == "py")
}

/// What follows `#!` on a script's first line.
fn shebang(path: &Path) -> Option<String> {
    first_line(path)?.strip_prefix("#!").map(String::from)
}

fn first_line(path: &Path) -> Option<String> {
    let mut start = vec![];
    File::open(path)
        .ok()?
        .take(256)
        .read_to_end(&mut start)
        .ok()?;
    Some(
        start
            .split(|&byte| byte == b'\n')
            .next()?
            .to_str_lossy()
            .into_owned(),
    )
}
