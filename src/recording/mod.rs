//! Recordings, and the files that they come in.

mod error;
mod file;
mod json;
mod locate;
mod sequence;
mod shader;

use std::sync::Arc;

pub use error::InputError;
pub use json::facts_file;
#[cfg(any(test, fuzzing))]
pub use json::schema;
pub use json::sequence_to_json;
pub use locate::{Inputs, Opened};
use prost::Message;
pub use sequence::{Sequence, read_facts};
pub use shader::read_shader;

use crate::proto::{self, Kind};
use crate::spirv::{Id, Module, Reading};
use crate::transform::{NamedIds, Role};

/// The newest bundle format, which this release writes.
const BUNDLE_VERSION: u32 = 1;

/// An original shader, what is known about it, and the transformations made to it.
#[derive(Clone)]
pub struct Recording {
    /// Known to read as a module.
    original: Arc<[u8]>,
    reading: Reading,
    pub(crate) facts: Arc<proto::FactSequence>,
    pub(crate) steps: Vec<Step>,
}

impl Recording {
    pub(crate) fn new(
        original: &Module,
        facts: proto::FactSequence,
        steps: Vec<Step>,
    ) -> Recording {
        Recording {
            original: original.to_bytes().into(),
            reading: original.reading(),
            facts: Arc::new(facts),
            steps,
        }
    }

    pub(crate) fn with_steps(&self, steps: Vec<Step>) -> Recording {
        Recording {
            original: self.original.clone(),
            reading: self.reading,
            facts: self.facts.clone(),
            steps,
        }
    }

    pub(crate) fn module(&self) -> Module {
        Module::read(&self.original, self.reading).expect("a module reads back as it was written")
    }

    /// The original shader, as a little-endian SPIR-V binary.
    ///
    /// ```
    /// # let recording = spirv_shrink::Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// assert_eq!(recording.original()[..4], 0x0723_0203_u32.to_le_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn original(&self) -> &[u8] {
        &self.original
    }

    /// The number of transformations.
    ///
    /// ```
    /// # let recording = spirv_shrink::Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// assert_eq!(recording.len(), 236);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Whether there are no transformations.
    ///
    /// ```
    /// # let recording = spirv_shrink::Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// assert!(recording.first(0).is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The recording of only the first `count` transformations.
    ///
    /// ```
    /// # let recording = spirv_shrink::Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// assert_eq!(recording.first(10).len(), 10);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn first(&self, count: usize) -> Recording {
        self.with_steps(self.steps.iter().take(count).cloned().collect())
    }

    /// The whole recording as the contents of one file, which spirv-fuzz also reads as a sequence.
    ///
    /// ```
    /// # let recording = spirv_shrink::Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("first.pb");
    /// std::fs::write(&path, recording.first(10).to_bundle())?;
    /// assert_eq!(spirv_shrink::Recording::open(&path, None, None)?.len(), 10);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_bundle(&self) -> Vec<u8> {
        let bundle = proto::Bundle {
            format_version: BUNDLE_VERSION,
            original: self.original.to_vec(),
            facts: Some((*self.facts).clone()),
            ..self.bare_bundle()
        };
        bundle.encode_to_vec()
    }

    /// The transformations alone, as spirv-fuzz writes them.
    pub(crate) fn to_sequence(&self) -> Vec<u8> {
        self.bare_bundle().encode_to_vec()
    }

    fn bare_bundle(&self) -> proto::Bundle {
        let transformation = self
            .steps
            .iter()
            .map(|step| step.encoded().to_vec())
            .collect();
        proto::Bundle {
            transformation,
            ..proto::Bundle::default()
        }
    }
}

/// One transformation. Clones share it.
#[derive(Clone)]
pub struct Step(Arc<StepData>);

struct StepData {
    kind: Option<Kind>,
    /// As it came, so that fields we do not know are written back.
    encoded: Vec<u8>,
    id_bound: u32,
}

impl Step {
    pub fn new(kind: impl Into<Kind>) -> Step {
        let message = proto::Transformation {
            kind: Some(kind.into()),
        };
        let encoded = message.encode_to_vec();
        Step::decoded(message.kind, encoded)
    }

    fn decoded(kind: Option<Kind>, encoded: Vec<u8>) -> Step {
        let fresh = kind
            .iter()
            .flat_map(Kind::fresh_ids)
            .filter(|&id| Id(id).is_in_range());
        Step(Arc::new(StepData {
            id_bound: fresh.max().map_or(0, |id| id + 1),
            kind,
            encoded,
        }))
    }

    /// `None` if this release cannot read it.
    pub fn kind(&self) -> Option<&Kind> {
        self.0.kind.as_ref()
    }

    pub fn name(&self) -> &'static str {
        self.kind().map_or("unknown", Kind::name)
    }

    pub fn describe(&self) -> String {
        self.kind().map_or_else(
            || "a transformation that this release cannot read".into(),
            Kind::describe,
        )
    }

    pub fn named_ids(&self) -> NamedIds {
        self.kind().map(Kind::named_ids).unwrap_or_default()
    }

    pub fn fresh_ids(&self) -> impl Iterator<Item = Id> {
        self.kind().into_iter().flat_map(Kind::fresh_ids).map(Id)
    }

    pub fn role(&self) -> Role {
        self.kind().map_or(Role::Change, Kind::role)
    }

    pub fn encoded(&self) -> &[u8] {
        &self.0.encoded
    }

    /// One more than the largest fresh id that it names.
    pub fn id_bound(&self) -> u32 {
        self.0.id_bound
    }

    /// Whether one is a clone of the other.
    pub fn is(&self, other: &Step) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
