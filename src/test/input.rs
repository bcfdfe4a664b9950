//! What a test is given.

use std::path::PathBuf;
use std::sync::Arc;

use super::Aim;
use crate::support::Digest;

/// A relative path, and the contents of that file.
pub type FileBeside = (PathBuf, Arc<[u8]>);

#[derive(Clone, Default)]
pub struct Input {
    /// The contents of the file whose path the test gets.
    pub bytes: Arc<[u8]>,
    /// Of that file's name.
    pub extension: &'static str,
    /// Files that it names, by their paths relative to it.
    pub beside: Vec<FileBeside>,
    /// The SPIR-V modules in it, for filters to look at.
    pub modules: Vec<(Arc<[u8]>, Rules)>,
    /// The words that take the place of `{flags}`.
    pub flags: Arc<[String]>,
    pub aim: Aim,
}

/// Whose rules a module must keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    Spirv,
    /// Which include SPIR-V's.
    Vulkan,
}

impl Input {
    pub fn shader(binary: impl Into<Arc<[u8]>>) -> Input {
        let bytes = binary.into();
        Input {
            modules: vec![(bytes.clone(), Rules::Spirv)],
            bytes,
            extension: "spv",
            ..Input::default()
        }
    }

    pub fn is_shader(&self) -> bool {
        self.extension == "spv"
    }

    /// For a lone file with no flags this is that file's SHA-256, which is what checkpoints store.
    pub fn digest(&self) -> Digest {
        let mut main = Digest::of(&self.bytes);
        if let Some(aim) = self.aim.to_json() {
            main = Digest::of(serde_json::json!([main, aim]).to_string().as_bytes());
        }
        if self.beside.is_empty() && self.flags.is_empty() {
            return main;
        }
        let beside: Vec<_> = self
            .beside
            .iter()
            .map(|(path, bytes)| (path.to_string_lossy(), Digest::of(bytes)))
            .collect();
        let parts = serde_json::json!([main, beside, *self.flags]);
        Digest::of(parts.to_string().as_bytes())
    }
}
