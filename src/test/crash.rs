//! Recognising the ways in which compilers and drivers say that they have crashed.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{Run, signature};

/// Which reports a signature may quote. A reduction keeps the rules that it began with, since new
/// ones would give its failure another signature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rules {
    /// Those of release 0.1.0, whose checkpoints name none: what languages and sanitizers print.
    #[default]
    Runtimes,
    /// Also glibc's allocator and shader compilers.
    Compilers,
}

impl Rules {
    pub const LATEST: Rules = Rules::Compilers;
}

struct Report {
    since: Rules,
    headline: Regex,
    /// Lines elsewhere in the output, each of which is one error of that report.
    details: Option<Regex>,
}

/// The most telling first.
fn reports() -> &'static [Report] {
    use Rules::{Compilers, Runtimes};
    static REPORTS: LazyLock<Vec<Report>> = LazyLock::new(|| {
        let regex = |text: &str| Regex::new(&format!("(?-u){text}")).expect("the pattern is valid");
        let report = |since, headline| Report {
            since,
            headline: regex(headline),
            details: None,
        };
        vec![
            report(Runtimes, r"SUMMARY: \w+Sanitizer"),
            report(
                Runtimes,
                r"(ERROR|WARNING): \w+Sanitizer|:\d+: runtime error: ",
            ),
            // Rust, and so naga; and Go.
            report(Runtimes, r"panicked at (.*:\r?\n.*)?|(?m:^panic: )"),
            // Mesa names the pass, and then prints the whole shader with its errors in between.
            Report {
                details: Some(regex(r"error: .*\(\S*nir_validate\.c:\d+\)")),
                ..report(Compilers, r"NIR validation failed")
            },
            // Only its debug builds name the file. The message is on the line after.
            report(Compilers, r"SPIR-V parsing FAILED:(\s+In file .*)?\s+.*"),
            // Tint, DXC and Slang.
            report(Compilers, r"(?i)internal compiler error\b"),
            report(
                Compilers,
                r"generated SPIR-V is invalid: |failed to (legalize|optimize) SPIR-V: ",
            ),
            report(
                Compilers,
                r"Slang compilation aborted due to|encountered in Slang compiler: ",
            ),
            report(
                Compilers,
                r"\binternal error( \d+|\[E\d+\]): |internal naga error: ",
            ),
            report(
                Runtimes,
                r"(?i)\bassert(ion)?\b.*\b(fail|failed|failure)\b|\bfailed assertion\b|\bassertion *error\b|\bcheck failed: ",
            ),
            report(
                Runtimes,
                r"terminate called .*(\n +what\(\).*)?|terminating (due to|with) uncaught",
            ),
            report(
                Compilers,
                concat!(
                    r"(?m)^(malloc|calloc|realloc|free|malloc_consolidate|munmap_chunk|mremap_chunk|tcache_thread_shutdown)\(\): ",
                    r"|^(double free or corruption|corrupted (size vs\.|double-linked list)|invalid fastbin entry)",
                    r"|\*\*\* (stack smashing|buffer overflow) detected|Fatal glibc error: ",
                ),
            ),
            report(
                Runtimes,
                r"UNREACHABLE executed|LLVM ERROR: |the driver failed in vk",
            ),
        ]
    });
    &REPORTS
}

/// All lines that a signature may quote.
pub fn patterns() -> impl Iterator<Item = &'static Regex> {
    let both = |report: &'static Report| [Some(&report.headline), report.details.as_ref()];
    reports().iter().flat_map(both).flatten()
}

/// Empty unless the run died of a signal or reported a crash. A report of several errors gives one
/// signature for each, since a smaller shader may keep any of them.
pub fn signatures(run: &Run, rules: Rules) -> Vec<String> {
    let known = reports().iter().filter(|report| report.since <= rules);
    let lines = known
        .map(|it| it.lines(&run.output))
        .find(|it| !it.is_empty());
    match (
        run.ending.signal().filter(|it| !it.is_from_outside()),
        lines,
    ) {
        (Some(signal), Some(lines)) => lines.iter().map(|it| format!("{signal}: {it}")).collect(),
        (Some(signal), None) => vec![signal.to_string()],
        (None, lines) => lines.unwrap_or_default(),
    }
}

impl Report {
    fn lines(&self, output: &[u8]) -> Vec<String> {
        // A test suite's closing count of assertions is no failure.
        let is_no_count = |line: &String| !line.contains("N passed");
        let Some(headline) = signature::matching_lines(&self.headline, output).find(is_no_count)
        else {
            return vec![];
        };
        let details = self
            .details
            .iter()
            .flat_map(|it| signature::of_matches(it, output));
        let lines = Vec::from_iter(details.map(|detail| format!("{headline}: {detail}")));
        if lines.is_empty() {
            vec![headline]
        } else {
            lines
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::sys::{Ending, Signal};

    const FAILED: Ending = Ending::Exited(1);
    const ABORTED: Ending = Ending::Signalled(Signal::ABRT);

    fn under(rules: Rules, ending: Ending, output: &str) -> Vec<String> {
        let run = Run {
            ending,
            output: output.into(),
            duration: Duration::ZERO,
        };
        signatures(&run, rules)
    }

    fn crash(ending: Ending, output: &str) -> Vec<String> {
        under(Rules::LATEST, ending, output)
    }

    #[test]
    fn recognises_signals_assertions_panics_and_sanitizers() {
        assert_eq!(crash(Ending::Signalled(Signal::SEGV), ""), ["SIGSEGV"]);
        assert_eq!(
            crash(Ending::Exited(139), "Segmentation fault"),
            ["SIGSEGV"]
        );
        assert_eq!(
            crash(ABORTED, "noise\ncc: a.cpp:9: f(): Assertion `x' failed.\n"),
            ["SIGABRT: cc: a.cpp:9: f(): Assertion `x' failed."]
        );
        assert_eq!(
            crash(
                FAILED,
                "thread 'main' (812) panicked at src/a.rs:3:5:\nindex 7 is out\nnote: run with"
            ),
            ["thread 'main' (N) panicked at src/a.rs:3:5: index N is out"]
        );
        assert_eq!(
            crash(
                FAILED,
                "==12==ERROR: AddressSanitizer: SEGV\nSUMMARY: AddressSanitizer: SEGV a.c:4 in f"
            ),
            ["SUMMARY: AddressSanitizer: SEGV a.c:4 in f"]
        );
    }

    #[test]
    fn plain_errors_are_no_crashes() {
        for output in [
            "error: unsupported capability",
            "Assertion checks: 12 passed, 0 failed",
            "a.slang(3): error 30015: undefined identifier 'x'.",
            "calling free(): done",
        ] {
            assert!(crash(FAILED, output).is_empty(), "{output}");
        }
    }

    #[test]
    fn each_error_of_nirs_validator_is_a_signature_with_the_pass() {
        let output = "NIR validation failed after nir_opt_if\n2 errors:\nshader: MESA_SHADER_FRAGMENT\n\
                      32 %7 = phi\nerror: a == b (../nir/nir_validate.c:766)\n\
                      1 additional errors:\nerror: !c (../nir/nir_validate.c:1207)\n";
        let headline = "SIGABRT: NIR validation failed after nir_opt_if: error:";
        assert_eq!(
            crash(ABORTED, output),
            [
                format!("{headline} a == b (../nir/nir_validate.c:766)"),
                format!("{headline} !c (../nir/nir_validate.c:1207)")
            ]
        );
    }

    #[test]
    fn mesas_front_end_is_quoted_without_the_offset() {
        let rest = "    Type mismatch for SPIR-V value %23\n    640 bytes into the SPIR-V binary\n\
                    error: the driver failed in vkCreateGraphicsPipelines: ERROR_UNKNOWN";
        assert_eq!(
            crash(FAILED, &format!("SPIR-V parsing FAILED:\n{rest}")),
            ["SPIR-V parsing FAILED: Type mismatch for SPIR-V value %ID"]
        );
        assert_eq!(
            crash(
                FAILED,
                &format!("SPIR-V parsing FAILED:\r\n    In file vtn_cfg.c:88\r\n{rest}")
            ),
            ["SPIR-V parsing FAILED: In file vtn_cfg.c:88 Type mismatch for SPIR-V value %ID"]
        );
    }

    #[test]
    fn compilers_and_the_allocator_are_quoted_by_their_telling_line() {
        for line in [
            "src/tint/ir/a.cc:88 internal compiler error: TINT_UNREACHABLE no type",
            "Internal compiler error: LLVM Assert",
            "dxc failed : Internal Compiler Error - Cast of incompatible type!",
            "fatal error: generated SPIR-V is invalid: Expected Result Type to be a pointer",
            "error[E99997]: Slang compilation aborted due to an exception of InternalError: unexpected: a",
            "internal naga error: module should not have validated: a",
            "malloc(): corrupted top size",
            "realloc(): invalid next size",
            "double free or corruption (out)",
            "*** stack smashing detected ***: terminated",
        ] {
            let output = format!("note 99999: an internal error threw an exception\n{line}\nbye\n");
            assert_eq!(crash(ABORTED, &output), [format!("SIGABRT: {line}")]);
            assert_eq!(under(Rules::Runtimes, ABORTED, &output), ["SIGABRT"]);
        }
    }
}
