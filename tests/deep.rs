//! `--deep` and `spirv-shrink reduce`.

#![cfg(feature = "cli")]

mod common;

use common::{SEQ, Sandbox};

/// The first words of instructions, as `od` prints them on a little-endian machine.
const LOOP_MERGE: &str = "000400f6";
const SELECTION_MERGE: &str = "000300f7";
const VARIABLE: &str = "0004003b";

/// The test wants a loop, and counts its runs in `runs`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(
        "loop.sh",
        &format!("echo >> runs\nod -An -v -tx4 \"$1\" | grep -q {LOOP_MERGE}"),
    );
    sandbox
}

fn run(sandbox: &Sandbox, start: &[&str], flags: &str, status: i32) -> String {
    let flags: Vec<&str> = flags.split_whitespace().collect();
    sandbox.run(
        &[start, &["--test", "./loop.sh", "--no-validate"], &flags].concat(),
        status,
    )
}

fn reduce(sandbox: &Sandbox, flags: &str) -> String {
    run(sandbox, &["reduce", "original.spv"], flags, 0)
}

fn count(sandbox: &Sandbox, file: &str, word: &str) -> usize {
    let word = u32::from_str_radix(word, 16).unwrap().to_le_bytes();
    sandbox
        .read(file)
        .chunks(4)
        .filter(|&it| it == word)
        .count()
}

#[test]
fn deep_adds_a_minimal_shader_and_leaves_the_other_results_as_they_are() {
    let sandbox = sandbox();
    run(&sandbox, &[SEQ], "-o plain", 0);
    let output = run(&sandbox, &[SEQ], "--deep -o deep", 0);
    assert!(
        output.contains("not equivalent to the original"),
        "{output}"
    );
    for name in ["reduced.spv", "reduced.pb"] {
        assert_eq!(
            sandbox.read(format!("plain/{name}")),
            sandbox.read(format!("deep/{name}"))
        );
    }
    assert_eq!(count(&sandbox, "deep/minimal.spv", LOOP_MERGE), 1);
    let minimal = &sandbox.json("deep/summary.json")["minimal"];
    assert!(minimal["instructions"].as_u64().unwrap() <= 18, "{minimal}");
    assert!(
        minimal["confirmed"] == true && minimal["equivalent_to_original"] == false,
        "{minimal}"
    );

    run(&sandbox, &[SEQ], "--deep -o plain --resume", 0);
    assert_eq!(
        sandbox.read("plain/minimal.spv"),
        sandbox.read("deep/minimal.spv")
    );
    run(&sandbox, &[SEQ], "-o deep --force", 0);
    assert!(!sandbox.path("deep/minimal.spv").exists());
}

#[test]
fn a_reduction_is_the_same_with_more_jobs_or_in_instalments() {
    let sandbox = sandbox();
    reduce(&sandbox, "-o whole");
    assert!(!sandbox.path("whole/reduced.spv").exists());
    let runs = sandbox.read("runs").len();

    let output = reduce(&sandbox, "-o parts --max-tests 6");
    assert!(output.contains("--resume"), "{output}");
    let size = |name| sandbox.read(name).len();
    assert!(
        size("whole/minimal.spv") < size("parts/minimal.spv")
            && size("parts/minimal.spv") < size("original.spv")
    );
    reduce(&sandbox, "-o parts --resume");
    assert_eq!(sandbox.read("runs").len(), 2 * runs);

    reduce(&sandbox, "-o jobs -j 4");
    for other in ["parts/minimal.spv", "jobs/minimal.spv"] {
        assert_eq!(sandbox.read(other), sandbox.read("whole/minimal.spv"));
    }
}

#[test]
fn the_interface_can_be_kept() {
    let sandbox = sandbox();
    reduce(&sandbox, "-o stripped");
    reduce(&sandbox, "-o kept --keep-interface");
    assert_eq!(count(&sandbox, "stripped/minimal.spv", VARIABLE), 0);
    assert_eq!(count(&sandbox, "kept/minimal.spv", VARIABLE), 3);
    run(&sandbox, &[SEQ], "--keep-interface", 2);
}

#[test]
fn the_validator_has_the_last_word() {
    let sandbox = sandbox();
    sandbox.script(
        "picky.sh",
        &format!("od -An -v -tx4 \"$1\" | grep -q {SELECTION_MERGE}"),
    );
    sandbox.run(
        &[
            "reduce",
            "original.spv",
            "--test",
            "./loop.sh",
            "--validator",
            "./picky.sh",
        ],
        0,
    );
    assert_eq!(count(&sandbox, "shrunk/minimal.spv", SELECTION_MERGE), 1);
}

#[test]
fn another_failure_is_saved_as_a_shader() {
    let sandbox = sandbox();
    sandbox.script(
        "two.sh",
        "if ./loop.sh \"$1\"; then echo 'error: loop'; else echo 'error: other'; fi",
    );
    sandbox.run(
        &[
            "reduce",
            "original.spv",
            "--test",
            "./two.sh",
            "--grep",
            "error: .*",
            "--no-validate",
        ],
        0,
    );
    assert_eq!(count(&sandbox, "shrunk/minimal.spv", LOOP_MERGE), 1);
    let summary = sandbox.json("shrunk/summary.json");
    let file = summary["other_bugs"][0]["bundle"].as_str().unwrap();
    assert!(file.ends_with(".spv") && count(&sandbox, &format!("shrunk/{file}"), LOOP_MERGE) == 0);
}

#[test]
fn mistakes_are_explained_and_lose_nothing() {
    let sandbox = sandbox();
    let output = sandbox.run(
        &["reduce", "original.spv", "--test", "false", "--no-validate"],
        3,
    );
    assert!(
        output.contains("the shader is not interesting") && !sandbox.path("shrunk").exists(),
        "{output}"
    );
    assert!(run(&sandbox, &["reduce", SEQ], "", 1).contains(SEQ));
    assert!(
        sandbox
            .run(&["reduce", "original.spv", "--vulkan", "image"], 2)
            .contains("--vulkan wrong")
    );

    let output = sandbox.run(
        &["reduce", "original.spv", "--test", "true", "--no-validate"],
        0,
    );
    assert!(output.contains("no code left"), "{output}");
    assert!(run(&sandbox, &["reduce", "original.spv"], "", 1).contains("already holds results"));
    assert!(run(&sandbox, &["reduce", "shrunk/minimal.spv"], "--force", 1).contains("is an input"));
}

#[test]
fn a_result_that_fails_only_sometimes_gives_way_to_a_steady_one() {
    // Small shaders show the bug the first time only.
    let sandbox = Sandbox::with_test(
        r#"has 185 && { [ $(wc -c < "$1") -gt 1000 ] || [ $(grep -cxF "$(cksum < "$1")" log) = 1 ]; }"#,
    );
    let text = sandbox.shrink(&["--deep"], 0);
    assert!(
        text.contains("only sometimes") && text.contains("--flaky"),
        "{text}"
    );
    assert!(sandbox.read("shrunk/minimal.spv").len() > 1000);
    assert_eq!(sandbox.summary()["minimal"]["confirmed"], true);
}

#[test]
fn an_invalid_module_is_reduced_only_without_validation() {
    const RETURN: u32 = 0x1_00fd;
    const NOP: u32 = 0x1_0000;
    let sandbox = sandbox();
    let mut bytes = sandbox.read("original.spv");
    let at = bytes
        .chunks(4)
        .position(|word| word == RETURN.to_le_bytes())
        .unwrap();
    bytes.splice(4 * at + 4..4 * at + 4, NOP.to_le_bytes());
    sandbox.write("invalid.spv", bytes);
    sandbox.script(
        "loop.sh",
        "od -An -v -tx4 \"$1\" | tr -d ' \\n' | grep -q 000100fd00010000",
    );

    let refusal = sandbox.run(&["reduce", "invalid.spv", "--test", "./loop.sh"], 1);
    common::assert_says(
        &refusal,
        &["invalid.spv", "outside its blocks", "--no-validate"],
    );
    let output = run(&sandbox, &["reduce", "invalid.spv"], "-o out", 0);
    common::assert_says(&output, &["is not valid SPIR-V", "to 2 in"]);
    assert_eq!(
        sandbox.read("out/minimal.spv")[20..],
        [RETURN, NOP].map(u32::to_le_bytes).concat()
    );
    common::assert_says(&sandbox.text("out/minimal.spvasm"), &["OpReturn", "OpNop"]);
}

#[test]
fn a_bug_that_needs_a_wrong_header_keeps_it_and_still_takes_few_runs() {
    // A version that does not exist, an id bound that is too small, and one beyond any limit.
    for (at, word) in [(4, 0x0009_0900u32), (12, 2), (12, u32::MAX)] {
        let sandbox = sandbox();
        let mut shader = sandbox.read("original.spv");
        shader[at..at + 4].copy_from_slice(&word.to_le_bytes());
        sandbox.write("original.spv", shader);
        let has_word = format!("od -An -j{at} -N4 -tx4 \"$1\" | grep -q {word:08x}");
        let has_loop = "od -An -v -tx4 \"$1\" | grep -q 000400f6";
        sandbox.script("loop.sh", &format!("{has_word} && {has_loop}"));
        run(&sandbox, &["reduce", "original.spv"], "-o out", 0);
        assert_eq!(
            sandbox.read("out/minimal.spv")[at..at + 4],
            word.to_le_bytes()
        );
        let summary = sandbox.json("out/summary.json");
        assert_eq!(summary["minimal"]["instructions"], 1, "{word:#x}");
        assert!(
            summary["tests"]["runs"].as_u64().unwrap() < 100,
            "{summary}"
        );
    }
}

#[test]
fn a_module_that_becomes_valid_on_the_way_is_still_reduced() {
    let sandbox = sandbox();
    let mut shader = sandbox.read("original.spv");
    // The id bound.
    shader[12..16].fill(0);
    sandbox.write("original.spv", shader);
    reduce(&sandbox, "");
    let left = &sandbox.json("shrunk/summary.json")["minimal"]["instructions"];
    assert!(left.as_u64().unwrap() <= 25, "{left}");
}
