//! Finding the shader and the facts that go with a sequence.

use std::path::{Path, PathBuf};

use super::error::{Cause, InputError};
use super::shader::{read_original, whole_module};
use super::{Recording, Sequence, read_facts};
use crate::proto::FactSequence;
use crate::spirv::{Module, Reading};

/// The files that the user named.
#[derive(Clone, Copy)]
pub struct Inputs<'p> {
    pub sequence: &'p Path,
    pub shader: Option<&'p Path>,
    pub facts: Option<&'p Path>,
}

/// A recording, and where it came from.
#[derive(Clone)]
pub struct Opened {
    pub recording: Recording,
    pub sequence: PathBuf,
    /// The path of the sequence, where it is a bundle that supplied them.
    pub shader: PathBuf,
    pub facts: Option<PathBuf>,
    pub warnings: Vec<String>,
}

impl<'p> Inputs<'p> {
    /// With the shader and the facts left to be found.
    pub fn of(sequence: &'p Path) -> Self {
        Inputs {
            sequence,
            shader: None,
            facts: None,
        }
    }

    pub fn open(self) -> Result<Opened, InputError> {
        self.complete(Sequence::read(self.sequence)?)
    }

    /// The shader file to use when the sequence is no bundle.
    pub fn find_shader(self) -> Result<PathBuf, InputError> {
        // Not `X.spv`: that is the variant.
        let usual = [
            self.sequence.with_extension("spv_orig"),
            self.sequence.with_file_name("original.spv"),
        ];
        let found = self
            .shader
            .or(usual
                .iter()
                .map(PathBuf::as_path)
                .find(|path| path.exists()))
            .map(Path::to_owned);
        found.ok_or_else(|| Cause::NoOriginal(usual).in_file(self.sequence))
    }

    /// Adds the shader and the facts to the sequence that was read from `self.sequence`.
    pub fn complete(
        self,
        Sequence {
            steps,
            bundled,
            mut warnings,
        }: Sequence,
    ) -> Result<Opened, InputError> {
        let (bundled_module, bundled_facts) = bundled.unzip();
        let (module, shader) = match bundled_module {
            Some(module) if self.shader.is_none() => (module, self.sequence.to_owned()),
            None if steps.is_empty() && self.find_shader().is_err() => {
                return Err(Cause::Nothing.in_file(self.sequence));
            }
            _ => self.find_shader().and_then(|path| {
                Ok((
                    read_original(&path, Reading::SpirvFuzz, &mut warnings)?,
                    path,
                ))
            })?,
        };
        let beside = Some(shader.with_extension("facts")).filter(|path| path.exists());
        let (known, facts) = match (self.facts.map(Path::to_owned), bundled_facts, beside) {
            (Some(path), ..) | (None, None, Some(path)) => {
                (read_facts(&path, &mut warnings)?, Some(path))
            }
            (None, Some(known), _) => (known, Some(self.sequence.to_owned())),
            (None, None, None) => (FactSequence::default(), None),
        };
        let recording = Recording::new(&module, known, steps);
        Ok(Opened {
            recording,
            sequence: self.sequence.to_owned(),
            shader,
            facts,
            warnings,
        })
    }
}

/// What messages call an input that a program has passed in.
const IN_MEMORY: &str = "the input";

impl Opened {
    pub fn in_memory(recording: Recording) -> Opened {
        Opened {
            recording,
            sequence: IN_MEMORY.into(),
            shader: IN_MEMORY.into(),
            facts: None,
            warnings: vec![],
        }
    }

    /// As [`Opened::shader_alone`], with no facts.
    pub fn from_binary(spirv: &[u8]) -> Result<Opened, InputError> {
        let module =
            whole_module(spirv, Reading::Exact).map_err(|it| it.in_file(IN_MEMORY.as_ref()))?;
        let recording = Recording::new(&module, FactSequence::default(), vec![]);
        Ok(Opened::in_memory(recording))
    }

    /// A shader with its facts, as a recording of no transformations. Its ids need fit nothing.
    pub fn shader_alone(
        path: &Path,
        facts: Option<&Path>,
        reading: Reading,
    ) -> Result<Opened, InputError> {
        let (module, mut warnings) = (read_original(path, reading, &mut vec![])?, vec![]);
        if reading == Reading::Lenient
            && let Err(error) = Module::read(&module.to_bytes(), Reading::Exact)
        {
            warnings.push(format!(
                "{} is not valid SPIR-V: {error}. It is taken as it is",
                path.display()
            ));
        }
        let facts = facts
            .map(Path::to_owned)
            .or(Some(path.with_extension("facts")).filter(|it| it.exists()));
        let known = facts
            .as_ref()
            .map(|it| read_facts(it, &mut warnings))
            .transpose()?;
        let recording = Recording::new(&module, known.unwrap_or_default(), vec![]);
        Ok(Opened {
            recording,
            sequence: path.to_owned(),
            shader: path.to_owned(),
            facts,
            warnings,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.sequence, &self.shader]
            .into_iter()
            .chain(&self.facts)
            .map(PathBuf::as_path)
    }

    /// What was picked, for the user.
    pub fn sources(&self) -> String {
        let name = |path: &PathBuf| {
            if *path == self.sequence {
                "the bundle".into()
            } else {
                path.display().to_string()
            }
        };
        let facts = self.facts.as_ref().map_or("no facts".into(), |path| {
            format!("facts from {}", name(path))
        });
        let (count, shader) = (self.recording.len(), name(&self.shader));
        let plural = if count == 1 { "" } else { "s" };
        format!(
            "{}: {count} transformation{plural}, original from {shader}, {facts}",
            self.sequence.display()
        )
    }
}

impl Recording {
    /// Reads a bundle or a spirv-fuzz sequence. A shader or facts file that is not named is looked
    /// for as the command does: in the bundle, and then beside the sequence.
    pub fn open(
        sequence: impl AsRef<Path>,
        shader: Option<&Path>,
        facts: Option<&Path>,
    ) -> Result<Recording, InputError> {
        Ok(Inputs {
            sequence: sequence.as_ref(),
            shader,
            facts,
        }
        .open()?
        .recording)
    }
}
