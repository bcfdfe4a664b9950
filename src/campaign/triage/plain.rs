//! Telling the shaders and scripts that are cases from those that only belong to one.
//!
//! A fuzzer leaves its original and its variant beside each recording, and a driver's dump may hold a
//! shader both as a binary and as assembly. Each of these would repeat another case. They are known by
//! their names, or by their contents if they were copied elsewhere.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::find::{Found, Kind};
use crate::engine::{self, MINIMAL_SCRIPT, MINIMAL_SHADER, REDUCED_BUNDLE};
use crate::recording::{Inputs, Opened, Recording};
use crate::spirv::Reading;
use crate::support::Digest;

/// Those of `plain` that do not repeat one of `recordings`, or each other.
pub fn own_cases(mut plain: Vec<Found>, recordings: &[Found]) -> Vec<Found> {
    let mut claimed: HashSet<PathBuf> = HashSet::new();
    // A bundle has no files of its own. A sequence claims them even if it is damaged.
    let paths = recordings.iter().map(|it| &it.path);
    for sequence in paths.filter(|it| it.extension().is_none_or(|it| it != "pb")) {
        claimed.extend(Inputs::of(sequence).find_shader());
        claimed.insert(sequence.with_extension("spv"));
    }
    plain.retain(|Found { path, .. }| {
        let binary = path.with_extension("spv");
        let has_binary_twin = is_assembly(path) && (binary.is_file() || claimed.contains(&binary));
        !has_binary_twin && !claimed.contains(path) && !is_by_product(path)
    });

    // Replaying every recording is worth it only if a shader is still in question.
    if plain.iter().any(|it| it.kind == Kind::Shader) {
        let known: HashSet<Digest> = recordings.iter().flat_map(both_shaders).collect();
        let is_known = |path: &Path| {
            Opened::shader_alone(path, None, Reading::Exact)
                .is_ok_and(|it| known.contains(&Digest::of(it.recording.original())))
        };
        plain.retain(|it| it.kind != Kind::Shader || known.is_empty() || !is_known(&it.path));
    }
    plain
}

fn is_assembly(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "spvasm")
}

/// A reduction's output folder stands for one case: its bundle, or else its result.
fn is_by_product(path: &Path) -> bool {
    let is_result = path.ends_with(MINIMAL_SHADER) || path.ends_with(MINIMAL_SCRIPT);
    engine::is_output_file(path) && (!is_result || path.with_file_name(REDUCED_BUNDLE).exists())
}

/// The digests of a recording's original and its variant.
fn both_shaders(found: &Found) -> Vec<Digest> {
    let Ok(recording) = Recording::open(&found.path, None, None) else {
        return vec![];
    };
    vec![
        Digest::of(recording.original()),
        Digest::of(&recording.replay()),
    ]
}
