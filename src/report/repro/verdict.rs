//! How `repro.sh` tells whether the bug showed: the test's matchers, as far as a shell can apply them.

use super::{Lines, quote};
use crate::engine::Outcome;
use crate::pipeline::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS};
use crate::report::Redaction;
use crate::test::{TestSettings, TimeLimit, vulkan};

/// A shorter part of a message is used only if there is no other.
const TELLING_LENGTH: usize = 12;
const SHORTEST_MARK: usize = 4;

/// What real Amber prints for an expectation that fails.
pub const AMBER_UNMET: &str =
    "Probe failed|Verifier failed|Buffers have different values|greater than tolerance";

/// Sets what the script's loop reads, and defines `fails`.
pub fn write(lines: &mut Lines, outcome: &Outcome, test: &TestSettings, redaction: &Redaction) {
    let (matchers, summary) = (&test.matchers, &outcome.summary);
    let rate = summary.hit_rate.map(|it| it.runs_to_reproduce);
    let runs = rate.unwrap_or(test.repetition.fixed_runs()).max(1);
    lines.add([format!("runs={runs}").as_bytes()]);

    let output = outcome.failure.as_ref().map_or("", |it| &it.output);
    let mark = summary.signature.as_ref().and_then(|it| mark(it, output));
    let mut conditions = vec![];
    if matchers.crash {
        let is_signal = summary
            .signature
            .as_ref()
            .is_some_and(|it| it.starts_with("SIG"));
        conditions.push(match mark {
            Some(ref mark) if matchers.any_failure => {
                let mark = String::from_utf8_lossy(&quote(mark.as_bytes())).into_owned();
                format!("{{ died || printed -F -e {mark}; }}")
            }
            Some(_) if !is_signal => "{ died || has_mark; }".into(),
            None if !is_signal => r#"[ "$status" != 0 ]"#.into(),
            _ => "died".into(),
        });
    }
    if let Some(pattern) = &matchers.grep {
        // grep would take each line for a pattern of its own.
        let pattern = pattern.as_str().replace('\n', r"\n");
        let pattern = redaction.replace(pattern.as_bytes(), |_, _| ".*");
        lines.add([b"pattern=", &*quote(&pattern)]);
        conditions.push("has_match".into());
    }
    if let (true, TimeLimit::Fixed(limit)) = (matchers.hang, test.time_limit()) {
        let limit = format!("limit='timeout -k 2 {}'", limit.as_secs_f64());
        lines.add([b"need timeout && ", limit.as_bytes()]);
        conditions.push("has_hung".into());
    }
    let status = matchers.exit_code.or(conditions.is_empty().then_some(0));
    conditions.extend(status.map(|status| format!(r#"[ "$status" = {status} ]"#)));
    if let Some(mark) = mark.filter(|_| !matchers.any_failure) {
        lines.add([b"mark=", &*quote(mark.as_bytes())]);
    }
    lines.add([format!("fails() {{ {}; }}", conditions.join(" && ")).as_bytes()]);
    if test.command.is_own(vulkan::SUBCOMMAND) {
        let statuses = format!("{BAD_INPUT_STATUS} | {CANNOT_RUN_STATUS} | 125");
        let function =
            format!("cannot_tell() {{ case $status in {statuses}) ;; *) false ;; esac; }}");
        lines.add([function.as_bytes()]);
    }
}

/// Words of the signature that the failure prints as they are, on any machine. The end of a message
/// tells most: its start names files and functions.
fn mark(signature: &str, output: &str) -> Option<String> {
    let is_steady = |word: &&str| {
        !word.contains(|c: char| c.is_ascii_digit() || "/%".contains(c)) && output.contains(word)
    };
    let words = Vec::from_iter(signature.split(' '));
    let mut pieces: Vec<String> = vec![];
    let mut is_open = false;
    for word in &words {
        let longer = pieces
            .last()
            .filter(|_| is_open)
            .map(|it| format!("{it} {word}"));
        is_open = is_steady(word);
        match longer.filter(|it| is_open && output.contains(it.as_str())) {
            Some(longer) => *pieces.last_mut()? = longer,
            None => pieces.extend(is_open.then(|| word.to_string())),
        }
        is_open &= !word.ends_with(':');
    }
    let last_telling = pieces.iter().rfind(|it| it.len() >= TELLING_LENGTH);
    let longest = pieces.iter().max_by_key(|it| it.len());
    let mark = last_telling.or(longest)?;
    (mark.len() >= SHORTEST_MARK && !mark.contains('\0')).then(|| mark.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_holds_nothing_that_varies() {
        assert_eq!(
            mark(
                "SIGABRT: cc: /src/a.cpp:9: void lower(Block): Assertion `depth < N' failed.",
                "cc: /src/a.cpp:9: void lower(Block): Assertion `depth < 8' failed."
            )
            .unwrap(),
            "Assertion `depth <"
        );
        assert_eq!(
            mark("error: id %ID is bad", "error: id %7 is bad").unwrap(),
            "is bad"
        );
        assert_eq!(mark("SIGSEGV", "Segmentation fault"), None);
    }
}
