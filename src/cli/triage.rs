//! `spirv-shrink triage`

use clap::Args;

use super::Failure;
use super::console::Console;
use crate::shrink::Interrupt;

#[derive(Args)]
pub struct TriageArgs {}

pub fn run(_: TriageArgs, _: &Console, _: &Interrupt) -> Result<(), Failure> {
    Err(Failure::Usage("UNWRITTEN".into()))
}
