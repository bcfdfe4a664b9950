//! Reducing a wrong result. `sed` stands in for a faulty compiler, so most of these need no driver.

#![cfg(feature = "cli")]

mod common;

use std::fs;

use common::{Sandbox, assert_says};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/wrong");
const QUICK: [&str; 3] = ["--no-validate", "--jobs=1", "--size=4x4"];

/// With the fixtures, and tools that each replace one opcode of five words by another.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["stripes.spv", "power.spv", "offsets.spv", "cancelling.spv"] {
        sandbox.write(name, fs::read(format!("{FIXTURES}/{name}")).unwrap());
    }
    // From OpISub to OpIAdd, and to OpSDiv.
    for (name, opcode) in [("adds.sh", "80"), ("divides.sh", "87")] {
        let edit = format!(r"s/\x82\x00\x05\x00/\x{opcode}\x00\x05\x00/g");
        sandbox.script(name, &format!(r#"LC_ALL=C sed '{edit}' "$1" >"$2""#));
    }
    sandbox
}

#[track_caller]
fn reduce(sandbox: &Sandbox, arguments: &[&str], status: i32) -> String {
    sandbox.run(&[&["reduce"], arguments, &QUICK].concat(), status)
}

#[test]
fn through_tells_a_right_tool_from_a_wrong_one_and_from_one_that_fails() {
    let sandbox = sandbox();
    for (shader, tool, status, message) in [
        ("stripes.spv", "cp", 0, "the results agree"),
        (
            "stripes.spv",
            "./adds.sh",
            1,
            "output 0 at (0, 1): expected",
        ),
        ("stripes.spv", "./divides.sh", 1, "divided by zero"),
        ("stripes.spv", "false", 4, "the tool failed"),
        ("stripes.spv", "true", 4, "wrote no valid shader"),
        ("power.spv", "./adds.sh", 5, "negative base"),
    ] {
        let arguments = ["through", shader, "--size=4x4", "--", tool, "{}", "{out}"];
        assert_says(&sandbox.run(&arguments, status), &[message]);
    }
}

#[test]
fn a_miscompiled_picture_shrinks_to_one_defined_pixel() {
    let sandbox = sandbox();
    let arguments = ["stripes.spv", "--through", "./adds.sh {} {out}"];
    let output = reduce(&sandbox, &arguments, 0);
    assert_says(
        &output,
        &["minimal.spv is well defined, and the tool gets it wrong"],
    );
    let summary = sandbox.json("shrunk/summary.json");
    let diagnosis = &summary["diagnosis"];
    assert_eq!(diagnosis["verdict"], "wrong_result");
    assert_eq!(diagnosis["size"], "1x1");
    assert_eq!(diagnosis["difference"]["position"], "(0, 0)");
    let left = summary["minimal"]["instructions"].as_u64().unwrap();
    assert!(left <= 30, "{left} instructions");
    sandbox.run(
        &["interpret", "shrunk/minimal.spv", "--strict", "--size=4x4"],
        0,
    );

    sandbox.run(&["check", "shrunk"], 1);
    let fixed = ["check", "shrunk", "--through=cp {} {out}", "--size=1x1"];
    sandbox.run(&fixed, 0);
}

#[test]
fn a_miscompiled_dispatch_shrinks_to_one_workgroup() {
    let sandbox = sandbox();
    let tool = "--through=./adds.sh {} {out}";
    reduce(&sandbox, &["offsets.spv", "--groups=3", tool], 0);
    let diagnosis = &sandbox.json("shrunk/summary.json")["diagnosis"];
    assert_eq!(diagnosis["groups"], "1x1x1");
    assert_eq!(diagnosis["difference"]["count"], 1);
}

#[test]
fn a_users_test_is_given_only_well_defined_candidates() {
    let sandbox = sandbox();
    let program = env!("CARGO_BIN_EXE_spirv-shrink");
    let test = format!(
        r#"'{program}' through "$1" --size=4x4 -- ./adds.sh {{}} {{out}}
        status=$?; echo $status >>statuses; [ $status = 1 ]"#
    );
    sandbox.script("test.sh", &test);
    let arguments = ["stripes.spv", "--test=./test.sh", "--keep-defined"];
    let output = reduce(&sandbox, &arguments, 0);
    assert_says(&output, &["minimal.spv is well defined on these inputs"]);
    let statuses = sandbox.lines("statuses");
    assert!(statuses.len() > 5 && statuses.iter().all(|it| it == "0" || it == "1"));
}

#[test]
fn an_input_that_is_undefined_or_right_is_refused() {
    let sandbox = sandbox();
    let output = reduce(&sandbox, &["power.spv", "--test=true", "--keep-defined"], 5);
    assert_says(&output, &["not well defined", "Pow", "negative base"]);
    let output = reduce(&sandbox, &["stripes.spv", "--through=cp {} {out}"], 3);
    assert_says(&output, &["No result is wrong on these inputs"]);
    assert!(!sandbox.path("shrunk").exists());
    let output = reduce(&sandbox, &["stripes.spv", "--through=cp {} x"], 2);
    assert_says(&output, &["{out}"]);
}

#[test]
fn a_shader_job_gives_the_test_its_uniforms() {
    let sandbox = sandbox();
    let job = r#"{"turns": {"func": "glUniform1i", "args": [21], "binding": 0}}"#;
    sandbox.write("shader.json", job);
    sandbox.script("test.sh", r#"cp "$2" seen.facts; false"#);
    let arguments = [
        "stripes.spv",
        "--test=./test.sh {} {facts}",
        "--keep-defined",
    ];
    assert_says(&reduce(&sandbox, &arguments, 3), &["shader.json"]);
    assert_says(&sandbox.text("seen.facts"), &["21"]);
}

#[test]
fn a_hunt_finds_only_what_the_tool_gets_wrong() {
    let sandbox = sandbox();
    let hunt = |tool: &str| {
        let arguments = [
            "hunt",
            "offsets.spv",
            "--seeds=3",
            "--count=30",
            "--force",
            tool,
        ];
        sandbox.run(&[&arguments[..], &QUICK].concat(), 0)
    };
    assert_says(&hunt("--through=cp {} {out}"), &["0 interesting"]);
    // Right for the original alone.
    sandbox.script(
        "picky.sh",
        r#"if cmp -s "$1" offsets.spv; then cp "$1" "$2"; else ./adds.sh "$1" "$2"; fi"#,
    );
    assert_says(&hunt("--through=./picky.sh {} {out}"), &["3 interesting"]);
    let case = &sandbox.list("hunted/cases")[0];
    let summary = sandbox.json(format!("hunted/cases/{case}/summary.json"));
    assert_eq!(summary["diagnosis"]["verdict"], "wrong_result");
}

#[test]
#[ignore = "needs spirv-opt"]
fn a_tool_may_rearrange_floats() {
    let sandbox = sandbox();
    let tool = ["--", "spirv-opt", "-O", "{}", "-o", "{out}"];
    let arguments = [&["through", "cancelling.spv", "--size=2x2"][..], &tool].concat();
    assert_says(&sandbox.run(&arguments, 0), &["which Vulkan allows"]);
}

#[test]
#[ignore = "needs lavapipe"]
fn a_driver_may_rearrange_floats() {
    let sandbox = sandbox();
    let arguments = [
        "vulkan",
        "cancelling.spv",
        "--size=2x2",
        "--against-interpreter",
    ];
    assert_says(&sandbox.run(&arguments, 0), &["which Vulkan allows"]);
    reduce(&sandbox, &["cancelling.spv", "--vulkan", "wrong"], 3);
}

#[test]
fn a_tool_that_fails_is_neither_right_nor_fixed() {
    let sandbox = sandbox();
    let output = reduce(&sandbox, &["stripes.spv", "--through", "false {} {out}"], 1);
    assert_says(&output, &["No results could be compared"]);
    reduce(
        &sandbox,
        &["stripes.spv", "--through", "./adds.sh {} {out}"],
        0,
    );
    sandbox.run(&["check", "shrunk", "--through=false {} {out}"], 125);
}
