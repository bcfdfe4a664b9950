//! The passes, one to a file, and the order in which they run.

mod arrays;
mod blocks;
mod bodies;
mod branches;
mod compact;
mod constructs;
mod debug;
mod decorations;
mod detach;
mod effects;
mod entry_points;
mod features;
mod hints;
mod inline;
mod loops;
mod members;
mod parameters;
mod storage;
mod types;
mod unused;
mod values;

pub use compact::compact_ids;
pub use hints::has_control_hint;

use super::Scope;
use super::prelude::*;

pub struct Pass {
    pub name: &'static str,
    pub cuts: fn(&Analysis) -> Vec<Cut>,
    /// The chance that a cut loses the bug, when there are few left to choose from.
    pub risk: f64,
    /// Whether a cut is taken to fail if it sweeps away the subject of one that did.
    pub failure_is_inherited: bool,
}

const fn pass(name: &'static str, cuts: fn(&Analysis) -> Vec<Cut>, risk: f64) -> Pass {
    Pass {
        name,
        cuts,
        risk,
        failure_is_inherited: false,
    }
}

/// Low enough that all such cuts share one test.
const SAFE: f64 = 1e-6;

pub const DEBUG: Pass = pass("debug information", debug::strip, SAFE);
pub const DECORATIONS: Pass = pass("decorations", decorations::strip, SAFE);
pub const FEATURES: Pass = pass("capabilities and extensions", features::strip, SAFE);
pub const HINTS: Pass = pass("hints", hints::strip, 0.1);
pub const ENTRY_POINTS: Pass = pass("entry points", entry_points::remove, 0.3);
pub const PROMOTION: Pass = pass("function to entry point", entry_points::promote, 0.7);
pub const UNUSED_GLOBALS: Pass = pass("unused globals", unused::globals, SAFE);
pub const UNUSED_FUNCTIONS: Pass = pass("unused functions", unused::functions, 0.2);
pub const UNUSED_VALUES: Pass = pass("unused values", unused::values, 0.3);
pub const UNUSED_BLOCKS: Pass = pass("unused blocks", unused::blocks, 0.1);
pub const BODIES: Pass = pass("bodies", bodies::empty, 0.5);
pub const CALLS: Pass = pass("calls", effects::calls, 0.4);
pub const STORES: Pass = pass("stores", effects::others, 0.4);
pub const LAST_USERS: Pass = pass("last users", effects::last_users, 0.5);
pub const LONE_CONDITIONS: Pass = pass("branches but not conditions", detach::conditions, 0.5);
pub const LONE_OPERANDS: Pass = pass("values but not operands", detach::operands, 0.5);
pub const CONSTRUCTS: Pass = pass("constructs to blocks", constructs::collapse, 0.5);
pub const SELECTIONS: Pass = pass("selections", constructs::drop_selection_merges, 0.3);
pub const BRANCHES: Pass = pass("branches", branches::take_one_arm, 0.5);
pub const CASES: Pass = pass("switch cases", branches::drop_cases, 0.3);
pub const LOOPS: Pass = pass("loops to selections", loops::run_once, 0.5);
pub const MERGES: Pass = pass("blocks merged", blocks::merge, 0.05);
pub const DETOURS: Pass = pass("empty blocks", blocks::bypass, 0.2);
pub const UNDEFS: Pass = Pass {
    failure_is_inherited: true,
    ..pass("values to undef", values::to_undef, 0.3)
};
pub const CONSTANTS: Pass = Pass {
    failure_is_inherited: true,
    ..pass("values to constants", values::to_constant, 0.4)
};
pub const OPERANDS: Pass = pass("values to their operands", values::to_operand, 0.4);
pub const DOMINATORS: Pass = pass("values to dominating ids", values::to_dominating, 0.4);
pub const INLINING: Pass = pass("calls inlined", inline::calls, 0.3);
pub const PARAMETERS: Pass = pass("parameters", parameters::drop_one, 0.3);
pub const RESULTS: Pass = pass("results", parameters::drop_result, 0.4);
pub const MEMBERS: Pass = pass("struct members", members::drop_unused, 0.1);
pub const ARRAYS: Pass = pass("arrays", arrays::shorten, 0.2);
pub const STORAGE: Pass = pass("interface to private", storage::make_private, 0.4);
pub const TYPES: Pass = pass("simpler types", types::simplify, 0.3);

/// Large cuts come first. The passes of one stage share tests, so none of them may move an
/// instruction that another knows by its site.
pub fn stages(scope: Scope) -> &'static [&'static [Pass]] {
    match scope {
        Scope::Module(_) => &[
            &[DEBUG, DECORATIONS, UNUSED_GLOBALS],
            &[ENTRY_POINTS],
            &[UNUSED_FUNCTIONS, CALLS],
            &[BODIES],
            &[CONSTRUCTS, UNUSED_BLOCKS],
            &[STORES, UNUSED_VALUES],
            &[BRANCHES],
            &[LOOPS],
            &[CASES, SELECTIONS],
            &[MERGES],
            &[UNDEFS],
            &[INLINING],
            &[PARAMETERS, RESULTS],
            &[PROMOTION],
            &[LAST_USERS],
            &[LONE_CONDITIONS],
            &[LONE_OPERANDS],
            &[OPERANDS],
            &[CONSTANTS],
            &[DOMINATORS],
            &[DETOURS],
            &[STORAGE],
            &[MEMBERS, ARRAYS],
            &[TYPES],
            &[HINTS, FEATURES],
        ],
        Scope::Body { .. } => &[
            &[BODIES],
            &[CONSTRUCTS, UNUSED_BLOCKS],
            &[CALLS, STORES, UNUSED_VALUES],
            &[BRANCHES],
            &[LOOPS],
            &[CASES, SELECTIONS],
            &[CONSTANTS],
            &[UNDEFS],
            &[LAST_USERS],
            &[LONE_CONDITIONS],
            &[LONE_OPERANDS],
            &[OPERANDS],
            &[DOMINATORS],
            &[MERGES],
        ],
    }
}
