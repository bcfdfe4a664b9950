//! How the test is run and read: processes, temporary files, time limits, matchers and flakiness.

#![cfg(feature = "cli")]

mod common;

use std::collections::HashSet;

use common::bug::{BUG, is_decorated, unbroken_result};
use common::{SEQ, Sandbox, assert_says};

#[test]
fn each_run_has_its_own_group_temporary_folder_and_file_name() {
    let sandbox = Sandbox::with_test(&format!(
        r#"kill -s 0 -- -$$ && [ -d "$TMPDIR" ] && [ -z "$(ls -A "$TMPDIR")" ] || : > shared
        mkdir "$TMPDIR/locked"; : > "$TMPDIR/locked/file"; chmod 0 "$TMPDIR/locked"
        printf '%s\n%s\n' "$TMPDIR" "${{1##*/}}" >> names
        {BUG}"#
    ));
    sandbox.shrink(&[], 0);
    assert!(!sandbox.path("shared").exists());
    assert_eq!(
        sandbox.lines("names").iter().collect::<HashSet<_>>().len(),
        2 * sandbox.lines("log").len()
    );
    sandbox.assert_nothing_left();
}

#[test]
fn a_run_never_sees_what_an_earlier_one_left() {
    // Under `timeout` it has a process group of its own, and so outlives its run.
    let straggler =
        r#": > "$0/waiting"; until [ -e "$0/next" ]; do sleep 0.01; done; touch left "$0/written""#;
    let sandbox = Sandbox::with_test(&format!(
        r#"case $run in
            1) : > "$TMPDIR/left"; : > "$1.left" ;;
            2) cd "$TMPDIR"
               timeout 60 sh -c '{straggler}' "$here" > /dev/null 2>&1 &
               until [ -e "$here/waiting" ]; do sleep 0.01; done ;;
            3) : > next; until [ -e written ]; do sleep 0.01; done ;;
        esac
        [ $run = 1 ] || [ "$(ls -A "${{1%/*}}" "$TMPDIR" | grep -c left)" = 0 ] || : > "$here/shared"
        {BUG}"#
    ));
    sandbox.shrink(&["--timeout", "60"], 0);
    assert!(sandbox.path("written").exists() && !sandbox.path("shared").exists());
}

#[test]
fn keep_temps_keeps_them() {
    let sandbox =
        Sandbox::with_test(r#": > "$TMPDIR/mine"; printf '%s\n' "$TMPDIR/mine" "$1" >> kept"#);
    assert_says(
        &sandbox.shrink(&["--keep-temps"], 0),
        &["keeping temporary files in"],
    );
    let kept = sandbox.lines("kept");
    assert!(kept.len() >= 4 && kept.iter().all(|path| sandbox.path(path).exists()));
}

#[test]
fn a_child_that_outlives_the_test_is_ended_and_not_waited_for() {
    let sandbox = Sandbox::with_test("sleep 600 & echo $! >> pids");
    sandbox.shrink(&[], 0);
    sandbox.assert_nothing_left();
}

#[test]
fn a_timeout_ends_the_whole_group() {
    let sandbox = Sandbox::with_test("hang");
    assert_says(
        &sandbox.shrink(&["--timeout", "1"], 3),
        &["timed out", "--hang"],
    );
    sandbox.assert_nothing_left();
}

#[test]
fn the_time_limit_adapts_to_the_first_run() {
    let sandbox = Sandbox::with_test("[ $run = 1 ] || hang");
    let text = sandbox.run(
        &[
            SEQ,
            "--test",
            "./test.sh",
            "--no-validate",
            "--max-tests",
            "2",
        ],
        0,
    );
    assert_says(&text, &["1 candidate timed out", "--timeout"]);
    sandbox.assert_nothing_left();
}

#[test]
fn tests_that_are_no_longer_needed_are_cancelled() {
    let plain = Sandbox::with_test(BUG);
    plain.shrink(&[], 0);
    // Every guess that one job alone would not have made hangs.
    let sandbox = Sandbox::with_test(&format!(
        "grep -qxF \"$(cksum < \"$1\")\" needed || hang\n{BUG}"
    ));
    sandbox.write("needed", plain.read("log"));
    sandbox.shrink(&["-j", "4"], 0);
    assert!(sandbox.result() == plain.result() && !sandbox.lines("pids").is_empty());
    assert_eq!(sandbox.summary()["tests"]["timed_out"], 0);
    sandbox.assert_nothing_left();
}

#[test]
fn endless_output_does_not_block() {
    let sandbox = Sandbox::with_test("yes & echo $! >> pids; yes >&2");
    let text = sandbox.shrink(&["--timeout", "1"], 3);
    assert!(text.contains("timed out") && text.len() < 50_000);
    sandbox.assert_nothing_left();
}

#[test]
#[cfg(target_os = "linux")]
fn long_output_does_not_fill_memory() {
    let sandbox = Sandbox::with_test("head -c 400000000 /dev/zero; hang");
    let running = sandbox.start_until_hung(&mut sandbox.shrink_command(&[]));
    let status = std::fs::read_to_string(format!("/proc/{}/status", running.id())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    assert!(peak.unwrap().parse::<u32>().unwrap() < 100_000, "{status}");
    drop(running);
    sandbox.assert_nothing_left();
}

#[test]
fn a_test_that_cannot_start_is_an_error_that_names_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.sh", "#!/bin/sh\n");
    sandbox.executable("windows.sh", "#!/bin/sh\r\nexit 0\r\n");
    sandbox.executable("lost.sh", "#!/nonexistent/python\n");
    sandbox.executable("bare.sh", "\u{feff}#!/bin/sh\n");
    sandbox.script("inner.sh", "no-such-compiler \"$1\"");
    for (test, cause) in [
        ("./missing.sh", "was not found"),
        ("./plain.sh", "chmod +x"),
        ("./windows.sh", "CRLF"),
        ("./lost.sh", "/nonexistent/python"),
        ("./bare.sh", "does not start with #!"),
        ("./inner.sh", "no-such-compiler"),
        ("./tmp", "is a folder"),
        ("", "is empty"),
        ("cat 'open", "quote is not closed"),
        ("cat {} | wc", "`|`"),
        ("cat {} >copy", "`>copy`"),
        ("LIB=/opt/lib cat {}", "`LIB=/opt/lib`"),
    ] {
        let text = sandbox.run(&[SEQ, "--no-validate", "--test", test], 1);
        assert_says(&text, &["cannot start the test", cause]);
        assert!(!text.contains("not interesting") && !sandbox.path("shrunk").exists());
    }
}

#[test]
fn each_matcher_finds_the_same_result_as_a_script() {
    let (expected, _) = unbroken_result();
    for (failure, flags) in [
        ("kill -s SEGV $$", &["--crash"][..]),
        (
            r#"echo "cc: $1: ir.cpp:12: Assertion \`%$run at 0x7f$$' failed." >&2; exit 1"#,
            &["--crash"],
        ),
        ("echo \"error: bad id $run\"", &["--grep", "^error: bad"]),
        ("echo \"error: bad id $run\" >&2", &["--grep", r"id \d+$"]),
        ("exit 42", &["--exit-code", "42"]),
    ] {
        let sandbox = Sandbox::with_test(&format!("ulimit -c 0; if {BUG}; then {failure}; fi"));
        sandbox.shrink(flags, 0);
        assert!(sandbox.result() == expected, "{failure}");
    }
}

#[test]
fn crash_knows_panics_and_sanitizers_but_not_plain_errors() {
    for (output, status) in [
        ("thread 'main' panicked at lib.rs:1:2:", 0),
        (
            "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020",
            0,
        ),
        ("a.cpp:3:4: runtime error: signed integer overflow", 0),
        ("error: unsupported capability", 3),
    ] {
        Sandbox::with_test(&format!("echo \"{output}\" >&2; exit 1"))
            .shrink(&["--crash", "--max-tests", "1"], status);
    }
}

#[test]
fn hang_wants_a_run_that_reaches_the_limit() {
    let sandbox = Sandbox::with_test("hang");
    sandbox.shrink(&["--hang", "--timeout", "0.5", "--max-tests", "2"], 0);
    assert!(sandbox.summary()["transformations"]["remaining"].as_u64() < Some(189));
    sandbox.assert_nothing_left();
    assert_says(
        &Sandbox::with_test("true").shrink(&["--hang"], 3),
        &["a hang", "exit status 0"],
    );
}

#[test]
fn matchers_combine() {
    let sandbox = Sandbox::with_test("has 185 && echo oops\nhas 231 && has 461 && exit 5");
    sandbox.shrink(&["--grep", "oops", "--exit-code", "5"], 0);
    assert!(sandbox.result() == unbroken_result().0);
}

#[test]
fn grep_finds_a_line_in_the_middle_of_long_output() {
    let sandbox = Sandbox::with_test("yes | head -c 2000000; echo needle; yes | head -c 2000000");
    sandbox.shrink(&["--grep", "needle", "--max-tests", "1"], 0);
    assert_eq!(sandbox.summary()["signature"], "needle");
}

/// The bug hides two common ones.
fn three_bugs() -> Sandbox {
    Sandbox::with_test(&format!(
        r#"if {BUG}; then what=rare; elif has 185; then what=common; else what=other; fi
        [ $(wc -c < "$1") = $(wc -c < original.spv) ] || echo "Assertion $what failed on %$run at 0x$$""#
    ))
}

#[test]
fn a_rare_bug_does_not_slip_into_a_common_one() {
    for flags in [&["--crash"][..], &["--grep", "Assertion"]] {
        let sandbox = three_bugs();
        sandbox.shrink(flags, 0);
        sandbox.assert_whole_result();
        let summary = sandbox.summary();
        assert_eq!(summary["signature"], "Assertion rare failed on %ID at N");
        assert_eq!(sandbox.list("shrunk/other-bugs").len(), 2);
        for (other, what) in summary["other_bugs"]
            .as_array()
            .unwrap()
            .iter()
            .zip(["common", "other"])
        {
            assert_says(other["signature"].as_str().unwrap(), &[what]);
            let (shader, _) =
                sandbox.replay(&[&format!("shrunk/{}", other["bundle"].as_str().unwrap())]);
            assert!(!Sandbox::has_bug(&shader) && is_decorated(&shader, 185) == (what == "common"));
        }
    }
}

#[test]
fn any_failure_lets_it_slip() {
    let sandbox = three_bugs();
    sandbox.shrink(&["--crash", "--any-failure"], 0);
    assert!(!Sandbox::has_bug(&sandbox.result()[0]));
}

#[test]
fn isolate_gives_each_run_a_fresh_folder_with_a_fixed_name() {
    let sandbox = Sandbox::with_test(&format!(
        "[ ! -e litter ] && [ ! -e {SEQ} ] && cmp candidate.spv \"$1\" || exit 1\n: > litter\n{BUG}"
    ));
    sandbox.shrink(&["--isolate", "-j", "2"], 0);
    assert!(sandbox.result() == unbroken_result().0);
    sandbox.assert_nothing_left();
    // A script named as an argument is still found from there.
    sandbox.run(
        &[
            SEQ,
            "--no-validate",
            "--isolate",
            "--force",
            "--max-tests",
            "1",
            "--test",
            "sh test.sh",
        ],
        0,
    );
}

#[test]
fn repeat_takes_any_interesting_run() {
    let flaky = format!("[ $((run % 3)) = 0 ] && {BUG}");
    assert_says(&Sandbox::with_test(&flaky).shrink(&[], 3), &["--repeat"]);
    let sandbox = Sandbox::with_test(&flaky);
    assert!(!sandbox.shrink(&["--repeat", "3"], 0).contains("flaky"));
    assert!(sandbox.result() == unbroken_result().0);
}

#[test]
fn a_script_that_its_interpreter_cannot_run_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("windows", "true\r\n");
    for (test, cause) in [
        ("sh absent", "absent was not found"),
        ("sh windows", "CRLF"),
        ("cat {}|true", "not run by a shell"),
    ] {
        assert_says(&sandbox.run(&[SEQ, "--test", test], 1), &[cause]);
    }
}

#[test]
fn the_wanted_line_is_found_after_many_others() {
    let noise = "n=0; while [ $((n += 1)) -lt 150 ]; do echo error: noise $n; done";
    let sandbox = Sandbox::with_test(&format!(
        "[ $run = 1 ] || {{ {noise}; }}\nif {BUG}; then echo error: the bug; fi"
    ));
    sandbox.shrink(&["--grep", "error:"], 0);
    assert!(sandbox.result() == unbroken_result().0);
}
