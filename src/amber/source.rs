//! A script together with the files that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::stays_inside;
use super::error::{Problem, Result, ScriptError};
use super::syntax::{Dialect, FIRST_LINE, Node, Script, quote};
use crate::spirv::Module;

#[derive(Clone, Debug)]
pub struct Source {
    /// Where the script was read from.
    pub path: PathBuf,
    pub script: Script,
    /// By the names that the script gives them.
    pub files: BTreeMap<String, Arc<[u8]>>,
}

impl Source {
    /// Whether a file is a script, rather than a shader. Its start decides, and its name only where
    /// that leaves it open.
    pub fn is_script(path: &Path) -> bool {
        let mut start = vec![];
        // What is read from a pipe is gone. A file that cannot be read is reported by its reader.
        if let Some(file) = path.is_file().then(|| fs::File::open(path).ok()).flatten() {
            let _ = file.take(256).read_to_end(&mut start);
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&start);
        let extension = path.extension().unwrap_or_default();
        let is_named = ["amber", "vkscript"]
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it));
        text.trim_start().starts_with(FIRST_LINE) || is_named && !Module::has_magic(&start)
    }

    /// The script's own file, and those that it names.
    pub fn paths(&self) -> Vec<PathBuf> {
        let named = self.files.keys().map(|name| self.path.with_file_name(name));
        named.chain([self.path.clone()]).collect()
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
        // One that is not there may be a virtual file, and is otherwise the compiler's to report.
        loop {
            let included = script.nodes.iter().flat_map(|node| includes(node, &files));
            let new = included.filter(|name| !files.contains_key(name) && stays_inside(name));
            let found = Vec::from_iter(
                new.filter_map(|name| Some((fs::read(path.with_file_name(&name)).ok()?, name))),
            );
            if found.is_empty() {
                break;
            }
            files.extend(found.into_iter().map(|(bytes, name)| (name, bytes.into())));
        }
        Ok(Source {
            path: path.to_owned(),
            script,
            files,
        })
    }

    /// Another script in its place, with the files that this one still names.
    pub fn with_script(&self, script: Script) -> Source {
        let named = |node: &Node| file_token(node).map(|at| node.head.word(at).to_owned());
        let included = script
            .nodes
            .iter()
            .flat_map(|node| includes(node, &self.files));
        let names: BTreeSet<_> = script
            .nodes
            .iter()
            .filter_map(named)
            .chain(included)
            .collect();
        let mut files = self.files.clone();
        files.retain(|name, _| names.contains(name));
        Source {
            path: self.path.clone(),
            script,
            files,
        }
    }

    /// Renames the files that lie outside the script's folder, or whose names are taken where it is to go.
    pub fn gather_files(&mut self, is_taken: impl Fn(&str) -> bool) {
        let mut renamed = BTreeMap::new();
        for node in &mut self.script.nodes {
            let Some(at) = file_token(node) else { continue };
            let name = node.head.word(at).to_owned();
            let base = name.rsplit(['/', '\\']).next().unwrap_or_default();
            if self.files.contains_key(&name) && stays_inside(&name) && !is_taken(&name) {
                continue;
            }
            if let Some(bytes) = self.files.remove(&name) {
                let mut choices = (1..).map(|number| format!("file{number}_{base}"));
                let free = choices
                    .find(|it| !self.files.contains_key(it))
                    .expect("there is no last number");
                self.files.insert(free.clone(), bytes);
                renamed.insert(name.clone(), free);
            }
            node.head = node.head.splice(at..at + 1, &quote(&renamed[&name]));
        }
    }

    /// The bytes of the file that a command names.
    pub fn file_of(&self, node: &Node) -> Result<&[u8]> {
        let file = file_token(node).and_then(|at| self.files.get(node.head.word(at)));
        let missing = || node.head.position().invalid("expected a name after FILE");
        Ok(file.ok_or_else(missing)?)
    }
}

/// The files that an HLSL shader includes, itself or through those of `files`.
fn includes(node: &Node, files: &BTreeMap<String, Arc<[u8]>>) -> BTreeSet<String> {
    let is_hlsl = node.keyword() == "SHADER" && node.head.word(3) == "HLSL";
    let mut found = BTreeSet::new();
    if !is_hlsl && node.keyword() != "VIRTUAL_FILE" {
        return found;
    }
    let text_of = |name: &str| Some(String::from_utf8_lossy(files.get(name)?).into_owned());
    let own_file = file_token(node).and_then(|at| text_of(node.head.word(at)));
    let mut texts = vec![own_file.unwrap_or_else(|| node.text())];
    while let Some(text) = texts.pop() {
        let directives = text
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("#include"));
        for name in directives.filter_map(|rest| rest.split(['"', '<', '>']).nth(1)) {
            if found.insert(name.to_owned()) {
                texts.extend(text_of(name));
            }
        }
    }
    found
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
