//! The command line.

mod args;
mod console;
mod drop_in;
mod failure;
mod hunt;
mod outputs;
mod record;
mod reduce;
mod replay;
mod results_cache;
mod show;
mod shrink;
mod test_args;
mod triage;
mod vulkan;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use console::Console;
use failure::Failure;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use crate::engine::Interrupt;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments
        .first()
        .is_some_and(|name| Path::new(name).file_name() == Some(drop_in::NAME.as_ref()))
    {
        arguments.insert(1, drop_in::NAME.into());
    }
    let cli = Cli::parse_from(arguments);
    // Unhandled, this signal turns a file size limit into sudden death instead of an error.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    let (console, interrupt) = (Console::new(), Interrupt::default());
    let outcome = run(cli, &console, &interrupt);
    if let Err(failure) = &outcome {
        console.error(failure);
    }
    ExitCode::from(match (interrupt.signal(), outcome) {
        (Some(signal), _) => 128 + signal,
        (None, Ok(())) => 0,
        (None, Err(failure)) => failure.status(),
    })
}

fn run(cli: Cli, console: &Console, interrupt: &Interrupt) -> Result<(), Failure> {
    match cli.command {
        None => shrink::run(cli.shrink, console, interrupt),
        Some(Command::Replay(args)) => replay::run(&args, console),
        Some(Command::Show(args)) => show::run(&args, console),
        Some(Command::Reduce(args)) => reduce::run(args, console, interrupt),
        Some(Command::Vulkan(args)) => vulkan::run(args, console, interrupt),
        Some(Command::Triage(args)) => triage::run(args, console, interrupt),
        Some(Command::Record(args)) => record::run(args, console, interrupt),
        Some(Command::Hunt(args)) => hunt::run(args, console, interrupt),
        Some(Command::SpirvFuzz(args)) => drop_in::run(args, console, interrupt),
        Some(Command::Completions { shell }) => {
            let mut script = vec![];
            clap_complete::generate(
                shell,
                &mut Cli::command(),
                env!("CARGO_PKG_NAME"),
                &mut script,
            );
            print(&script)
        }
        Some(Command::Man) => print(&manual().map_err(Failure::Stdout)?),
    }
}

/// From here on, SIGINT and SIGTERM ask for an orderly stop.
fn catch_signals(interrupt: &Interrupt) {
    for signal in [SIGINT, SIGTERM] {
        // This fails only for signals that cannot be caught.
        let _ = signal_hook::flag::register_usize(signal, interrupt.0.clone(), signal as usize);
    }
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no failure.
fn print(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Stdout(error)),
        _ => Ok(()),
    }
}

/// One page, with a section for each subcommand.
fn manual() -> io::Result<Vec<u8>> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut page = vec![];
    let main = clap_mangen::Man::new(command.clone());
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_description_section(&mut page)?;
    let mut extra = vec![];
    main.render_extra_section(&mut extra)?;
    page.extend(
        String::from_utf8_lossy(&extra)
            .replace(".SH EXTRA", ".SH \"EXAMPLES AND EXIT STATUS\"")
            .bytes(),
    );
    main.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let (man, mut sections) = (clap_mangen::Man::new(subcommand.clone()), vec![]);
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        let nested = String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
        write!(page, ".SH \"COMMAND: {}\"\n{nested}", subcommand.get_name())?;
    }
    Ok(page)
}
