//! The sorts of cuts, in the order in which they are tried.

mod commands;
mod data;
mod declarations;
mod settings;
mod strip;
mod text;

pub use strip::stripped;

use super::Candidate;
use super::cut::Cut;

pub struct Pass {
    pub name: &'static str,
    pub cuts: fn(&Candidate) -> Vec<Cut>,
}

const fn pass(name: &'static str, cuts: fn(&Candidate) -> Vec<Cut>) -> Pass {
    Pass { name, cuts }
}

const UNUSED: Pass = pass("unused declarations", declarations::unused);
const BLOCK_LINES: Pass = pass("lines in blocks", commands::block_lines);

/// What can go before the shaders are reduced, and makes each run quicker.
pub const COMMANDS: &[Pass] = &[
    pass("comments", commands::comments),
    pass("expectations", commands::expectations),
    pass("commands", commands::others),
    pass("repeats", commands::repeats),
    UNUSED,
    pass("derived pipelines", declarations::derived_pipelines),
    UNUSED,
    BLOCK_LINES,
    pass("shader files", text::shader_files),
    UNUSED,
];

/// For shaders that are not reduced as modules.
pub const TEXT: &[Pass] = &[
    pass("balanced lines", text::balanced_lines),
    pass("brackets", text::brackets),
];

/// What the shaders no longer need.
pub const STATE: &[Pass] = &[
    BLOCK_LINES,
    UNUSED,
    pass("requirements", commands::requirements),
    pass("options", settings::options),
    pass("contents", data::contents),
    pass("data files", data::files),
    pass("counts and sizes", settings::numbers),
    pass("last elements", data::last_elements),
    pass("first elements", data::first_elements),
    pass("values", data::values),
];
