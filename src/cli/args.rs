//! Commands and flags. The comments here are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::{
    amber, check, drop_in, hunt, interpret, record, reduce, replay, show, shrink, triage, vulkan,
    wrong,
};
use crate::recording::Inputs;

/// Headings that several commands share.
pub const RESULTS: &str = "Results";
pub const EFFORT: &str = "How far and how fast";

const AFTER_HELP: &str = "\
Exit status: 0 done, 1 bad input or failure, 2 usage, 3 the input is not interesting, \
130 or 143 stopped by SIGINT or SIGTERM.

Examples:
  spirv-shrink seq.pb --test ./is_interesting.sh
  spirv-shrink variant.transformations --test 'spirv-opt -O {} -o /dev/null' --crash --deep
  spirv-shrink seq.pb --vulkan image --deep
  spirv-shrink seq.pb --test ./on_phone.sh --flaky --recover 'adb reboot'
  spirv-shrink reduce shader.spv --test 'spirv-cross -V {}' --crash
  spirv-shrink reduce case.amber --vulkan crash
  spirv-shrink triage crashes --vulkan compile -j 8";

/// Reduces a spirv-fuzz recording, a shader or an Amber script to a minimal one that still triggers a bug
#[derive(Parser)]
#[command(name = "spirv-shrink", version, after_help = AFTER_HELP, max_term_width = 110)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shrink: shrink::ShrinkArgs,
    /// Log each candidate and what the test said of it; twice for the test's output too. RUST_LOG gives finer control
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Options")]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Apply a recording to its shader and write the variant
    Replay(replay::ReplayArgs),
    /// List a recording's transformations in words
    Show(show::ShowArgs),
    /// Cut down a shader that has no recording, or an Amber script
    Reduce(reduce::ReduceArgs),
    /// Run a shader or an Amber script on a Vulkan driver
    Vulkan(vulkan::VulkanArgs),
    /// Write an Amber script that runs a shader, and expects its results
    Amber(amber::AmberArgs),
    /// Run a shader with no driver, and say whether it is well defined
    Interpret(interpret::InterpretArgs),
    /// Check with the interpreter that a tool keeps what a shader computes
    Through(wrong::ThroughArgs),
    /// Reduce every recording, shader and script in a folder, and group the results by cause
    Triage(triage::TriageArgs),
    /// Test a stored result again, with an exit status for `git bisect run`
    Check(check::CheckArgs),
    /// Make a recording by transforming a shader at random
    Record(record::RecordArgs),
    /// Record variants of shaders, test them, and triage those that are interesting
    Hunt(hunt::HuntArgs),
    /// Take spirv-fuzz's own command line, as this program does under a link named spirv-fuzz
    SpirvFuzz(drop_in::DropInArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(Args)]
pub struct RecordingArgs {
    /// A spirv-fuzz sequence, binary or JSON, or a bundle
    // An `Option` only because a subcommand leaves the main command without one.
    #[arg(value_name = "SEQ", required = true)]
    sequence: Option<PathBuf>,
    /// The original shader [default: from the bundle, else X.spv_orig or original.spv beside SEQ]
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// Facts about it [default: from the bundle, else the shader's path with the extension .facts]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
}

impl RecordingArgs {
    pub fn inputs(&self) -> Inputs<'_> {
        let sequence = self.sequence.as_deref().unwrap_or("".as_ref());
        Inputs {
            sequence,
            shader: self.shader.as_deref(),
            facts: self.facts.as_deref(),
        }
    }
}
