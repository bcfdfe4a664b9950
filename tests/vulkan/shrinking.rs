//! `--vulkan` as the test of a shrink or a hunt.

use super::*;

#[test]
fn vulkan_takes_the_place_of_a_test() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .run(&[SEQ, "--vulkan", "image", "--test", "true"], 2)
            .contains("cannot be used with")
    );
    assert!(
        sandbox
            .run(&[SEQ, "--test", "true", "--size", "8x8"], 2)
            .contains("--vulkan")
    );
    assert!(
        sandbox
            .run(&[SEQ, "--vulkan", "image", "--hang"], 2)
            .contains("--vulkan crash")
    );
}

#[test]
fn any_test_can_ask_for_the_original_and_the_facts() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "differs.sh",
        "cp \"$1\" seen.spv && cp \"$2\" seen.facts && ! cmp -s \"$1\" \"$3\"",
    );
    let shrink = |input, more: &[&str]| {
        sandbox.run(
            &[
                &[
                    input,
                    "--test",
                    "./differs.sh {original} {facts} {}",
                    "--no-validate",
                ],
                more,
            ]
            .concat(),
            0,
        )
    };
    shrink(SEQ, &["--max-tests", "2"]);
    assert!(shrink(SEQ, &["--resume"]).contains("resuming after test run 2"));

    fs::remove_file(sandbox.path("seen.spv")).unwrap();
    shrink("shrunk/reduced.pb", &["-o", "again"]);
    assert_eq!(sandbox.read("seen.spv"), sandbox.read("original.spv"));
    let replay = |facts| {
        sandbox.run(
            &[
                "replay",
                SEQ,
                "--facts",
                facts,
                "--no-validate",
                "-o",
                &format!("{facts}.spv"),
            ],
            0,
        );
        sandbox.read(format!("{facts}.spv"))
    };
    assert_eq!(replay("seen.facts"), replay("original.facts"));
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn shrinks_a_crash_and_a_reported_failure() {
    let driver = FaultyDriver::new().with_bundle();
    for (fault, signature) in [
        ("abort", "SIGABRT"),
        (
            "error",
            "the driver failed in vkCreateShaderModule: ERROR_UNKNOWN",
        ),
    ] {
        driver.run(
            fault,
            &[
                "alone/bug.pb",
                "--vulkan",
                "crash",
                "--size",
                "8x8",
                "--no-validate",
                "-o",
                fault,
            ],
            0,
        );
        let summary = driver.sandbox.json(format!("{fault}/summary.json"));
        assert!(
            summary["signature"].as_str().unwrap().contains(signature),
            "{summary}"
        );
        assert_eq!(summary["transformations"]["remaining"], 1);
    }
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn shrinks_a_wrong_picture_and_draws_the_original_once() {
    let driver = FaultyDriver::new().with_bundle();
    let arguments = [
        "alone/bug.pb",
        "--vulkan",
        "image",
        "--size",
        "8x8",
        "--no-validate",
    ];
    for fault in ["abort", "error", "exit"] {
        assert!(driver.run(fault, &arguments, 3).contains("not interesting"));
    }
    fs::remove_file(driver.sandbox.path("shaders.log")).unwrap();
    driver.run("blank", &arguments, 0);
    let summary = driver.sandbox.json("shrunk/summary.json");
    assert_eq!(summary["transformations"]["remaining"], 1);
    let size = driver.original_size().to_string();
    // For the shrink, as a candidate itself, and for the report.
    let draws = driver
        .sandbox
        .text("shaders.log")
        .lines()
        .filter(|line| *line == size)
        .count();
    assert!(
        draws <= 3 && summary["tests"]["runs"].as_u64().unwrap() > 3,
        "{draws} draws: {summary}"
    );
}

#[test]
#[ignore = "needs lavapipe, glslang and cc"]
fn a_hunt_skips_shaders_that_do_not_run_and_keeps_crashes() {
    let driver = FaultyDriver::new();
    let hunt = |line: &str, status| {
        let usual = [
            "hunt",
            "--no-validate",
            "--size=8x8",
            "--seeds=2",
            "--count=10",
        ];
        driver.run(
            "abort",
            &Vec::from_iter(usual.into_iter().chain(line.split(' '))),
            status,
        )
    };
    compile(&driver.sandbox, "far.comp", 0, "far.spv");
    assert_says(
        &hunt("far.spv --vulkan crash", 1),
        &["maxBoundDescriptorSets", "no shader is left"],
    );
    assert_says(
        &hunt("original.spv --vulkan image --entry nope", 1),
        &["one of: main", "no shader is left"],
    );

    let output = hunt("far.spv original.spv --vulkan image", 0);
    assert_says(
        &output,
        &[
            "far.spv does not run",
            "Tested 1 variant: 0 interesting",
            "SIGABRT",
        ],
    );
    assert_eq!(driver.sandbox.list("hunted/other-bugs").len(), 1);
}

#[test]
#[ignore = "needs lavapipe 22.3 and ../shared"]
fn shrinks_the_wrong_pictures_of_lavapipe() {
    for (case, most_left) in [(1, 1), (2, 1), (3, 2)] {
        let (sandbox, sequence) = (
            Sandbox::new(),
            format!("{SHARED}/bugs/lavapipe-image-{case}/{SEQ}"),
        );
        finish(
            &mut on_lavapipe(&sandbox, &[&sequence, "--vulkan=image", "--timeout=300"]),
            0,
        );
        let left = sandbox.json("shrunk/summary.json")["transformations"]["remaining"]
            .as_u64()
            .unwrap();
        assert!((1..=most_left).contains(&left), "case {case}: {left} left");
    }
}
