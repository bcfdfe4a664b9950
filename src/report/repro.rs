//! `repro.sh`, which runs the test once as the shrink did.

use std::ffi::OsStr;
use std::path::{self, Path};

use bstr::{ByteSlice, ByteVec};

use super::File;
use super::scripts::{Script, is_installed};
use crate::recording::Recording;
use crate::test::{CommandLine, FACTS, ORIGINAL, PLACEHOLDER, TestSettings, WorkingFolder};

const ORIGINAL_FILE: &str = "repro-original.spv";
const FACTS_FILE: &str = "repro-original.facts";

/// The test gets a copy, since some tests change or remove their file.
const PREPARATION: &str = r#"here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf -- "$work"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
shader=$work/candidate.spv
cp -- "${1:-$here/$usual}" "$shader" && mkdir "$work/tmp" && cd "$work" || exit 125
"#;

/// The script for the shader of this name, and the files that it needs beside that.
pub fn files(
    test: &TestSettings,
    scripts: &[Script],
    recording: &Recording,
    shader: &str,
) -> Vec<File> {
    let mut files = vec![File {
        is_executable: true,
        ..File::new("repro.sh", script(test, scripts, shader))
    }];
    files.push(File::new(ORIGINAL_FILE, recording.original()));
    files.extend(
        test.command
            .mentions(FACTS)
            .then(|| File::new(FACTS_FILE, recording.facts_file())),
    );
    files
}

/// The command for a reader, with the report's files in place of the placeholders.
pub fn in_short(command: &CommandLine, shader: &str) -> String {
    let command = command.about(ORIGINAL_FILE.as_ref(), FACTS_FILE.as_ref());
    let last = (!command.mentions(PLACEHOLDER)).then_some(shader);
    command
        .with_arguments(last)
        .to_string()
        .replace(PLACEHOLDER, shader)
}

fn script(test: &TestSettings, scripts: &[Script], shader: &str) -> Vec<u8> {
    let expected = test.matchers.to_string().replace(char::is_control, " ");
    let mut text = Vec::from(format!(
        "#!/bin/sh\n# Runs the test on {shader}, or on the shader given as an argument, and exits as the test does.\n\
         # The bug shows as {expected}.\nusual={shader}\n{PREPARATION}"
    ));
    if let Ok(folder) = std::env::current_dir()
        && test.working_folder == WorkingFolder::Ours
    {
        text.extend(
            [
                b"cd ",
                &*quote(folder.as_os_str().as_encoded_bytes()),
                b" 2>/dev/null\n",
            ]
            .concat(),
        );
    }

    let (command, mut line) = (&test.command, vec![]);
    for (at, word) in command.words().iter().enumerate() {
        let path = if at == 0 {
            command.program()
        } else {
            Path::new(word)
        };
        let absolute = || {
            quote(
                path::absolute(path)
                    .unwrap_or_default()
                    .as_os_str()
                    .as_encoded_bytes(),
            )
        };
        // On another machine, the archive has the script, and PATH may have the program.
        let elsewhere = match scripts.iter().find(|script| script.path == path) {
            Some(script) => Some([b"$here/", &*quote(script.copy.name.as_bytes())].concat()),
            None if at > 0 || is_installed(command) => None,
            None => Path::new(word)
                .file_name()
                .map(|name| quote(name.as_encoded_bytes())),
        };
        line.push(match elsewhere {
            Some(elsewhere) => {
                let (set, check) = (format!("file{at}="), format!("\n[ -f \"$file{at}\" ] || "));
                text.extend(
                    [
                        set.as_bytes(),
                        &absolute(),
                        check.as_bytes(),
                        set.as_bytes(),
                        &elsewhere,
                        b"\n",
                    ]
                    .concat(),
                );
                format!("\"$file{at}\"").into()
            }
            None if at == 0 => quote(word.as_encoded_bytes()),
            None if test.working_folder == WorkingFolder::Isolated && path.is_file() => absolute(),
            None => argument(word),
        });
    }
    line.extend((!command.mentions(PLACEHOLDER)).then(|| argument(PLACEHOLDER.as_ref())));
    text.push_str("TMPDIR=$work/tmp ");
    text.extend(line.join(&b' '));
    text.push_str(" </dev/null\n");
    text
}

/// One word for the shell, in which only the placeholders are not literal.
fn argument(word: &OsStr) -> Vec<u8> {
    let (original, facts) = (
        format!("\"$here/{ORIGINAL_FILE}\""),
        format!("\"$here/{FACTS_FILE}\""),
    );
    let placeholders = [
        (PLACEHOLDER, "\"$shader\""),
        (ORIGINAL, &original),
        (FACTS, &facts),
    ];
    let (mut text, mut rest) = (vec![], word.as_encoded_bytes());
    while let Some((at, name, value)) = placeholders
        .iter()
        .filter_map(|(name, value)| Some((rest.find(name)?, name, value)))
        .min()
    {
        text.extend(if at > 0 { quote(&rest[..at]) } else { vec![] });
        text.push_str(value);
        rest = &rest[at + name.len()..];
    }
    text.extend(if text.is_empty() || !rest.is_empty() {
        quote(rest)
    } else {
        vec![]
    });
    text
}

fn quote(word: &[u8]) -> Vec<u8> {
    // No argument or path holds the one byte that cannot be quoted.
    shlex::bytes::try_quote(word)
        .unwrap_or_default()
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_placeholders_are_expanded() {
        let argument = |word: &str| String::from_utf8(argument(word.as_ref())).unwrap();
        assert_eq!(argument(""), "''");
        assert_eq!(argument("{}"), r#""$shader""#);
        assert_eq!(
            argument("$(a) {}:{original}`b`"),
            r#"'$(a) '"$shader":"$here/repro-original.spv"'`b`'"#
        );
    }
}
