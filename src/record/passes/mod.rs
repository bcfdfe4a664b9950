//! The passes, one file a family. Each is named after the kind of transformation that it aims at.

mod arithmetic;
mod blocks;
mod composites;
mod constants;
mod donation;
pub(super) mod functions;
mod hints;
mod memory;
mod motion;
mod parameters;
mod regions;
mod synonyms;
mod types;

use super::recorder::Recorder;
use super::rng::Rng;

pub struct Pass {
    pub name: &'static str,
    /// How often it is chosen. Passes that add much code, or only hints, are chosen less.
    pub(super) weight: usize,
    pub(super) run: fn(&mut Recorder) -> Option<()>,
}

/// Declares a family's `PASSES`, from its functions and their weights.
macro_rules! passes {
    ($($run:ident: $weight:literal),* $(,)?) => {
        pub const PASSES: &[super::Pass] = &[$(super::Pass { name: stringify!($run), weight: $weight, run: $run }),*];
    };
}
use passes;

const FAMILIES: [(&str, &[Pass]); 12] = [
    ("arithmetic", arithmetic::PASSES),
    ("blocks", blocks::PASSES),
    ("composites", composites::PASSES),
    ("constants", constants::PASSES),
    ("functions", functions::PASSES),
    ("hints", hints::PASSES),
    ("memory", memory::PASSES),
    ("motion", motion::PASSES),
    ("parameters", parameters::PASSES),
    ("regions", regions::PASSES),
    ("synonyms", synonyms::PASSES),
    ("types", types::PASSES),
];
const ALL: &str = "all";

pub fn all_passes() -> impl Iterator<Item = &'static Pass> {
    FAMILIES.into_iter().flat_map(|(_, passes)| passes)
}

/// Swarm testing: a run that leaves out some passes goes further with the others.
pub fn swarm(rng: &Rng) -> Vec<&'static Pass> {
    let share = rng.between(30, 90);
    all_passes().filter(|_| rng.percent(share)).collect()
}

/// All that a user may name: every pass, each family, and each pass.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    [ALL]
        .into_iter()
        .chain(FAMILIES.map(|(family, _)| family))
        .chain(all_passes().map(|pass| pass.name))
}

/// The order of the names, and any repeats, make no difference.
pub fn passes_named(names: &[String]) -> Vec<&'static Pass> {
    let passes = FAMILIES
        .into_iter()
        .flat_map(|(family, passes)| passes.iter().map(move |pass| (family, pass)));
    let is_named = |(family, pass): &(&str, &Pass)| {
        names
            .iter()
            .any(|name| [ALL, family, pass.name].contains(&name.as_str()))
    };
    passes.filter(is_named).map(|(_, pass)| pass).collect()
}

/// What the file of a family needs.
mod prelude {
    pub(super) use super::passes;
    pub(super) use crate::proto::*;
    pub(super) use crate::record::declare::{FLOAT, INT, UINT};
    pub(super) use crate::record::hazards::{self, is_plain};
    pub(super) use crate::record::recorder::{Recorder, numbers, only_if};
    // The wire format has an `Instruction` too.
    pub(super) use crate::spirv::{
        Block, Function, Id, Instruction, Module, Op, Section, Site, StorageClass, Type,
    };
}
