//! `spirv-shrink record`

use clap::Args;

use super::Failure;
use super::console::Console;
use crate::shrink::Interrupt;

#[derive(Args)]
pub struct RecordArgs {}

pub fn run(_: RecordArgs, _: &Console, _: &Interrupt) -> Result<(), Failure> {
    Err(Failure::Usage("UNWRITTEN".into()))
}
