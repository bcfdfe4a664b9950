//! What the engine asks of anything that can be reduced.

use std::path::Path;
use std::sync::Arc;

use super::{Engine, EngineError, Shaders, Status, Stop, Summary};
use crate::support::Digest;
use crate::test::{Filter, Input};

/// Something to reduce, such as a recording or a module.
pub trait Case: Sized {
    /// What its candidates consist of.
    type Content: Content;
    /// A part of the work that ends in a result of its own, which the engine confirms.
    type Stage: Copy;

    /// What messages call the input, such as "the shader".
    fn name(&self) -> &'static str;

    /// Ties a checkpoint to the input.
    fn digest(&self) -> Digest;

    /// The files that it was read from, which must not be overwritten.
    fn paths(&self) -> Vec<&Path>;

    /// Requires that the input passes the filter.
    fn check(&self, filter: &dyn Filter, stop: &dyn Fn() -> bool) -> Result<(), EngineError>;

    /// The input, as a candidate.
    fn start(&self) -> Self::Content;

    fn stages(&self) -> Vec<Self::Stage>;

    /// Goes on from [`Engine::best`] with calls of [`Engine::search`]. The same answers must lead to
    /// the same questions. It is called again for a stage whenever the test's flags have shrunk.
    fn search(&self, stage: Self::Stage, engine: &mut Engine<Self>) -> Result<(), Stop>;

    /// What the output folder is to hold. The file that shows the bug best comes last.
    fn files(&self, best: &Self::Content) -> Vec<ResultFile>;

    /// Fills in the sizes, and what remains.
    fn summarise(&self, best: &Self::Content, summary: &mut Summary);

    /// What the report can list and compare. `is_boring` says if the test has passed a candidate.
    fn shaders(
        &self,
        best: &Self::Content,
        status: Status,
        is_boring: &dyn Fn(&Self::Content) -> bool,
    ) -> Option<Shaders>;
}

pub trait Content: Clone {
    /// What a test is given. The engine adds the flags.
    fn input(&self) -> Input;

    fn size(&self) -> Size;

    /// The extension and the bytes of a file from which it can be reduced in its turn.
    fn stored(&self) -> (&'static str, Arc<[u8]>) {
        let input = self.input();
        (input.extension, input.bytes)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub transformations: usize,
    pub instructions: usize,
}

#[derive(Clone)]
pub struct ResultFile {
    /// Within the output folder.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl ResultFile {
    pub fn new(name: &str, bytes: impl Into<Arc<[u8]>>) -> ResultFile {
        ResultFile {
            name: name.into(),
            bytes: bytes.into(),
        }
    }
}
