//! Crashes that give only a signal.

#![cfg(feature = "cli")]

mod common;

use std::process::Command;

use common::bug::{BUG, unbroken_result};
use common::{Sandbox, assert_says, finish};

/// Crashes in the function that its argument names.
const COMPILER: &str = r#"
#include <stdlib.h>
static void rare(volatile int *at) { *at = 1; }
static void common(volatile int *at) { *at = 2; }
int main(int count, char **words) { if (words[1][0] == 'r') rare(0); else common(0); }
"#;

/// Any shader with decoration 185 crashes its compiler, but only one with the bug in the rare way.
fn two_segfaults(cc_flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_test(&format!(
        "ulimit -c 0; if {BUG}; then ./cc rare; elif has 185; then ./cc common; fi"
    ));
    sandbox.write("cc.c", COMPILER);
    let mut cc = Command::new("cc");
    cc.args(["cc.c", "-o", "cc"]).args(cc_flags);
    finish(cc.current_dir(sandbox.path("")), 0);
    sandbox
}

#[test]
#[ignore = "needs gdb and cc"]
fn a_backtrace_keeps_a_segfault_from_slipping_into_another() {
    let sandbox = two_segfaults(&["-g"]);
    sandbox.shrink(&["--crash"], 0);
    assert!(sandbox.result() == unbroken_result().0);
    let summary = sandbox.summary();
    assert_eq!(summary["signature"], "SIGSEGV in rare < main");
    assert_eq!(
        summary["other_bugs"][0]["signature"],
        "SIGSEGV in common < main"
    );
    assert_says(
        &sandbox.text("shrunk/checkpoint.jsonl"),
        &["rare at cc.c:3"],
    );
    assert_says(&sandbox.run(&["check", "shrunk"], 1), &["in rare < main"]);
}

#[test]
#[ignore = "needs gdb and cc"]
fn a_crash_that_first_showed_in_a_rare_place_is_still_one_bug() {
    let sandbox = two_segfaults(&["-g"]);
    // The second run is the input's first under gdb.
    let place = r#"$([ "$(wc -l < crashes)" = 2 ] && echo rare || echo common)"#;
    let test = format!("ulimit -c 0; if {BUG}; then echo >> crashes; ./cc {place}; fi");
    sandbox.test_script(&test);
    sandbox.shrink(&["--crash"], 0);
    assert!(sandbox.result() == unbroken_result().0);
    let summary = sandbox.summary();
    assert_eq!(summary["signature"], "SIGSEGV in rare < main");
    assert!(summary["other_bugs"][0].is_null());
    assert_says(&sandbox.run(&["check", "shrunk"], 1), &["still there"]);
    sandbox.shrink(&["--crash", "--resume"], 0);
    assert_says(&sandbox.run(&["check", "shrunk"], 1), &["still there"]);
}

#[test]
#[ignore = "needs gdb and cc"]
fn a_stripped_program_is_named_with_offsets() {
    let sandbox = two_segfaults(&["-s"]);
    sandbox.shrink(&["--crash", "--max-tests", "14"], 0);
    sandbox.assert_whole_result();
    let signature = sandbox.summary()["signature"].to_string();
    assert_says(&signature, &["SIGSEGV in cc+0x", " < cc+0x"]);
}

#[test]
fn without_gdb_it_is_said_once_what_gdb_would_give() {
    let sandbox = Sandbox::with_test(&format!("ulimit -c 0; if {BUG}; then kill -s SEGV $$; fi"));
    let mut shrink = sandbox.shrink_command(&["--crash"]);
    let text = finish(shrink.env("PATH", sandbox.path("tmp")), 0);
    assert_eq!(text.matches("With gdb on PATH").count(), 1, "{text}");
    assert_eq!(sandbox.summary()["signature"], "SIGSEGV");
}
