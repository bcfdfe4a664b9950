//! The main command: its result, its test's command line, validation, exit statuses and progress.

#![cfg(feature = "cli")]

mod common;

use common::bug::{BUG, unbroken_result};
use common::{SEQ, Sandbox, assert_says, finish};

#[test]
fn the_result_passed_the_test_and_no_single_transformation_can_go() {
    let sandbox = Sandbox::with_test(&format!("{BUG} && cp \"$1\" passed-$run.spv"));
    let text = sandbox.shrink(&[], 0);
    assert_says(
        &text,
        &[
            "Shrunk 189 transformations to",
            "decorate %185 with NoContraction",
            "shrunk/reduced.spv",
        ],
    );
    sandbox.assert_whole_result();
    sandbox.assert_nothing_left();
    let mut passed = sandbox
        .list("")
        .into_iter()
        .filter(|name| name.starts_with("passed-"));
    assert!(passed.any(|name| sandbox.read(name) == sandbox.result()[0]));

    let summary = sandbox.summary();
    assert_eq!(
        (&summary["status"], &summary["confirmed"]),
        (&"minimal".into(), &true.into())
    );
    assert_eq!(summary["tests"]["runs"], sandbox.lines("log").len());
    let sequence = sandbox
        .command(&["show", "shrunk/reduced.pb", "--json"])
        .output()
        .unwrap()
        .stdout;
    let sequence: serde_json::Value = serde_json::from_slice(&sequence).unwrap();
    let count = sequence["transformation"].as_array().unwrap().len();
    assert!(count >= 3 && summary["transformations"]["remaining"] == count);
    for removed in 0..count {
        let mut fewer = sequence.clone();
        fewer["transformation"]
            .as_array_mut()
            .unwrap()
            .remove(removed);
        sandbox.write("fewer.json", fewer.to_string());
        assert!(
            !Sandbox::has_bug(&sandbox.replay(&["fewer.json"]).0),
            "number {removed} can go"
        );
    }
}

#[test]
fn only_the_confirmation_tests_the_same_bytes_again() {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.shrink(&[], 0);
    assert_eq!(sandbox.repeated_runs(), 1);
    let sandbox = Sandbox::with_test(BUG);
    sandbox.shrink(&["--no-confirm"], 0);
    assert_eq!(sandbox.repeated_runs(), 0);
}

#[test]
fn any_number_of_jobs_gives_the_same_result() {
    let (expected, _) = unbroken_result();
    for jobs in ["2", "3", "8"] {
        // Verdicts come in out of order.
        let sandbox = Sandbox::with_test(&format!("sleep 0.0$((run % 4))\n{BUG}"));
        sandbox.shrink(&["-j", jobs], 0);
        assert!(sandbox.result() == expected, "-j {jobs} differs");
        sandbox.assert_nothing_left();
    }
}

#[test]
fn one_test_runs_at_a_time_unless_more_are_asked_for() {
    let sandbox = Sandbox::with_test(&format!(
        "mkdir busy || : > overlap\nsleep 0.01; rmdir busy\n{BUG}"
    ));
    sandbox.shrink(&[], 0);
    assert!(!sandbox.path("overlap").exists());
}

#[test]
fn max_tests_is_never_exceeded() {
    for jobs in ["1", "4"] {
        let sandbox = Sandbox::with_test(BUG);
        assert_says(
            &sandbox.shrink(&["--max-tests", "6", "-j", jobs], 0),
            &["--max-tests", "--resume"],
        );
        assert!((2..=6).contains(&sandbox.lines("log").len()));
        assert_eq!(sandbox.summary()["status"], "test_limit");
        sandbox.assert_whole_result();
    }
}

#[test]
fn the_command_is_split_as_by_a_shell_but_not_run_by_one() {
    let sandbox = Sandbox::new();
    sandbox.script("my test.sh", "pwd -P > seen; printf '%s\\n' \"$@\" >> seen");
    let seen = |test: &str| {
        sandbox.run(
            &[
                SEQ,
                "--no-validate",
                "--force",
                "--max-tests",
                "1",
                "--test",
                test,
            ],
            0,
        );
        sandbox.lines("seen")
    };
    let is_candidate = |path: &str| path.starts_with('/') && path.ends_with(".spv");

    let lines = seen(r#"'./my test.sh' "a b" $HOME * '|'"#);
    assert_eq!(
        lines[0],
        sandbox.path("").canonicalize().unwrap().to_str().unwrap()
    );
    assert_eq!(lines[1..5], ["a b", "$HOME", "*", "|"]);
    assert!(lines.len() == 6 && is_candidate(&lines[5]));

    let lines = seen(r"my\ test.sh --in={} last");
    assert!(is_candidate(lines[1].strip_prefix("--in=").unwrap()) && lines[2..] == ["last"]);
    assert!(is_candidate(&seen("my test.sh")[1]));
}

#[test]
fn a_script_in_the_current_folder_wins_over_a_program_of_its_name() {
    let sandbox = Sandbox::new();
    sandbox.script("test", "echo mine; exit 1");
    assert_says(
        &sandbox.run(&[SEQ, "--no-validate", "--test", "test"], 3),
        &["./test", "mine"],
    );
}

#[test]
fn a_full_variant_that_is_not_interesting_is_status_3() {
    let sandbox = Sandbox::with_test("echo to stdout; echo to stderr >&2; exit 7");
    let text = sandbox.shrink(&[], 3);
    assert_says(
        &text,
        &[
            "not interesting",
            "./test.sh",
            "exit status 7",
            "to stdout",
            "to stderr",
        ],
    );
    assert!(!sandbox.path("shrunk").exists());
    sandbox.assert_nothing_left();
}

#[test]
fn says_when_the_original_alone_is_interesting() {
    let sandbox = Sandbox::with_test("true");
    assert_says(
        &sandbox.shrink(&[], 0),
        &["original shader alone is interesting"],
    );
    assert!(sandbox.result()[0] == sandbox.read("original.spv"));
    assert_eq!(sandbox.summary()["original_is_interesting"], true);
}

#[test]
fn wrong_usage_is_status_2() {
    let sandbox = Sandbox::with_test(BUG);
    assert_says(&sandbox.run(&[], 2), &["Usage"]);
    assert_says(&sandbox.run(&[SEQ], 2), &["--test"]);
    for flags in [
        ["-j", "0"],
        ["--timeout", "0"],
        ["--timeout", "nan"],
        ["--grep", "("],
        ["--resume", "--force"],
    ] {
        assert_says(&sandbox.shrink(&flags, 2), &[flags[0]]);
    }
    assert!(sandbox.lines("log").is_empty());
}

#[test]
fn a_pipe_gets_plain_lines_of_progress() {
    let output = Sandbox::with_test(BUG)
        .shrink_command(&[])
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    let line = regex::Regex::new(
        r"(?m)^\[ *[\d.]+ s\] [a-z ]+: \d+ transformations? left, .*\d+ tests? run$",
    )
    .unwrap();
    assert!(
        line.find_iter(&text).count() > 2 && !text.contains(['\r', '\x1b']),
        "{text}"
    );
}

/// Makes a validator of a script as [`Sandbox::test_script`] writes them, and then writes the test.
fn with_validator(validator: &str, test: &str) -> Sandbox {
    let sandbox = Sandbox::with_test(validator);
    sandbox.executable("check.sh", sandbox.read("test.sh"));
    sandbox.script(
        "bin/spirv-val",
        "echo \"$@\" >> arguments\nfor last; do :; done\nexec ./check.sh \"$last\"",
    );
    sandbox.test_script(test);
    sandbox
}

#[test]
fn spirv_val_is_found_on_path_and_gets_the_relaxing_flags() {
    let sandbox = with_validator("true", "true");
    let mut command = sandbox.command(&[
        SEQ,
        "--test",
        "./test.sh",
        "--scalar-block-layout",
        "--relax-struct-store",
    ]);
    finish(command.env("PATH", sandbox.path("bin")), 0);
    let calls = sandbox.lines("arguments");
    assert!(calls.len() >= 2);
    calls
        .iter()
        .for_each(|call| assert_says(call, &["--scalar-block-layout", "--relax-struct-store"]));
}

#[test]
fn says_once_that_spirv_val_is_absent() {
    let sandbox = Sandbox::with_test("true");
    let text = finish(
        sandbox
            .command(&[SEQ, "--test", "./test.sh"])
            .env("PATH", "/nonexistent"),
        0,
    );
    assert_eq!(text.matches("spirv-val").count(), 1, "{text}");
}

#[test]
fn an_invalid_original_or_variant_is_reported_with_the_way_on() {
    for (validator, culprit) in [("false", "the original"), ("! has 185", "the variant")] {
        let sandbox = with_validator(
            &format!("echo 'error: line 9: no good' >&2; {validator}"),
            BUG,
        );
        let expected = [culprit, "error: line 9: no good", "--no-validate"];
        assert_says(
            &sandbox.shrink(&["--validator", "bin/spirv-val"], 1),
            &expected,
        );
        assert_says(
            &sandbox.run(
                &[
                    "replay",
                    SEQ,
                    "-o",
                    "out.spv",
                    "--validator",
                    "bin/spirv-val",
                ],
                1,
            ),
            &expected,
        );
        assert!(!sandbox.path("out.spv").exists());
        sandbox.shrink(
            &[
                "--validator",
                "bin/spirv-val",
                "--no-validate",
                "--max-tests",
                "1",
            ],
            0,
        );
    }
}

#[test]
fn an_invalid_candidate_is_never_accepted() {
    let sandbox = with_validator("has 210 || ! has 185", "has 185");
    sandbox.shrink(&["--validator", "bin/spirv-val"], 0);
    assert!(common::bug::is_decorated(&sandbox.result()[0], 210));
    assert!(sandbox.summary()["tests"]["invalid"].as_u64() > Some(0));
}

#[test]
fn prints_completions_and_a_manual() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_says(
            &sandbox.run(&["completions", shell], 0),
            &["spirv-shrink", "keep-temps", "replay"],
        );
    }
    assert_says(
        &sandbox.run(&["man"], 0),
        &[".TH", r"\-\-keep\-temps", r"\-\-applied", "Exit status"],
    );
}
