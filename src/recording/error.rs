//! What can be wrong with an input file.

use std::io;
use std::path::{Path, PathBuf};

use super::BUNDLE_VERSION;
use super::file::{Content, LARGEST_FILE};
use super::sequence::MOST_STEPS;
use crate::spirv::ModuleError;

/// An input that cannot be used. Its message names the file, the cause and the remedy.
///
/// ```
/// let Err(error) = spirv_shrink::Recording::open("missing.pb", None, None) else {
///     panic!("there is no such file");
/// };
/// assert!(error.path().ends_with("missing.pb"));
/// ```
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct InputError {
    path: PathBuf,
    cause: Cause,
}

impl InputError {
    /// The file at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("cannot read it: {0}. Check the path and its permissions")]
    Unreadable(#[from] io::Error),
    #[error("it is larger than the limit of {} MiB. Check that it is the right file", LARGEST_FILE >> 20)]
    TooLarge,
    #[error(
        "it holds more than the limit of {MOST_STEPS} transformations. Check that it is the right file"
    )]
    TooManySteps,
    #[error("it is empty, but should be a SPIR-V shader. Copy or compile it again")]
    EmptyShader,
    #[error(
        "it is empty: it holds no transformations and no shader. Copy it again, or name the shader with --shader"
    )]
    Nothing,
    #[error("expected {expected}, but this is {found}. {}", found.advice())]
    Swapped { expected: Content, found: Content },
    #[error(
        "this is not a usable SPIR-V shader: {0}. Copy or compile it again; spirv-val may say more"
    )]
    Module(#[from] ModuleError),
    #[error(
        "this is not a valid SPIR-V shader: {0}. If the bug needs an invalid one, pass --no-validate to `reduce`"
    )]
    Invalid(ModuleError),
    #[error(
        "this is SPIR-V assembly, and spirv-as cannot be started ({0}). Install SPIRV-Tools, or pass the \
         output of `spirv-as --preserve-numeric-ids`"
    )]
    NoAssembler(io::Error),
    #[error(
        "`spirv-as --preserve-numeric-ids` rejects this assembly. Correct it, or pass the binary:\n{0}"
    )]
    Assembly(String),
    #[error(
        "it is truncated or damaged, or is not {expected} ({detail}). Copy it again from its source"
    )]
    Damaged { expected: Content, detail: String },
    #[error(
        "it is not {expected} in protobuf JSON: {detail}. Correct it, or copy it again if it is truncated"
    )]
    Json { expected: Content, detail: String },
    #[error(
        "it is a bundle of format {0}, and this release reads up to {BUNDLE_VERSION}. Upgrade spirv-shrink"
    )]
    NewerBundle(u32),
    #[error(
        "cannot find the shader that it starts from: there is no {} or {}. Name the original, not the \
         variant, with --shader",
        .0[0].display(), .0[1].display()
    )]
    NoOriginal([PathBuf; 2]),
}

impl Cause {
    pub(super) fn in_file(self, path: &Path) -> InputError {
        InputError {
            path: path.to_owned(),
            cause: self,
        }
    }
}
