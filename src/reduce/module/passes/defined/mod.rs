//! The passes for a module that must stay well defined, and the order in which they run.
//!
//! They read the trace of its run. A cut that the trace justifies leaves the results as they were,
//! so it is sure to be well defined, and a miscompilation elsewhere still shows.

mod branches;
mod constants;
mod counts;
mod forward;
mod outputs;
pub mod variables;

pub use counts::magnitude;

use super::*;

pub const DEAD_STORES: Pass = pass("dead stores", variables::dead_stores, Removal, 0.02);
pub const INITIAL_VALUES: Pass = pass(
    "initial values",
    variables::drop_initial_values,
    Rewrite,
    0.02,
);
pub const ONE_WAY: Pass = pass("branches that went one way", branches::fix, Removal, 0.15);
pub const UNIFORMS: Pass = pass(
    "uniforms to their values",
    constants::fold_uniforms,
    Removal,
    0.05,
);
pub const TRACED_VALUES: Pass = pass("values to what they held", constants::fold, Removal, 0.4);
pub const SHARED_CONSTANTS: Pass = pass(
    "values to other constants",
    constants::share,
    Replacement,
    0.5,
)
.unlikely();
pub const NO_UNDEFS: Pass = pass(
    "undefined values to constants",
    constants::define,
    Rewrite,
    0.05,
);
pub const FORWARDING: Pass = pass("stores forwarded to loads", forward::stores, Rewrite, 0.03);
pub const OUTPUTS: Pass = pass("values to outputs", outputs::promote, Rewrite, 0.6);
pub const ITERATIONS: Pass = pass("fewer iterations", counts::iterations, Rewrite, 0.3).unlikely();
pub const INVOCATIONS: Pass = pass("smaller workgroups", counts::invocations, Rewrite, 0.4);

/// As for any module, but with none that is there to leave undefined values or dead code behind.
pub const STAGES: &[&[Pass]] = &[
    &[DEBUG, DECORATIONS, UNUSED_GLOBALS],
    &[ENTRY_POINTS],
    &[UNUSED_FUNCTIONS, UNUSED_VALUES, DEAD_STORES, UNIFORMS],
    &[ONE_WAY, UNUSED_BLOCKS],
    &[INVOCATIONS],
    &[CALLS],
    &[CONSTRUCTS],
    &[STORES],
    &[BRANCHES],
    &[LOOPS],
    &[CASES, SELECTIONS],
    &[MERGES],
    &[FORWARDING],
    &[OUTPUTS],
    &[TRACED_VALUES],
    &[INLINING],
    &[PARAMETERS, RESULTS],
    &[OPERANDS],
    &[SHARED_CONSTANTS],
    &[DOMINATORS],
    &[DETOURS],
    &[MEMBERS, ARRAYS],
    &[TYPES],
    &[ITERATIONS],
    &[NO_UNDEFS, INITIAL_VALUES],
    &[DEBUG_PIECES, DANGLING],
    &[STRINGS, ENTRY_NAME],
    &[HINTS, MODES, FEATURES],
];
