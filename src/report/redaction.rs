//! Taking the sender's working, home and temporary folders out of text.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{self, PathBuf};
use std::{env, fs};

use bstr::ByteSlice;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Folder {
    Working,
    Home,
    Temporary,
}

impl Folder {
    /// What a reader sees in its place.
    pub fn stand_in(self) -> &'static str {
        match self {
            Folder::Working => ".",
            Folder::Home => "~",
            Folder::Temporary => "$TMPDIR",
        }
    }
}

/// The default takes nothing out.
#[derive(Default)]
pub struct Redaction {
    /// Each way in which a folder may be written. The longest come first, as one may lie in another.
    spellings: Vec<(Vec<u8>, Folder)>,
}

impl Redaction {
    pub fn of_this_process() -> Redaction {
        let working = env::current_dir().ok();
        // A shell keeps the path by which it came here, with its links.
        let logical = env::var_os("PWD").map(PathBuf::from);
        let logical = logical.filter(|it| fs::canonicalize(it).ok() == working);
        let folders = [
            (working, Folder::Working),
            (logical, Folder::Working),
            (env::home_dir(), Folder::Home),
            (path::absolute(env::temp_dir()).ok(), Folder::Temporary),
        ];
        let paths = folders.into_iter().flat_map(|(path, folder)| {
            let real = path.as_ref().and_then(|it| fs::canonicalize(it).ok());
            path.into_iter().chain(real).map(move |it| (it, folder))
        });
        Redaction::new(paths)
    }

    pub(super) fn new(folders: impl IntoIterator<Item = (PathBuf, Folder)>) -> Redaction {
        let mut spellings = vec![];
        for (path, folder) in folders {
            let bytes = path.as_os_str().as_encoded_bytes();
            let bytes = bytes.trim_end_with(|c| c == '/');
            if bytes.starts_with(b"/") {
                let lossy = bytes.to_str_lossy().into_owned().into_bytes();
                let all = [bytes.to_vec(), as_in_signature(&lossy), lossy];
                spellings.extend(all.map(|it| (it, folder)));
            }
        }
        spellings.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        spellings.dedup_by(|a, b| a.0 == b.0);
        Redaction { spellings }
    }

    /// Each place where a path starts with one of the folders.
    pub fn find<'r>(&'r self, text: &'r [u8]) -> impl Iterator<Item = (Range<usize>, Folder)> {
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let start = from + text[from..].find_byte(b'/')?;
                let (before, rest) = text.split_at(start);
                let found = self.spellings.iter().find(|(path, _)| {
                    // A short one such as /tmp is also the end of other paths.
                    rest.strip_prefix(&path[..]).is_some_and(ends_name)
                        && (path[1..].contains(&b'/') || !continues_path(before))
                });
                from = start + found.map_or(1, |(path, _)| path.len());
                if let Some((_, folder)) = found {
                    return Some((start..from, *folder));
                }
            }
        })
    }

    /// The folder that a path lies in, and the rest of it.
    pub fn split<'p>(&self, path: &'p [u8]) -> Option<(Folder, &'p [u8])> {
        let (range, folder) = self.find(path).next().filter(|it| it.0.start == 0)?;
        Some((folder, path[range.end..].trim_start_with(|c| c == '/')))
    }

    /// With what `stand_in` gives for each folder, which is also shown the text before it.
    pub fn replace(
        &self,
        text: &[u8],
        stand_in: impl Fn(Folder, &[u8]) -> &'static str,
    ) -> Vec<u8> {
        let (mut replaced, mut copied) = (vec![], 0);
        for (range, folder) in self.find(text) {
            replaced.extend(&text[copied..range.start]);
            replaced.extend(stand_in(folder, &text[..range.start]).bytes());
            copied = range.end;
        }
        replaced.extend(&text[copied..]);
        replaced
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.find(text.as_bytes()).next().is_none() {
            return text.into();
        }
        let replaced = self.replace(text.as_bytes(), |folder, _| folder.stand_in());
        replaced.to_str_lossy().into_owned().into()
    }

    /// Every string in it.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(redacted) = self.text(text) {
                    *text = redacted;
                }
            }
            Value::Array(all) => all.iter_mut().for_each(|it| self.json(it)),
            Value::Object(all) => all.values_mut().for_each(|it| self.json(it)),
            _ => {}
        }
    }
}

/// A signature has `N` for each number.
fn as_in_signature(path: &[u8]) -> Vec<u8> {
    let mut spelled = vec![];
    for run in path.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            spelled.pop_if(|last| *last == b'-');
            spelled.push(b'N');
        } else {
            spelled.extend(run);
        }
    }
    spelled
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-+".contains(&byte)
}

/// A full stop may end a sentence.
fn ends_name(after: &[u8]) -> bool {
    let next = after.strip_prefix(b".").unwrap_or(after).first();
    !next.is_some_and(|&byte| is_in_name(byte))
}

/// As in `/var`, `"$folder"` or `$(pwd)`, but not in a flag such as `-I`.
fn continues_path(before: &[u8]) -> bool {
    let ends_word = |byte: u8| is_in_name(byte) || b".})~".contains(&byte);
    match *before {
        [b'-', _] | [.., b' ' | b'\'' | b'"', b'-', _] | [.., b':', b'-'] => false,
        [.., inner, b'"' | b'\''] => ends_word(inner),
        [.., last] => ends_word(last),
        [] => false,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn example() -> Redaction {
        Redaction::new([
            ("/home/u7/game/".into(), Folder::Working),
            ("/home/u7".into(), Folder::Home),
            ("/tmp".into(), Folder::Temporary),
            ("/".into(), Folder::Home),
        ])
    }

    #[test]
    fn the_innermost_folder_gives_the_stand_in() {
        for (text, expected) in [
            ("/home/u7/game/a.spv:/home/u7/games", "./a.spv:~/games"),
            ("in /home/u7.", "in ~."),
            ("/home/uN/game/a.cpp:9: Assertion", "./a.cpp:9: Assertion"),
            (
                "-I/tmp/x '/tmp' ${A:-/tmp}",
                "-I$TMPDIR/x '$TMPDIR' ${A:-$TMPDIR}",
            ),
        ] {
            assert_eq!(example().text(text), expected);
        }
    }

    #[test]
    fn other_paths_stay() {
        let text = r#"/ /usr/bin /data/local/tmp/a "$d"/tmp $(pwd)/tmp /tmp2 /home/u77 /tmp.d"#;
        assert_eq!(example().text(text), text);
    }
}
