//! `spirv-shrink triage`

#![cfg(feature = "cli")]

mod common;

use std::fs;
use std::process::Command;

use common::{SEQ, Sandbox, assert_says, finish};
use serde_json::Value;

const TRIAGE: [&str; 7] = [
    "triage",
    "found",
    "--test",
    "./test.sh",
    "--grep=fatal",
    "--timeout=300",
    "--no-validate",
];
const GFAUTO: &str = "crashes/a/variant/shader.frag.transformations";

/// Three interesting recordings in three layouts, of which the bundle fails in a way of its own; one
/// that is not interesting; and one that is damaged.
fn folder_of_cases() -> Sandbox {
    let sandbox = Sandbox::new();
    let copy = |from: &str, to: &str| sandbox.write(format!("found/{to}"), sandbox.read(from));
    for name in [SEQ, "original.spv", "original.facts"] {
        copy(name, &format!("<b>plain/{name}"));
    }
    copy(SEQ, GFAUTO);
    copy("original.spv", "crashes/a/variant/shader.frag.spv_orig");
    copy("original.facts", "crashes/a/variant/shader.frag.facts");
    sandbox.write(
        format!("found/{GFAUTO}_json"),
        "the twin of the binary sequence",
    );
    sandbox.write("found/crashes/a/test.json", r#"{"glsl": {}}"#);
    sandbox.write("found/damaged.transformations", &sandbox.read(SEQ)[..101]);

    for (name, bug) in [("bundle.pb", "has 461"), ("boring.pb", "has 185")] {
        sandbox.test_script(bug);
        sandbox.shrink(&["--force"], 0);
        copy("shrunk/reduced.pb", name);
    }
    sandbox.test_script(
        "if has 231; then echo 'fatal: common'; elif has 461; then echo 'fatal: <rare>'; fi",
    );
    sandbox.write("log", "");
    sandbox
}

fn triage(sandbox: &Sandbox, flags: &[&str], status: i32) -> String {
    sandbox.run(&[&TRIAGE, flags].concat(), status)
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|case| case["name"].as_str().unwrap())
        .collect()
}

#[test]
fn groups_every_layout_and_goes_on_past_bad_cases() {
    let sandbox = folder_of_cases();
    let output = triage(&sandbox, &["-j", "2", "-o", "found/out"], 0);
    assert!(
        output
            .contains("Of 5 recordings: 3 interesting, in 2 groups; 1 not interesting; 1 failed."),
        "{output}"
    );
    let index = sandbox.json("found/out/triage.json");
    assert_eq!(index["groups"][0]["signature"], "fatal: common");
    assert_eq!(
        names(&index["groups"][0]["cases"]),
        ["<b>plain/variant.transformations", GFAUTO]
    );
    assert_eq!(names(&index["groups"][1]["cases"]), ["bundle.pb"]);
    assert_eq!(names(&index["not_interesting"]), ["boring.pb"]);
    assert_eq!(names(&index["failed"]), ["damaged.transformations"]);

    let page = sandbox.text("found/out/index.html");
    assert!(
        page.contains("&lt;b&gt;plain")
            && page.contains("fatal: &lt;rare&gt;")
            && !page.contains("<b>plain")
    );
    for part in ["Group 1: 2 cases", "%void = OpTypeVoid", "Well defined"] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains(sandbox.path("").to_str().unwrap()));
    let links: Vec<&str> = page
        .split("href=\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .collect();
    assert!(
        links.len() >= 3
            && links
                .iter()
                .all(|link| sandbox.path("found/out").join(link).is_file())
    );

    let calls = sandbox.lines("log").len();
    triage(&sandbox, &["-o", "found/out"], 0);
    assert_eq!(
        (
            sandbox.lines("log").len(),
            sandbox.json("found/out/triage.json")
        ),
        (calls, index)
    );
}

#[test]
fn shards_and_stopped_runs_add_up_to_one_whole_run() {
    let sandbox = folder_of_cases();
    triage(&sandbox, &["-o", "whole"], 0);
    let whole = (
        sandbox.lines("log").len(),
        sandbox.json("whole/triage.json"),
    );
    sandbox.write("log", "");

    triage(&sandbox, &["--shard", "1/2", "-o", "triaged"], 0);
    assert_eq!(
        sandbox.json("triaged/triage.json")["unfinished"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert!(
        triage(
            &sandbox,
            &["--shard", "2/2", "--max-tests", "2", "-o", "other"],
            0
        )
        .contains("left to finish")
    );
    for case in fs::read_dir(sandbox.path("other/cases"))
        .unwrap()
        .map(Result::unwrap)
    {
        fs::rename(
            case.path(),
            sandbox.path("triaged/cases").join(case.file_name()),
        )
        .unwrap();
    }
    triage(&sandbox, &[], 0);
    assert_eq!(
        (
            sandbox.lines("log").len(),
            sandbox.json("triaged/triage.json")
        ),
        whole
    );
}

#[test]
fn a_variant_that_hangs_is_set_aside_until_the_limit_is_raised() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", "sleep 600");
    for (limit, left) in [("0.1", "1 to do"), ("0.1", "0 to do"), ("0.2", "1 to do")] {
        let output = sandbox.run(
            &[
                "triage",
                ".",
                "--test",
                "./test.sh",
                "--no-validate",
                "--timeout",
                limit,
            ],
            1,
        );
        assert_says(&output, &[left, "every case failed"]);
    }
    assert!(
        sandbox.json("triaged/triage.json")["failed"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("--hang")
    );
}

#[test]
fn an_interrupted_triage_writes_its_index() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "test.sh",
        "[ ! -e once ] || { kill -INT $PPID; sleep 600; }; touch once",
    );
    sandbox.run(
        &[
            "triage",
            ".",
            "--test",
            "./test.sh",
            "--no-validate",
            "--timeout",
            "600",
        ],
        130,
    );
    let index = sandbox.json("triaged/triage.json");
    assert_eq!(index["groups"][0]["cases"][0]["status"], "interrupted");
    assert_eq!(index["unfinished"][0], SEQ);
}

#[test]
fn replaces_nothing_unasked() {
    let sandbox = Sandbox::new();
    let triage = |test, flags: &[&str], status| {
        sandbox.run(
            &[&["triage", ".", "--no-validate", "--test", test], flags].concat(),
            status,
        )
    };
    sandbox.write("site/index.html", "mine");
    sandbox.write("site/cases/first.html", "mine too");
    assert!(triage("true", &["-o", "site"], 1).contains("is not from a triage"));
    assert_eq!(sandbox.text("site/index.html"), "mine");

    triage("true", &[], 0);
    assert!(triage("false", &[], 1).contains("another test"));
    assert_eq!(
        sandbox.json("triaged/triage.json")["groups"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    triage("false", &["--force"], 0);
    assert_eq!(
        names(&sandbox.json("triaged/triage.json")["not_interesting"]),
        [SEQ]
    );
}

/// Triages with `./test.sh`.
#[track_caller]
fn plain(sandbox: &Sandbox, arguments: &[&str], status: i32) -> String {
    sandbox.run(
        &[
            &[
                "triage",
                "--test",
                "./test.sh",
                "--no-validate",
                "--timeout=300",
            ],
            arguments,
        ]
        .concat(),
        status,
    )
}

#[test]
fn a_report_that_a_power_cut_left_empty_is_written_again() {
    let sandbox = Sandbox::with_test("true");
    plain(&sandbox, &["."], 0);
    let case = &sandbox.list("triaged/cases")[0];
    for name in ["report.html", "report.md", "report.zip", "repro.sh"] {
        let file = format!("triaged/cases/{case}/{name}");
        sandbox.write(&file, "");
        plain(&sandbox, &["."], 0);
        assert!(!sandbox.read(&file).is_empty(), "{name}");
    }
}

#[test]
fn a_deep_result_outlasts_a_run_with_other_flags() {
    let sandbox = Sandbox::with_test("true");
    let output = plain(
        &sandbox,
        &[".", "--deep", "--keep-interface", "--max-tests=3"],
        0,
    );
    assert_says(&output, &["Run the same command again to do so"]);
    let case = format!("triaged/cases/{}", sandbox.list("triaged/cases")[0]);
    let result = || ["minimal.spv", "case.json"].map(|name| sandbox.read(format!("{case}/{name}")));
    let stopped = result();
    for arguments in [&["."][..], &[".", "--deep"]] {
        assert_says(
            &plain(&sandbox, arguments, 1),
            &["made with --deep --keep-interface"],
        );
    }
    assert!(result() == stopped);

    plain(&sandbox, &[".", "--deep", "--keep-interface"], 0);
    let finished = result();
    assert_says(&plain(&sandbox, &["."], 0), &["0 to do"]);
    plain(&sandbox, &[".", "--deep"], 1);
    assert!(result() == finished);
}

#[test]
fn warns_of_shrunk_cases_that_the_index_leaves_out() {
    let sandbox = Sandbox::with_test("true");
    assert!(!plain(&sandbox, &["."], 0).contains("leave out"));
    for name in [SEQ, "original.spv", "original.facts"] {
        sandbox.write(format!("other/deeper/{name}"), sandbox.read(name));
    }
    assert_says(
        &plain(&sandbox, &["other"], 0),
        &["leave out 1 of the shrunk cases"],
    );
}

#[test]
fn a_mended_test_takes_up_the_cases_that_failed() {
    let sandbox = Sandbox::with_test("no-such-tool");
    assert_says(&plain(&sandbox, &["."], 1), &["every case failed"]);
    sandbox.test_script("true");
    assert_says(&plain(&sandbox, &["."], 0), &["1 interesting"]);
}

#[test]
fn explains_a_folder_without_recordings() {
    let sandbox = Sandbox::new();
    for (folder, cause) in [
        ("tmp", "no recording under tmp"),
        ("absent", "cannot read the folder absent"),
    ] {
        assert!(
            sandbox
                .run(&["triage", folder, "--test", "true"], 1)
                .contains(cause)
        );
    }
    assert!(!sandbox.path("triaged").exists());
}

#[test]
#[ignore = "needs GNU parallel"]
fn gnu_parallel_spreads_the_shards() {
    let sandbox = folder_of_cases();
    let mut parallel = Command::new("parallel");
    parallel
        .args(["-q", "-j3", "-I@", env!("CARGO_BIN_EXE_spirv-shrink")])
        .args(TRIAGE);
    parallel
        .args(["--shard", "@/3", ":::", "1", "2", "3"])
        .env("PARALLEL_HOME", sandbox.path("tmp"));
    finish(parallel.current_dir(sandbox.path("")), 0);
    let calls = sandbox.lines("log").len();
    assert!(triage(&sandbox, &[], 0).contains("3 interesting, in 2 groups"));
    assert_eq!(sandbox.lines("log").len(), calls);
}

#[test]
#[ignore = "needs spirv-cross and ../shared"]
fn keeps_the_bugs_of_spirv_cross_apart() {
    let (sandbox, bugs) = (
        Sandbox::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/bugs"),
    );
    sandbox.run(
        &[
            "triage",
            bugs,
            "--test",
            "spirv-cross -V {}",
            "--grep",
            "Assertion|exception",
            "-j",
            "2",
        ],
        0,
    );
    let index = sandbox.json("triaged/triage.json");
    let signatures = index["groups"]
        .as_array()
        .unwrap()
        .chunk_by(|a, b| a["signature"] == b["signature"]);
    let mut bugs: Vec<Vec<&str>> = signatures
        .map(|groups| {
            groups
                .iter()
                .flat_map(|it| names(&it["cases"]))
                .map(|it| it.rsplit_once('-').unwrap().0)
                .collect()
        })
        .collect();
    bugs.sort();
    assert_eq!(
        bugs,
        [
            vec!["cross-assert"; 4],
            vec!["cross-loops"],
            vec!["cross-type"; 4]
        ]
    );
}

#[test]
fn reduces_shaders_and_scripts_that_belong_to_no_other_case() {
    let sandbox = Sandbox::with_test(
        r#"case $1 in
            *.amber) grep -q BROKEN "$1" && echo 'fatal: script' ;;
            *) has 185 && echo 'fatal: shader' ;;
        esac"#,
    );
    let (variant, _) = sandbox.replay(&[SEQ]);
    let (dump, _) = sandbox.replay(&[SEQ, "--range=-1"]);
    assert!(dump != variant);
    for name in [SEQ, "original.spv", "original.facts"] {
        sandbox.write(format!("found/fuzzed/{name}"), sandbox.read(name));
    }
    sandbox.write("found/fuzzed/variant.spv", "known by its name");
    sandbox.write("found/copies/variant.spv", variant);
    sandbox.write("found/copies/reference.spv", sandbox.read("original.spv"));
    sandbox.write("found/dump/1.spv", &dump);
    sandbox.write("found/dump/1.spvasm", "the twin of the binary");
    sandbox.write("found/dump/cut.spv", &dump[..7]);
    sandbox.write("found/script/data.bin", &dump);
    sandbox.write(
        "found/script/case.amber",
        "#!amber\nBUFFER data DATA_TYPE uint8 SIZE 4 FILE BINARY data.bin\nBROKEN\n",
    );
    assert_says(
        &triage(&sandbox, &[], 0),
        &["Of 4 cases: 3 interesting, in 2 groups; 0 not interesting; 1 failed."],
    );
    let index = sandbox.json("triaged/triage.json");
    let [shaders, scripts] = [0, 1].map(|at| &index["groups"][at]["cases"]);
    assert_eq!(
        names(shaders),
        ["dump/1.spv", "fuzzed/variant.transformations"]
    );
    assert_eq!(names(scripts), ["script/case.amber"]);
    assert_eq!(names(&index["failed"]), ["dump/cut.spv"]);
    let result = |case: &Value| {
        let [folder, file] = ["folder", "shader"].map(|key| case[key].as_str().unwrap());
        sandbox.read(format!("triaged/{folder}/{file}"))
    };
    assert!(result(&shaders[0]).len() < dump.len() / 4);
    assert_eq!(result(&scripts[0]), b"#!amber\nBROKEN\n");

    let runs = sandbox.lines("log").len();
    assert_says(&triage(&sandbox, &[], 0), &["4 found, 1 to do"]);
    assert_eq!(sandbox.lines("log").len(), runs);
}

#[test]
fn a_case_that_missed_once_gets_its_runs_under_flaky() {
    let sandbox = Sandbox::with_test("[ $run != 1 ]");
    assert_says(&plain(&sandbox, &["."], 0), &["0 interesting"]);
    assert_says(&plain(&sandbox, &[".", "--flaky"], 0), &["1 interesting"]);
    assert_says(&plain(&sandbox, &[".", "--flaky"], 0), &["0 to do"]);
}
