//! Telling one failure from another.

use std::collections::HashSet;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Run;

const LONGEST: usize = 500;
/// How many different matching lines of one run are compared.
pub const MOST_LINES: usize = 100;

/// Lines that report a crash, the most telling first.
pub fn report_patterns() -> &'static [Regex] {
    static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
        [
            r"SUMMARY: \w+Sanitizer",
            r"(ERROR|WARNING): \w+Sanitizer|:\d+: runtime error: ",
            r"panicked at (.*:\r?\n.*)?|(?m:^panic: )",
            r"(?i)\bassert(ion)?\b.*\b(fail|failed|failure)\b|\bfailed assertion\b|\bassertion *error\b|\bcheck failed: ",
            r"terminate called .*(\n +what\(\).*)?|terminating (due to|with) uncaught",
            r"UNREACHABLE executed|LLVM ERROR: |the driver failed in vk",
        ]
        .map(|pattern| Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid"))
    });
    &*PATTERNS
}

/// `None` unless the run died of a signal or reported a crash.
pub fn of_crash(run: &Run) -> Option<String> {
    let signal = run.ending.signal().filter(|it| !it.is_from_outside());
    let is_no_tally = |line: &String| !line.contains("N passed");
    let report = report_patterns()
        .iter()
        .find_map(|pattern| matching_lines(pattern, &run.output).find(is_no_tally));
    let parts: Vec<String> = signal
        .map(|it| it.to_string())
        .into_iter()
        .chain(report)
        .collect();
    (!parts.is_empty()).then(|| parts.join(": "))
}

/// The different signatures of the lines that match.
pub fn of_matches(pattern: &Regex, output: &[u8]) -> Vec<String> {
    let mut seen = HashSet::new();
    matching_lines(pattern, output)
        .filter(|line| seen.insert(line.clone()))
        .take(MOST_LINES)
        .collect()
}

fn matching_lines(pattern: &Regex, output: &[u8]) -> impl Iterator<Item = String> {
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
    use std::time::Duration;

    use super::*;
    use crate::sys::{Ending, Signal};

    fn crash(ending: Ending, output: &str) -> Option<String> {
        of_crash(&Run {
            ending,
            output: output.into(),
            duration: Duration::ZERO,
        })
    }

    #[test]
    fn drops_addresses_ids_and_counts_but_not_source_lines() {
        assert_eq!(
            normalise(b"\x1b[31merror\x1b[0m: line 41: '12[%foo]' at 0x7ffd10 in /tmp/x1/a.spv,  _77 (cfg.cpp:310) E0308"),
            "error: line N: '%ID' at N in FILE _N (cfg.cpp:310) E0308"
        );
    }

    #[test]
    fn recognises_signals_assertions_panics_and_sanitizers() {
        let failed = Ending::Exited(1);
        assert_eq!(
            crash(Ending::Signalled(Signal::SEGV), "").unwrap(),
            "SIGSEGV"
        );
        assert_eq!(
            crash(Ending::Exited(139), "Segmentation fault").unwrap(),
            "SIGSEGV"
        );
        assert_eq!(
            crash(
                Ending::Signalled(Signal::ABRT),
                "noise\ncc: a.cpp:9: f(): Assertion `x' failed.\n"
            )
            .unwrap(),
            "SIGABRT: cc: a.cpp:9: f(): Assertion `x' failed."
        );
        assert_eq!(
            crash(
                failed,
                "thread 'main' (812) panicked at src/a.rs:3:5:\nindex 7 is out\nnote: run with"
            )
            .unwrap(),
            "thread 'main' (N) panicked at src/a.rs:3:5: index N is out"
        );
        assert_eq!(
            crash(
                failed,
                "==12==ERROR: AddressSanitizer: SEGV\nSUMMARY: AddressSanitizer: SEGV a.c:4 in f"
            )
            .unwrap(),
            "SUMMARY: AddressSanitizer: SEGV a.c:4 in f"
        );
        assert_eq!(crash(failed, "error: unsupported capability"), None);
        assert_eq!(
            crash(Ending::Exited(0), "Assertion checks: 12 passed, 0 failed"),
            None
        );
    }
}
