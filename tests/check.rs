//! `spirv-shrink check`

#![cfg(feature = "cli")]

mod common;

use std::process::Command;

use common::bug::BUG;
use common::{SEQ, Sandbox, assert_says, finish};

/// Its test fails as the file `failure` says, on a shader with the bug.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_test(&format!("if {BUG}; then . \"$here/failure\"; fi"));
    sandbox.write("failure", "echo 'ir.cpp:12: Assertion x failed'");
    sandbox
}

#[test]
fn the_status_says_whether_the_same_bug_is_still_there() {
    let sandbox = sandbox();
    sandbox.shrink(&["--crash"], 0);
    let text = sandbox.run(&["check", "shrunk"], 1);
    assert_says(&text, &["stored test: ./test.sh", "still there: ir.cpp:12"]);
    for (failure, status, message) in [
        ("echo 'ir.cpp:40: Assertion x failed'", 1, "still there"),
        ("echo 'ir.cpp:12: Assertion y failed'", 125, "another way"),
        ("exit 125", 125, "cannot tell"),
        ("exec no-such-tool", 125, "cannot start"),
        ("exit 0", 0, "fixed"),
        ("no-such-tool | cat", 125, "a program is missing"),
        ("echo rejected; exit 3", 0, "still fails (exit status 3)"),
    ] {
        sandbox.write("failure", failure);
        // As `git bisect run` would, from another folder.
        let mut check = sandbox.command(&["check", "../shrunk"]);
        let text = finish(check.current_dir(sandbox.path("tmp")), status);
        assert_says(&text, &[message]);
    }
    assert_says(
        &sandbox.run(&["check", "absent"], 125),
        &["absent/summary.json"],
    );
}

#[test]
fn advice_on_a_stored_test_works_from_the_users_folder() {
    let sandbox = sandbox();
    sandbox.shrink(&["--crash"], 0);
    let from_elsewhere =
        |command: &mut Command, status| finish(command.current_dir(sandbox.path("tmp")), status);
    from_elsewhere(Command::new("chmod").args(["-x", "../test.sh"]), 0);
    let text = from_elsewhere(&mut sandbox.command(&["check", "../shrunk"]), 125);
    let (_, advice) = text.split_once("Run: ").unwrap();
    from_elsewhere(Command::new("sh").args(["-c", advice]), 0);
    from_elsewhere(&mut sandbox.command(&["check", "../shrunk"]), 1);
}

#[test]
fn another_test_gets_the_stored_matchers_and_flags() {
    let sandbox = sandbox();
    sandbox.script("tool.sh", r#"[ "$2" != --b ] || ./test.sh "$1""#);
    let test = ["--test", "./tool.sh {} {flags}"];
    let rest = [SEQ, "--crash", "--no-validate", "--flags=--b --c"];
    sandbox.run(&[&test[..], &rest].concat(), 0);
    assert_says(
        &sandbox.run(&["check", "shrunk"], 1),
        &["./tool.sh {} --b\n"],
    );
    sandbox.run(&["check", "shrunk", "--flags=--c"], 0);
    sandbox.run(&[&["check", "shrunk"][..], &test].concat(), 1);
    sandbox.run(&["check", "shrunk", "--test", "true"], 0);
    sandbox.run(
        &["check", "shrunk", "--test", "false", "--exit-code", "1"],
        1,
    );
}

#[test]
fn an_archives_command_runs_only_when_trusted() {
    let sender = Sandbox::new();
    sender.script(
        "test.sh",
        ": > \"${RAN:-/dev/null}\"; [ $(wc -c < \"$1\") -gt 2896 ]",
    );
    sender.shrink(&[], 0);
    let receiver = Sandbox::new();
    receiver.write("report.zip", sender.read("shrunk/report.zip"));
    drop(sender);
    let check = |flags: &[&str], status| {
        let mut command = receiver.command(&[&["check", "report.zip"], flags].concat());
        finish(command.env("RAN", receiver.path("ran")), status)
    };
    assert_says(&check(&[], 125), &["stored test: ", "test.sh", "--trust"]);
    check(&["--test", "false"], 0);
    assert!(!receiver.path("ran").exists());
    check(&["--trust"], 1);
    assert!(receiver.path("ran").exists() && receiver.list("tmp").is_empty());
}

#[test]
fn a_triage_lists_the_groups_that_are_mended() {
    let sandbox = Sandbox::with_test(
        "if has 461; then [ -e fixed ] || echo 'Assertion late failed'; else has 185 && echo 'Assertion early failed'; fi",
    );
    sandbox.write("crashes/.keep", "");
    let (whole, first) = ("crashes/whole.pb", "crashes/first.pb");
    sandbox.replay(&[SEQ, "--applied", whole]);
    let has_only_early = |count: &usize| {
        let range = format!("--range={count}");
        let (shader, _) = sandbox.replay(&[SEQ, &range, "--applied", first]);
        common::bug::is_decorated(&shader, 185) && !common::bug::is_decorated(&shader, 461)
    };
    (0..189).step_by(12).find(has_only_early).unwrap();
    sandbox.run(
        &[
            "triage",
            "crashes",
            "--test",
            "./test.sh",
            "--crash",
            "--no-validate",
        ],
        0,
    );
    assert_says(
        &sandbox.run(&["check", "triaged"], 1),
        &["Of 2 groups: 0 fixed."],
    );
    sandbox.write("fixed", "");
    let text = sandbox.run(&["check", "triaged"], 1);
    let answer = |signature: &str| {
        text.lines()
            .skip_while(|it| *it != signature)
            .nth(1)
            .unwrap()
    };
    assert!(
        answer("Assertion late failed").ends_with(": fixed"),
        "{text}"
    );
    assert!(
        answer("Assertion early failed").ends_with(": still there"),
        "{text}"
    );
}

#[test]
fn a_flaky_result_gets_enough_runs() {
    let sandbox = Sandbox::with_test("[ ! -e fixed ] && [ $((run % 3)) = 0 ] && has 185");
    sandbox.shrink(&["--flaky"], 0);
    for _ in 0..3 {
        sandbox.run(&["check", "shrunk"], 1);
    }
    sandbox.write("fixed", "");
    sandbox.run(&["check", "shrunk"], 0);
}

#[test]
fn a_bug_that_has_only_become_rarer_is_not_mended() {
    let sandbox = Sandbox::with_test(
        "{ [ ! -e rare ] || [ $run = 2 ]; } && has 185 && echo 'Assertion x failed'",
    );
    sandbox.shrink(&["--flaky", "--crash"], 0);
    sandbox.write("rare", "");
    sandbox.write("log", "");
    sandbox.run(&["check", "shrunk"], 1);
}

#[test]
fn a_triage_without_results_cannot_tell() {
    let sandbox = Sandbox::with_test("no-such-tool");
    sandbox.run(&["triage", ".", "--test", "./test.sh", "--no-validate"], 1);
    assert_says(
        &sandbox.run(&["check", "triaged"], 125),
        &["failed on 1 case"],
    );
}
