//! `spirv-shrink vulkan`

use clap::Args;

use super::Failure;
use super::console::Console;
use crate::shrink::Interrupt;

#[derive(Args)]
pub struct VulkanArgs {}

#[derive(Args)]
pub struct DriverArgs {}

impl DriverArgs {
    pub fn words(&self) -> Vec<String> {
        vec![]
    }
}

pub fn run(_: VulkanArgs, _: &Console, _: &Interrupt) -> Result<(), Failure> {
    Err(Failure::Usage("UNWRITTEN".into()))
}
