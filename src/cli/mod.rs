//! The command line.

mod amber;
mod args;
mod check;
mod console;
mod drop_in;
mod failure;
mod hunt;
mod interpret;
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
mod workload;
mod wrong;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use console::Console;
use failure::Failure;
use log::LevelFilter;

use crate::support::Cancellation;
use crate::sys;
use crate::vulkan::DRIVER_FAILED_STATUS;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments
        .first()
        .is_some_and(|name| Path::new(name).file_name() == Some(drop_in::NAME.as_ref()))
    {
        arguments.insert(1, drop_in::NAME.into());
    }
    // Any flag before a subcommand would make clap take that for the main command's SEQ.
    if let [_, flag, name, ..] = &arguments[..]
        && ["-v", "-vv", "--verbose"].iter().any(|it| flag == it)
        && Cli::command().find_subcommand(name).is_some()
    {
        arguments.swap(1, 2);
    }
    let cli = Cli::parse_from(arguments);
    sys::survive_file_size_limit();
    sys::keep_statuses_of_children();
    start_logging(cli.verbose);
    let (console, cancellation) = (Console::new(), Cancellation::default());
    let has_driver = matches!(cli.command, Some(Command::Vulkan(_)));
    let outcome = run(cli, &console, &cancellation);
    console.close();
    if let Err(failure) = &outcome
        && !matches!(failure, Failure::Answer(_))
    {
        console.error(failure);
    }
    let status = match (cancellation.signal(), outcome) {
        (Some(signal), _) => 128 + signal,
        (None, Ok(())) => 0,
        (None, Err(failure)) => failure.status(),
    };
    if has_driver && status == DRIVER_FAILED_STATUS {
        // Its threads may still be at work, and would crash if its destructors ran now.
        sys::exit_at_once(status);
    }
    ExitCode::from(status)
}

fn run(cli: Cli, console: &Console, cancellation: &Cancellation) -> Result<(), Failure> {
    match cli.command {
        None => shrink::run(cli.shrink, console, cancellation),
        Some(Command::Replay(args)) => replay::run(&args, console),
        Some(Command::Show(args)) => show::run(&args, console),
        Some(Command::Reduce(args)) => reduce::run(args, console, cancellation),
        Some(Command::Vulkan(args)) => vulkan::run(args, console, cancellation),
        Some(Command::Amber(args)) => amber::run(&args, console),
        Some(Command::Interpret(args)) => interpret::run(args, console, cancellation),
        Some(Command::Through(args)) => wrong::run_through(args, console, cancellation),
        Some(Command::Triage(args)) => triage::run(args, console, cancellation),
        Some(Command::Check(args)) => check::run(args, console, cancellation),
        Some(Command::Record(args)) => record::run(args, console, cancellation),
        Some(Command::Hunt(args)) => hunt::run(args, console, cancellation),
        Some(Command::SpirvFuzz(args)) => drop_in::run(args, console, cancellation),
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

fn start_logging(verbosity: u8) {
    let mut logger = env_logger::Builder::new();
    logger.filter_level(LevelFilter::Warn).parse_default_env();
    match verbosity {
        0 => &mut logger,
        1 => logger.filter_module(env!("CARGO_CRATE_NAME"), LevelFilter::Debug),
        _ => logger.filter_module(env!("CARGO_CRATE_NAME"), LevelFilter::Trace),
    }
    .init();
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
