//! The passes, one to a file, and the order in which they run.

mod arrays;
mod blocks;
mod bodies;
mod branches;
mod compact;
mod constructs;
mod dangling;
mod debug;
mod decorations;
pub mod defined;
mod detach;
mod effects;
mod entry_points;
mod features;
mod hints;
mod inline;
mod loops;
mod members;
mod parameters;
pub mod span;
mod storage;
mod strings;
mod types;
mod unused;
mod values;

pub use compact::compact_ids;
pub use entry_points::has_own_name;
pub use hints::has_control_hint;

use super::Scope;
use super::memory::Effort;
use super::prelude::*;
use Change::*;

/// What a pass does to the instructions that it takes out. This decides what its tests say about
/// other cuts, and what theirs say about it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// Nothing takes their place, beyond placeholders.
    Removal,
    /// Something of the same sort does, which may serve the bug where a placeholder did not.
    Replacement,
    /// They may live on in another form.
    Rewrite,
}

pub struct Pass {
    pub name: &'static str,
    pub cuts: fn(&Analysis) -> Vec<Cut>,
    pub change: Change,
    /// The chance that a cut loses the bug, when there are few left to choose from.
    pub risk: f64,
    /// The first rounds that it takes part in.
    pub effort: Effort,
}

const fn pass(
    name: &'static str,
    cuts: fn(&Analysis) -> Vec<Cut>,
    change: Change,
    risk: f64,
) -> Pass {
    Pass {
        name,
        cuts,
        change,
        risk,
        effort: Effort::Likely,
    }
}

impl Pass {
    /// The same pass, but it waits until the others gain nothing.
    const fn unlikely(self) -> Pass {
        Pass {
            effort: Effort::Unlikely,
            ..self
        }
    }
}

/// Low enough that all such cuts share one test.
const SAFE: f64 = 1e-6;

pub const DEBUG: Pass = pass("debug information", debug::strip, Removal, SAFE);
pub const DECORATIONS: Pass = pass("decorations", decorations::strip, Removal, SAFE);
pub const DANGLING: Pass = pass("mentions of missing ids", dangling::remove, Rewrite, 0.5);
pub const DEBUG_PIECES: Pass = pass("pieces of debug information", debug::pieces, Rewrite, 0.2);
pub const STRINGS: Pass = pass("strings", strings::shorten, Rewrite, 0.2);
pub const MODES: Pass = pass("execution modes", entry_points::strip_modes, Rewrite, 0.1);
pub const ENTRY_NAME: Pass = pass("the entry point's name", entry_points::rename, Rewrite, 0.2);
pub const STAGE: Pass =
    pass("vertex stage", entry_points::to_vertex_stage, Rewrite, 0.1).unlikely();
pub const VARIABLES: Pass = pass(
    "variables to others",
    values::to_other_variable,
    Rewrite,
    0.3,
);
pub const FEATURES: Pass = pass(
    "capabilities and extensions",
    features::strip,
    Rewrite,
    SAFE,
);
pub const HINTS: Pass = pass("hints", hints::strip, Rewrite, 0.1);
pub const ENTRY_POINTS: Pass = pass("entry points", entry_points::remove, Removal, 0.3);
pub const PROMOTION: Pass = pass(
    "function to entry point",
    entry_points::promote,
    Rewrite,
    0.7,
)
.unlikely();
pub const UNUSED_GLOBALS: Pass = pass("unused globals", unused::globals, Removal, SAFE);
pub const UNUSED_FUNCTIONS: Pass = pass("unused functions", unused::functions, Removal, 0.2);
pub const UNUSED_VALUES: Pass = pass("unused values", unused::values, Removal, 0.3);
pub const UNUSED_BLOCKS: Pass = pass("unused blocks", unused::blocks, Removal, 0.1);
pub const CHAINS: Pass = pass("ends of chains", unused::ends_of_chains, Removal, 0.5).unlikely();
pub const OUTER_GLOBALS: Pass = pass(
    "globals but not their parts",
    unused::outer_globals,
    Removal,
    0.4,
);
pub const BODIES: Pass = pass("bodies", bodies::empty, Removal, 0.5);
pub const CALLS: Pass = pass("calls", effects::calls, Removal, 0.4);
pub const STORES: Pass = pass("stores", effects::others, Removal, 0.4);
pub const LAST_USERS: Pass = pass("last users", effects::last_users, Removal, 0.7).unlikely();
pub const LONE_CONDITIONS: Pass = pass(
    "branches but not conditions",
    detach::conditions,
    Removal,
    0.8,
)
.unlikely();
pub const LONE_OPERANDS: Pass =
    pass("values but not operands", detach::operands, Removal, 0.8).unlikely();
pub const CONSTRUCTS: Pass = pass("constructs to blocks", constructs::collapse, Removal, 0.5);
pub const SELECTIONS: Pass = pass(
    "selections",
    constructs::drop_selection_merges,
    Replacement,
    0.6,
);
pub const IDLE_BRANCHES: Pass = pass(
    "selections to idle branches",
    constructs::to_idle_branches,
    Rewrite,
    0.6,
)
.unlikely();
pub const BRANCHES: Pass = pass("branches", branches::take_one_arm, Removal, 0.5);
pub const CASES: Pass = pass("switch cases", branches::drop_cases, Removal, 0.3);
pub const LOOPS: Pass = pass("loops to selections", loops::run_once, Replacement, 0.6);
pub const MERGES: Pass = pass("blocks merged", blocks::merge, Rewrite, 0.05);
pub const DETOURS: Pass = pass("empty blocks", blocks::bypass, Rewrite, 0.05);
pub const PREHEADERS: Pass = pass(
    "blocks sunk into loops",
    blocks::sink_into_loops,
    Rewrite,
    0.3,
)
.unlikely();
pub const NEGATIONS: Pass = pass(
    "comparisons to negations",
    values::to_negation,
    Replacement,
    0.4,
)
.unlikely();
pub const EXTRACTIONS: Pass =
    pass("extractions joined", values::join_extractions, Rewrite, 0.5).unlikely();
pub const UNDEFS: Pass = pass("values to undef", values::to_undef, Removal, 0.3);
pub const CONSTANTS: Pass =
    pass("values to constants", values::to_constant, Replacement, 0.6).unlikely();
pub const OPERANDS: Pass = pass(
    "values to their operands",
    values::to_operand,
    Replacement,
    0.4,
);
pub const DOMINATORS: Pass = pass(
    "values to dominating ids",
    values::to_dominating,
    Rewrite,
    0.4,
);
pub const INLINING: Pass = pass("calls inlined", inline::calls, Rewrite, 0.15);
pub const PARAMETERS: Pass = pass("parameters", parameters::drop_one, Rewrite, 0.1);
pub const RESULTS: Pass = pass("results", parameters::drop_result, Rewrite, 0.4);
pub const MEMBERS: Pass = pass("struct members", members::drop_unused, Rewrite, 0.05);
pub const ARRAYS: Pass = pass("arrays", arrays::shorten, Rewrite, 0.1);
pub const STRUCTS: Pass = pass("arrays to structs", arrays::to_structs, Rewrite, 0.3).unlikely();
pub const STORAGE: Pass = pass("interface to private", storage::make_private, Rewrite, 0.4);
pub const TYPES: Pass = pass("simpler types", types::simplify, Rewrite, 0.4);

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
            &[CHAINS],
            &[LAST_USERS],
            &[OUTER_GLOBALS],
            &[LONE_CONDITIONS],
            &[IDLE_BRANCHES],
            &[LONE_OPERANDS],
            &[OPERANDS],
            &[CONSTANTS],
            &[DOMINATORS],
            &[VARIABLES],
            &[NEGATIONS, EXTRACTIONS],
            &[DETOURS],
            &[PREHEADERS],
            &[STORAGE],
            &[MEMBERS, ARRAYS],
            &[TYPES],
            &[STRUCTS],
            &[DEBUG_PIECES, DANGLING],
            &[STRINGS, ENTRY_NAME],
            &[HINTS, MODES, FEATURES],
            &[STAGE],
        ],
        Scope::Defined(_) => defined::STAGES,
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
