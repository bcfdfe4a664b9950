//! `spirv-shrink reduce`

use clap::Args;

use super::Failure;
use super::console::Console;
use crate::shrink::Interrupt;

#[derive(Args)]
pub struct ReduceArgs {}

pub fn run(_: ReduceArgs, _: &Console, _: &Interrupt) -> Result<(), Failure> {
    Err(Failure::Usage("UNWRITTEN".into()))
}
