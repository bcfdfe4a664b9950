//! `spirv-shrink hunt`

use clap::Args;

use super::Failure;
use super::console::Console;
use crate::shrink::Interrupt;

#[derive(Args)]
pub struct HuntArgs {}

pub fn run(_: HuntArgs, _: &Console, _: &Interrupt) -> Result<(), Failure> {
    Err(Failure::Usage("UNWRITTEN".into()))
}
