//! What release 0.1.0 stored still opens and resumes. `fixtures/released/README.md` says how it was made.

#![cfg(feature = "cli")]

mod common;

use std::collections::HashSet;
use std::path::Path;

use common::{Sandbox, assert_says};
use serde_json::Value;

const TEST: &str = "--test ./is_interesting.sh --no-validate";

fn sandbox() -> Sandbox {
    let (sandbox, root) = (Sandbox::new(), "tests/fixtures/released");
    // These facts are another shader's.
    std::fs::remove_file(sandbox.path("original.facts")).unwrap();
    for entry in walkdir::WalkDir::new(root) {
        let entry = entry.unwrap();
        let name = entry.path().strip_prefix(root).unwrap();
        match (std::fs::read(entry.path()), name.extension()) {
            (Ok(bytes), Some(extension)) if extension == "sh" => sandbox.executable(name, bytes),
            (Ok(bytes), _) => sandbox.write(name, bytes),
            (Err(_), _) => assert!(entry.file_type().is_dir()),
        }
    }
    sandbox
}

fn run(sandbox: &Sandbox, line: &str) -> String {
    sandbox.run(&Vec::from_iter(line.split_whitespace()), 0)
}

fn is_interesting(sandbox: &Sandbox, shader: impl AsRef<Path>) -> bool {
    let mut test = std::process::Command::new(sandbox.path("is_interesting.sh"));
    test.arg(sandbox.path(shader)).status().unwrap().success()
}

/// Resumes the reduction in `folder`, and asserts that it ends well without repeating a test.
fn resume(command: &str, folder: &str, result: &str) -> Value {
    let sandbox = sandbox();
    let checkpoint = format!("{folder}/checkpoint.jsonl");
    let stored = sandbox.read(&checkpoint);
    let text = run(&sandbox, &format!("{command} {TEST} -o {folder} --resume"));
    assert_says(&text, &["resuming after test run"]);
    assert!(sandbox.read(&checkpoint).starts_with(&stored));
    assert!(is_interesting(&sandbox, format!("{folder}/{result}")));

    let mut tested = HashSet::new();
    for line in &sandbox.lines(&checkpoint)[1..] {
        let entry: Value = serde_json::from_str(line).unwrap();
        assert!(entry["confirmation"] == true || tested.insert(entry["shader"].to_string()));
    }
    let summary = sandbox.json(format!("{folder}/summary.json"));
    assert!(summary["status"] == "minimal" && summary["confirmed"] == true);
    summary
}

#[test]
fn a_bundle_replays_to_the_same_bytes() {
    let sandbox = sandbox();
    assert!(sandbox.replay(&["bundle.pb"]).0 == sandbox.read("bundle.spv"));
    assert!(sandbox.replay(&["crashes/long.pb"]).0 == sandbox.read("variant.spv"));
}

#[test]
fn a_stopped_shrink_resumes() {
    let summary = resume("crashes/long.pb", "shrink", "reduced.spv");
    assert_eq!(summary["transformations"]["remaining"], 2);
}

#[test]
fn a_stopped_deep_shrink_resumes() {
    let summary = resume("crashes/long.pb --deep", "deep", "minimal.spv");
    assert!(summary["minimal"]["instructions"].as_u64().unwrap() <= 23);
}

#[test]
fn a_stopped_reduction_resumes() {
    let summary = resume("reduce variant.spv", "reduce", "minimal.spv");
    assert!(summary["minimal"]["instructions"].as_u64().unwrap() <= 30);
}

#[test]
fn a_triage_goes_on_and_keeps_its_signature() {
    let sandbox = sandbox();
    let command = "triage crashes --test ./crash.sh --crash --no-validate -o triage";
    assert_says(&run(&sandbox, command), &["3 found, 1 to do"]);
    let index = sandbox.json("triage/triage.json");
    assert_eq!(index["unfinished"], serde_json::json!([]));
    assert_eq!(index["not_interesting"][0]["name"], "harmless.pb");
    assert_eq!(index["groups"][0]["signature"], "SIGABRT");
    let cases = index["groups"][0]["cases"].as_array().unwrap();
    assert!(cases.len() == 2 && cases.iter().all(|case| case["transformations"] == 2));
}

#[test]
fn a_hunt_goes_on_with_new_seeds_alone() {
    let sandbox = sandbox();
    let passes = "adjust_branch_weights,add_copy_memory,add_dead_break";
    let command = format!("hunt original.spv {TEST} -o hunt --count 40 --passes {passes}");
    let text = run(&sandbox, &format!("{command} --seeds 5"));
    assert_says(&text, &["5 variants: 4 interesting", "4 found, 0 to do"]);
    let text = run(&sandbox, &format!("{command} --seeds 7"));
    assert_says(&text, &["Tested 7 variants"]);
    assert_eq!(sandbox.lines("hunt/hunt.jsonl").len(), 1 + 7);
}
