//! The archive's `repro.sh`, on a machine that has none of the sender's files.

use crate::common::{SEQ, Sandbox, assert_says, finish};
use crate::{repro, send, unzip};

/// Longer than the original.
const IS_LONG: &str = r#"[ $(wc -c < "$1") -gt 2896 ]"#;

#[test]
fn a_script_comes_with_the_scripts_that_it_runs() {
    let sender = Sandbox::new();
    sender.script("checks/outer.sh", r#""$(dirname "$0")/inner.sh" "$1""#);
    sender.script("checks/inner.sh", IS_LONG);
    sender.run(&[SEQ, "--test", "checks/outer.sh", "--no-validate"], 0);
    let receiver = send(sender);
    assert_says(&finish(&mut repro(&receiver), 0), &["the bug showed"]);
    let output = finish(repro(&receiver).arg("neighbour.spv"), 1);
    assert_says(&output, &["the bug did not show"]);
}

#[test]
fn a_missing_program_is_named() {
    for (test, status) in [("shader-cc", 127), ("./test.sh", 1)] {
        let sender = Sandbox::new();
        sender.script("bin/shader-cc", IS_LONG);
        sender.script("test.sh", r#"shader-cc "$1" 2>/dev/null || exit 1"#);
        let path = format!("{}:{}", sender.path("bin").display(), env!("PATH"));
        let mut shrink = sender.command(&[SEQ, "--test", test, "--no-validate"]);
        finish(shrink.env("PATH", path), 0);
        let output = finish(&mut repro(&send(sender)), status);
        assert_says(&output, &["missing", "shader-cc"]);
        assert!(!output.contains("did not show"), "{output}");
    }
}

#[test]
fn the_flags_that_remain_are_passed() {
    let sender = Sandbox::new();
    sender.script("tool.sh", r#"case "$*" in *--b*) ;; *) exit 1 ;; esac"#);
    let test = ["--test", "./tool.sh {flags} {}", "--flags=--a --b --c"];
    sender.run(&[&[SEQ, "--no-validate"], &test[..]].concat(), 0);
    let text = sender.text("shrunk/report.md");
    assert_says(&text, &["tool.sh --b reduced.spv", "remain: `--b`"]);
    finish(&mut repro(&send(sender)), 0);
}

#[test]
fn a_flaky_bug_gets_its_rate_and_enough_runs() {
    let sender = Sandbox::new();
    let one_in_three = r#"echo >> count; [ $(($(wc -l < count) % 3)) = 0 ]"#;
    sender.script("test.sh", one_in_three);
    sender.run(&[SEQ, "--test", "./test.sh", "--flaky", "--no-validate"], 0);
    let rate = &sender.summary()["hit_rate"];
    let tally = format!("{} of {} runs", rate["hits"], rate["runs"]);
    assert_says(&sender.text("shrunk/report.md"), &[&tally]);
    let output = finish(&mut repro(&send(sender)), 0);
    assert_says(&output, &["the bug showed", "run 3 of up to"]);
}

#[test]
fn a_script_is_shown_and_run_with_its_files() {
    let sender = Sandbox::new();
    sender.write("in/data.txt", "1 2 3");
    let needed = "BUFFER numbers DATA_TYPE int32 SIZE 3 FILE TEXT data.txt";
    let script = format!("#!amber\nBUFFER other DATA_TYPE int32 DATA 1 END\n{needed}\n");
    sender.write("in/case.amber", script);
    sender.script("test.sh", r#"[ -f "${1%/*}/data.txt" ]"#);
    let command = ["reduce", "in/case.amber", "--test", "./test.sh"];
    sender.run(&command, 0);
    let text = sender.text("shrunk/report.md");
    assert_says(&text, &["## The minimal script", "FILE TEXT data.txt"]);
    assert!(!text.contains("BUFFER other"));
    let again = ["--attach-original", "-o", "whole"];
    sender.run(&[&command[..], &again].concat(), 0);
    unzip(&sender, "whole/report.zip", "unpacked");
    assert_says(
        &sender.text("unpacked/original/original.amber"),
        &["BUFFER other"],
    );
    assert_says(&finish(&mut repro(&send(sender)), 0), &["the bug showed"]);
}
