//! A rough reading of scripts, for the files and programs that they name. It may miss some.

use std::path::Path;

use bstr::ByteSlice;

/// Words after which the name of a command is still to come.
const PREFIXES: [&str; 11] = [
    "if", "then", "else", "elif", "while", "until", "do", "!", "{", "exec", "env",
];

fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
}

/// The words outside comments that could be paths.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || ";|&()`=[],:<>\"'".contains(c);
    let words = code(text).flat_map(move |line| line.split(is_separator));
    words.filter(|word| !word.is_empty())
}

/// What follows a folder that is only known when the script runs, as in `$here/name`. Of
/// `"$(dirname "$0")"/name`, [`words`] leaves `/name`.
pub fn after_variable(word: &str) -> Option<&str> {
    let (folder, name) = word.rsplit_once('}').unwrap_or(("", word));
    let (start, name) = name.split_once('/')?;
    let is_variable = start.is_empty() || start.starts_with('$') && folder.is_empty();
    (is_variable && !name.starts_with('/')).then_some(name)
}

/// The first word of each simple command, where that is a plain name.
pub fn commands(text: &str) -> impl Iterator<Item = &str> {
    let commands = code(text).flat_map(|line| line.split([';', '|', '&', '(', '`']));
    let first_words = commands.filter_map(|command| {
        let mut words = command.split_whitespace();
        words.find(|word| !PREFIXES.contains(word) && !word.contains('='))
    });
    first_words.filter(|word| {
        word.chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
    })
}

/// The name of the program that the `#!` line asks for.
pub fn interpreter(text: &str) -> Option<&str> {
    let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    names.find(|name| *name != "env" && !name.starts_with('-') && !name.contains('='))
}

pub fn is_shell_script(path: &Path, text: &str) -> bool {
    match interpreter(text) {
        Some(name) => name.ends_with("sh"),
        None => path.extension().is_none_or(|it| it == "sh" || it == "bash"),
    }
}

/// Whether a single quote is open at the end of `before`, going by its last line.
pub fn is_in_single_quotes(before: &[u8]) -> bool {
    let line = before.rsplit_str("\n").next().unwrap_or_default();
    let (mut open, mut bytes) = (None, line.iter());
    while let Some(&byte) = bytes.next() {
        match (open, byte) {
            (None | Some(b'"'), b'\\') => drop(bytes.next()),
            (None, b'\'' | b'"') => open = Some(byte),
            (Some(quote), _) if quote == byte => open = None,
            _ => {}
        }
    }
    open == Some(b'\'')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_commands_but_not_their_arguments() {
        let script = "# naga\nif ! A=1 cc file | grep -q x; then out=$(dxc \"$1\"); exec ./own; fi";
        assert_eq!(
            Vec::from_iter(commands(script)),
            ["cc", "grep", "dxc", "fi"]
        );
    }

    #[test]
    fn finds_files_beside_the_script() {
        let script = r#". "$(dirname "$0")/a.sh"; $here/lib/b; ${0%/*}/c; d/e"#;
        assert_eq!(
            Vec::from_iter(words(script).filter_map(after_variable)),
            ["a.sh", "lib/b", "c"]
        );
    }
}
