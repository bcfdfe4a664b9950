//! Telling one failure from another.

use std::collections::HashSet;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

const LONGEST: usize = 500;
/// How many different matching lines of one run are compared.
pub const MOST_LINES: usize = 100;

/// Stands between a signal and the frames where it was raised.
const BEFORE_FRAMES: &str = " in ";

pub fn with_frames(signal: &str, frames: &str) -> String {
    format!("{signal}{BEFORE_FRAMES}{frames}")
}

/// Whether it is only a signal's name, which many bugs share.
pub fn is_vague(signature: &str) -> bool {
    signature.starts_with("SIG") && signature.bytes().all(|it| it.is_ascii_uppercase())
}

/// Whether two builds of one tool fail alike. Folders, line numbers and offsets differ between them.
pub fn is_same_in_another_build(first: &str, second: &str) -> bool {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)[\w./+-]*/|:\d+|\+0x[[:xdigit:]]+").expect("the pattern is valid")
    });
    let [first, second] = [first, second].map(|it| PLACE.replace_all(it.as_bytes(), b""));
    first == second
}

/// The different signatures of the lines that match.
pub fn of_matches(pattern: &Regex, output: &[u8]) -> Vec<String> {
    let mut seen = HashSet::new();
    matching_lines(pattern, output)
        .filter(|line| seen.insert(line.clone()))
        .take(MOST_LINES)
        .collect()
}

pub fn matching_lines(pattern: &Regex, output: &[u8]) -> impl Iterator<Item = String> {
    pattern.find_iter(output).map(|found| {
        let start = output[..found.start()]
            .rfind_byte(b'\n')
            .map_or(0, |at| at + 1);
        let last = found.end().saturating_sub(1).max(found.start());
        let end = output[last..]
            .find_byte(b'\n')
            .map_or(output.len(), |at| last + at);
        // Of a very long line, the part around the match is what tells.
        normalise(
            &output[start.max(found.start().saturating_sub(LONGEST / 2))
                ..end.min(found.start() + 4 * LONGEST)],
        )
    })
}

/// Takes out what differs between runs that fail in the same way.
fn normalise(line: &[u8]) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u)
              (?<kept>    \.(?:c|cc|cpp|cxx|h|hpp|rs|py|go|mm?)(?::\d+)+ | \b[A-Z]+\d+\b | \bVUID-[\w-]+ )
            | (?<colour>  \x1b\[[\d;]*m )
            | (?<temp>    (?:\$TMPDIR|/tmp)/[^\s:'\x22]+ )
            | (?<id>      \d+\[%[\w.]+\] | %[\w.]+ )
            | (?<address> \b0[xX][[:xdigit:]]+ | \b[[:xdigit:]]{8,}\b )
            | -?\d+(?:\.\d+)?";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let plain = VARYING.replace_all(line, |found: &regex::bytes::Captures| {
        let stand_ins = [("colour", ""), ("temp", "FILE"), ("id", "%ID")];
        let stand_in = stand_ins
            .iter()
            .find(|(group, _)| found.name(group).is_some())
            .map_or("N", |(_, text)| text);
        found
            .name("kept")
            .map_or(stand_in.as_bytes(), |kept| kept.as_bytes())
            .to_vec()
    });
    plain
        .to_str_lossy()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .take(LONGEST)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_addresses_ids_and_counts_but_not_source_lines() {
        assert_eq!(
            normalise(b"\x1b[31merror\x1b[0m: line 41: '12[%foo]' at 0x7ffd10 in /tmp/x1/a.spv,  _77 (cfg.cpp:310) E0308"),
            "error: line N: '%ID' at N in FILE _N (cfg.cpp:310) E0308"
        );
    }

    #[test]
    fn another_build_may_move_a_failure_but_not_change_it() {
        let stored = "SIGABRT: cc: /a/ir.cpp:12: Assertion `x' failed.";
        let is_same = |now| is_same_in_another_build(stored, now);
        assert!(is_same(
            "SIGABRT: cc: ../b/ir.cpp:40: Assertion `x' failed."
        ));
        assert!(!is_same("SIGABRT: cc: /a/ir.cpp:12: Assertion `y' failed."));
        assert!(is_same_in_another_build(
            "SIGSEGV in f < cc+0x1a",
            "SIGSEGV in f < cc+0x2b"
        ));
        assert!(is_vague("SIGSEGV") && !is_vague("SIGSEGV in f") && !is_vague(stored));
    }
}
