//! Tests that lie, tests that cannot tell, and reducing a tool's flags.

#![cfg(feature = "cli")]

mod common;

use common::bug::{BUG, unbroken_result};
use common::{SEQ, Sandbox, assert_says};

#[test]
fn one_lie_at_any_point_does_not_spoil_a_shrink() {
    let (expected, runs) = unbroken_result();
    for liar in [2, 3, runs / 2, runs - 2] {
        let sandbox = Sandbox::with_test(&format!("[ $run = {liar} ] || {{ {BUG}; }}"));
        let text = sandbox.shrink(&[], 0);
        assert!(sandbox.result() == expected, "a false alarm in run {liar}");
        assert!(sandbox.lines("log").len() < 5 * runs, "run {liar}");
        assert_eq!(sandbox.summary()["confirmed"], true);
        let was_a_lie = sandbox.summary()["tests"]["refuted"] != 0;
        assert_eq!(text.contains("--flaky"), was_a_lie);
        assert!(was_a_lie || liar != 2, "the original has no bug");
    }
    let sandbox = Sandbox::with_test(&format!("[ $run != {runs} ] && {BUG}"));
    assert_says(&sandbox.shrink(&[], 0), &["--flaky"]);
    assert!(sandbox.result() == expected, "the confirmation itself lied");
}

#[test]
fn a_test_that_never_shows_the_bug_twice_is_an_error() {
    let sandbox = Sandbox::with_test(&format!(
        r#"[ $(grep -cxF "$(cksum < "$1")" log) = 1 ] && {BUG}"#
    ));
    assert_says(&sandbox.shrink(&[], 1), &["no longer shows", "--flaky"]);
    let summary = sandbox.summary();
    assert!(summary["confirmed"] == false && summary["status"] == "failed");
    sandbox.assert_whole_result();
}

/// From run 6 on it does `trouble`, until the file `back` exists.
fn losing_its_device(trouble: &str) -> Sandbox {
    Sandbox::with_test(&format!(
        "[ $run -lt 6 ] || [ -e back ] || {{ {trouble}; }}\n{BUG}"
    ))
}

#[test]
fn a_lost_device_stops_the_shrink_and_leaves_no_false_verdict() {
    let (expected, _) = unbroken_result();
    let check = |trouble: &str, message: &str| {
        let sandbox = losing_its_device(trouble);
        assert_says(&sandbox.shrink(&[], 1), &[message, "--resume"]);
        assert_eq!(sandbox.summary()["status"], "failed");
        sandbox.assert_whole_result();
        sandbox.write("back", "");
        sandbox.shrink(&["--resume"], 0);
        assert!(sandbox.result() == expected, "{trouble}");
    };
    std::thread::scope(|scope| {
        for (trouble, message) in [
            ("exit 125", "exit status 125"),
            ("kill -s KILL $$", "killed from outside by SIGKILL"),
            ("echo 'adb: device offline' >&2; exit 1", "device offline"),
            ("echo 'cp: No space left on device'; exit 1", "No space"),
            ("exit 1", "no longer shows the bug"),
        ] {
            scope.spawn(move || check(trouble, message));
        }
    });
}

#[test]
fn recovery_runs_once_and_alone() {
    let sandbox = Sandbox::with_test(&format!(
        "[ ! -e rebooting ] || : > overlap\n[ $run -lt 6 ] || [ -e back ] || exit 125\n{BUG}"
    ));
    sandbox.script(
        "reboot.sh",
        ": > rebooting; sleep 0.3; echo $# >> reboots; : > back; rm rebooting",
    );
    let text = sandbox.shrink(&["--recover", "./reboot.sh", "-j", "4"], 0);
    assert_says(&text, &["running `./reboot.sh` to recover"]);
    assert!(sandbox.result() == unbroken_result().0);
    assert!(sandbox.lines("reboots") == ["0"] && !sandbox.path("overlap").exists());
}

#[test]
fn a_candidate_that_cannot_be_tested_is_skipped_and_not_stored() {
    let sandbox = Sandbox::with_test(&format!(
        "{BUG} || [ -e untestable ] || cp \"$1\" untestable
        ! cmp -s \"$1\" untestable || [ -e back ] || exit 125\n{BUG}"
    ));
    assert_says(
        &sandbox.shrink(&[], 0),
        &["could not tell about 1 candidate"],
    );
    assert!(sandbox.result() == unbroken_result().0);
    assert_eq!(sandbox.summary()["tests"]["skipped"], 1);

    let runs = sandbox.lines("log").len();
    sandbox.write("back", "");
    sandbox.shrink(&["--resume"], 0);
    assert!(sandbox.lines("log").len() > runs && sandbox.summary()["tests"]["skipped"] == 0);
}

#[test]
fn status_125_can_be_the_bug() {
    let sandbox = Sandbox::with_test(&format!("if {BUG}; then exit 125; fi"));
    sandbox.shrink(&["--exit-code", "125"], 0);
    assert!(sandbox.result() == unbroken_result().0);
}

#[test]
fn a_hunt_does_not_count_a_seed_that_could_not_be_tested() {
    let sandbox = Sandbox::with_test("[ $run -lt 3 ] || [ -e back ] || exit 125\nfalse");
    let hunt = "hunt original.spv --test ./test.sh --no-validate --seeds 4 --count 5";
    let hunt = Vec::from_iter(hunt.split(' '));
    assert_says(&sandbox.run(&hunt, 1), &["cannot tell"]);
    assert_eq!(sandbox.lines("hunted/hunt.jsonl").len(), 1 + 1);
    sandbox.write("back", "");
    assert_says(&sandbox.run(&hunt, 0), &["Tested 4 variants"]);
}

#[test]
fn flaky_finds_the_result_with_jobs_and_in_instalments_and_gives_its_rate() {
    // Two runs in five show the bug, in no pattern that the search could follow.
    let luck = "[ $(($(echo $run | cksum | cut -d ' ' -f 1) % 5)) -lt 2 ]";
    let sandbox = Sandbox::with_test(&format!("{luck} && {BUG}"));
    sandbox.shrink(&["--flaky", "--max-tests", "40"], 0);
    assert_eq!(sandbox.summary()["status"], "test_limit");
    let text = sandbox.shrink(&["--flaky", "--resume", "-j", "2"], 0);
    assert_says(&text, &["resuming after test run 40", "95% interval"]);
    sandbox.assert_whole_result();
    let summary = sandbox.summary();
    assert!(summary["transformations"]["remaining"].as_u64().unwrap() < 20);
    let [low, rate, high] = ["low", "rate", "high"].map(|it| summary["hit_rate"][it].as_f64());
    assert!(Some(0.0) < low && low < rate && rate <= high, "{summary}");
}

#[test]
fn flags_and_shader_shrink_in_turns() {
    // The bug needs --b, and --d too until the shader is small.
    let sandbox = Sandbox::with_test(&format!(
        r#"case " $* " in *" --b "*) ;; *) exit 1; esac
        case " $* " in *" --d "*) ;; *) [ $(wc -c < "$1") -lt $(($(wc -c < original.spv) + 1500)) ] || exit 1; esac
        {BUG}"#
    ));
    let test = [SEQ, "--no-validate", "--test", "./test.sh {} {flags}"];
    let text = sandbox.run(&[&test[..], &["--flags=--a --b --c 'x y' --d"]].concat(), 0);
    assert_says(&text, &["Flags that remain: --b\n"]);
    assert_eq!(sandbox.summary()["flags"], serde_json::json!(["--b"]));
    sandbox.assert_whole_result();
    for file in ["shrunk/repro.sh", "shrunk/report.md"] {
        assert!(sandbox.text(file).contains(" --b"), "{file}");
    }
    assert!(!sandbox.text("shrunk/repro.sh").contains("--d"));
    assert_says(&sandbox.run(&test, 2), &["--flags and {flags} go together"]);
}

#[test]
fn verbose_logs_each_candidate_and_what_the_test_said() {
    let sandbox = Sandbox::with_test(BUG);
    let text = sandbox.shrink(&["-v", "--max-tests", "2"], 0);
    assert_says(
        &text,
        &["189 transformations,", "Hit (exit status 0)", "Miss"],
    );
    let mut again = sandbox.shrink_command(&["--resume", "--max-tests", "4"]);
    assert_says(
        &common::finish(again.env("RUST_LOG", "debug"), 0),
        &["Miss"],
    );
    assert!(!sandbox.shrink(&["--resume"], 0).contains("Miss"));
    sandbox.run(&["-v", "show", "shrunk/reduced.pb"], 0);
}

#[test]
fn recovery_also_follows_a_run_that_hangs() {
    let sandbox = Sandbox::with_test(&format!("[ $run -lt 6 ] || [ -e back ] || hang\n{BUG}"));
    let text = sandbox.shrink(&["--recover", "touch back", "--timeout", "3"], 0);
    assert_says(&text, &["running `touch back` to recover"]);
    assert!(sandbox.result() == unbroken_result().0);
}
