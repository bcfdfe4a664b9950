//! A script together with the files that it names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{Problem, Result, ScriptError};
use super::syntax::{Dialect, Node, Script};

#[derive(Clone, Debug)]
pub struct Source {
    /// Where the script was read from.
    pub path: PathBuf,
    pub script: Script,
    /// By the names that the script gives them.
    pub files: BTreeMap<String, Arc<[u8]>>,
}

impl Source {
    /// Whether a file is to be read as a script, rather than as a shader.
    pub fn is_script(path: &Path) -> bool {
        path.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("amber") || extension.eq_ignore_ascii_case("vkscript")
        })
    }

    /// Reads a script, and the files that it names from beside it. Refuses VkScript.
    pub fn read(path: &Path) -> Result<Source> {
        let read = || {
            let bytes = fs::read(path).map_err(|error| Problem::Io {
                action: "read it".into(),
                error,
            })?;
            Source::from_bytes(path, &bytes)
        };
        read().map_err(|error: ScriptError| error.in_file(path))
    }

    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Source> {
        let (text, encoding, _) = encoding_rs::UTF_8.decode(bytes);
        // Bytes that are not UTF-8 stay as they are, so that the script prints back as it was.
        let is_utf16 = encoding != encoding_rs::UTF_8;
        let script = Script::parse(if is_utf16 { text.as_bytes() } else { bytes })?;
        if script.dialect == Dialect::VkScript {
            return Err(Problem::VkScript.into());
        }
        if script.nodes.iter().all(|node| node.keyword().is_empty()) {
            return Err(Problem::Invalid("the script has no commands".into()).into());
        }
        let mut files = BTreeMap::new();
        for node in &script.nodes {
            let Some(token) = file_token(node).map(|at| &node.head.tokens()[at]) else {
                continue;
            };
            let file = path.with_file_name(&token.text);
            let bytes = fs::read(&file).map_err(|error| {
                let action = format!("read {}, which the script names", file.display());
                Problem::Io { action, error }.at(token.position)
            })?;
            files.insert(token.text.clone(), bytes.into());
        }
        Ok(Source {
            path: path.to_owned(),
            script,
            files,
        })
    }

    /// The bytes of the file that a command names.
    pub fn file_of(&self, node: &Node) -> Result<&[u8]> {
        let file = file_token(node).and_then(|at| self.files.get(node.head.word(at)));
        let missing = || node.head.position().invalid("expected a name after FILE");
        Ok(file.ok_or_else(missing)?)
    }
}

/// Which token of a command names a file.
pub fn file_token(node: &Node) -> Option<usize> {
    let line = &node.head;
    let keyword = 3 + line.words().skip(3).position(|word| word == "FILE")?;
    let at = match (node.keyword(), line.word(keyword + 1)) {
        ("BUFFER", "TEXT" | "BINARY" | "PNG") => keyword + 2,
        ("BUFFER" | "SHADER", _) => keyword + 1,
        _ => return None,
    };
    (at < line.tokens().len()).then_some(at)
}
