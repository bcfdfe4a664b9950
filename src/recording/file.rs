//! Reading a file, and telling from its content what it is.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use prost::Message;

use super::error::{Cause, InputError};
use crate::proto;
use crate::spirv::Module;

pub const LARGEST_FILE: u64 = 256 << 20;

/// Reads `path` and parses it, blaming any failure on it.
pub fn load<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, Cause>,
) -> Result<T, InputError> {
    read(path)
        .and_then(|bytes| parse(&bytes))
        .map_err(|cause| cause.in_file(path))
}

fn read(path: &Path) -> Result<Vec<u8>, Cause> {
    let file = File::open(path)?;
    let mut bytes = vec![];
    // A pipe or a device has no size to check beforehand.
    let too_large = file.metadata()?.len() > LARGEST_FILE
        || file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE;
    if too_large {
        Err(Cause::TooLarge)
    } else {
        Ok(bytes)
    }
}

/// The text in a file: UTF-8, or whatever its byte order mark says. Our binary formats all hold
/// control characters, and old editors may have put a few bytes of another encoding in comments.
pub fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // A terminal's colours make text faulty, but not binary.
    let is_binary = text
        .bytes()
        .any(|it| it.is_ascii_control() && !it.is_ascii_whitespace() && it != b'\x1b');
    (!is_binary && !text.trim_start().starts_with(char::REPLACEMENT_CHARACTER)).then_some(text)
}

/// What a file appears to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Shader,
    Assembly,
    Script,
    Sequence,
    Facts,
    OtherText,
    OtherBinary,
}

impl Content {
    pub fn of(bytes: &[u8]) -> Content {
        if Module::has_magic(bytes) {
            return Content::Shader;
        }
        match as_text(bytes) {
            Some(text) if text.trim_start().starts_with('{') => {
                let has = |key| text.contains(key);
                match (has("\"transformation\""), has("\"fact\"")) {
                    (true, _) => Content::Sequence,
                    (_, true) => Content::Facts,
                    _ => Content::OtherText,
                }
            }
            Some(text) if text.trim_start().starts_with("#!amber") => Content::Script,
            Some(text) if text.contains("OpCapability") || text.contains("OpMemoryModel") => {
                Content::Assembly
            }
            Some(_) => Content::OtherText,
            None => {
                let is_sequence = proto::TransformationSequence::decode(bytes)
                    .is_ok_and(|it| it.transformation.iter().any(|step| step.kind.is_some()));
                let is_facts = || {
                    proto::FactSequence::decode(bytes)
                        .is_ok_and(|it| it.encoded_len() == bytes.len())
                };
                match is_sequence {
                    true => Content::Sequence,
                    false if is_facts() => Content::Facts,
                    false => Content::OtherBinary,
                }
            }
        }
    }

    /// The error for `bytes` that failed to parse as this content: what they are instead, if that
    /// is plain, and otherwise `cause`.
    pub fn mismatch(self, bytes: &[u8], cause: Cause) -> Cause {
        match Content::of(bytes) {
            Content::OtherBinary | Content::OtherText => cause,
            found if found == self => cause,
            found => Cause::Swapped {
                expected: self,
                found,
            },
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Content::Shader | Content::Assembly => {
                "The sequence comes first, and the shader after --shader. A shader with no recording goes to `spirv-shrink reduce`"
            }
            Content::Script => "Pass it to `spirv-shrink reduce`, or name it with --pipeline",
            Content::Sequence => "Pass it as the first argument; the files may be swapped",
            Content::Facts => "Pass it with --facts; the files may be swapped",
            Content::OtherText | Content::OtherBinary => {
                "Check the path; GLSL and HLSL must be compiled first"
            }
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Content::Shader => "a SPIR-V shader",
            Content::Assembly => "SPIR-V assembly",
            Content::Script => "an Amber script",
            Content::Sequence => "a sequence of transformations",
            Content::Facts => "a facts file",
            Content::OtherText => "some other text",
            Content::OtherBinary => "some other binary file",
        })
    }
}
