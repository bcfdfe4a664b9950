//! Running Amber scripts.

use super::*;

fn script(name: &str) -> String {
    fs::read_to_string(Path::new(FIXTURES).join(name)).unwrap()
}

/// Requires that the script passes, and that it fails at the right line when one expectation is replaced.
#[track_caller]
fn passes_until_spoiled(name: &str, [right, wrong]: [&str; 2], message: &str) {
    let (sandbox, text) = (Sandbox::new(), script(name));
    // With this name, only its content says that it is a script.
    sandbox.write("case.txt", &text);
    let total = text
        .lines()
        .filter(|line| line.trim().starts_with("EXPECT"))
        .count();
    assert_says(
        &validated(&sandbox, &["case.txt"], 0),
        &[&format!("all {total} expectations hold")],
    );

    sandbox.write("case.txt", text.replace(right, wrong));
    let line = 1 + text.lines().position(|line| line.contains(right)).unwrap();
    let failure = format!("case.txt: line {line}: {message}");
    assert_says(
        &validated(&sandbox, &["case.txt"], 1),
        &["an expectation fails", &failure],
    );
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn runs_dispatches_in_order_on_shared_buffers() {
    passes_until_spoiled(
        "compute.amber",
        ["EQ 33 0", "EQ 34 0"],
        "before: expected 34, got 33, at byte 256",
    );
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn tests_depth_and_stencil_and_blends() {
    passes_until_spoiled(
        "state.amber",
        ["EQ_RGBA 255 255 0", "EQ_RGBA 255 0 0"],
        "frame: expected 255 0 0 255, got 255 255 0 255",
    );
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn passes_images_between_pipelines() {
    passes_until_spoiled(
        "images.amber",
        ["IDX 0 EQ 0.0 1.0", "IDX 0 NE 0.0 1.0"],
        "seen: expected anything but 0.0, got 0.0",
    );
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn draws_through_tessellation_and_geometry() {
    passes_until_spoiled(
        "stages.amber",
        ["EQ_RGB 0 0 255", "EQ_RGB 0 0 0"],
        "frame: expected 0 0 0, got 0 0 255, at (0, 0)",
    );
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn refuses_a_script_that_lacks_something() {
    let (sandbox, text) = (Sandbox::new(), script("compute.amber"));
    for (old, new, message) in [
        (
            "#!amber",
            "#!amber\nDEVICE_FEATURE sparseResidency16Samples",
            "the feature sparseResidency16Samples, which the device lacks",
        ),
        (
            "#!amber",
            "#!amber\nDEVICE_EXTENSION VK_NV_none",
            "the extension VK_NV_none",
        ),
        (
            "#!amber",
            "#!amber\nINSTANCE_EXTENSION VK_NV_none",
            "the instance extension VK_NV_none",
        ),
        (
            "BINDING 0",
            "BINDING 5",
            "uses set 0 binding 0, to which nothing is bound",
        ),
        ("BIND BUFFER step AS push_constant", "", "none are given"),
        ("OFFSET 256", "OFFSET 4", "minStorageBufferOffsetAlignment"),
    ] {
        sandbox.write("case.amber", text.replace(old, new));
        let output = validated(&sandbox, &["case.amber"], 3);
        assert!(
            output.contains(message) && !output.contains("no usable Vulkan device"),
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn saves_and_compares_the_results_of_scripts() {
    let (sandbox, text) = (Sandbox::new(), script("stages.amber"));
    sandbox.write("blue.amber", &text);
    sandbox.write(
        "red.amber",
        text.replace("vec4(0, 0, 1, 1)", "vec4(1, 0, 0, 1)"),
    );
    let arguments = [
        "blue.amber",
        "--compare=red.amber",
        "--png=a",
        "--other-png=b",
        "--size=9x9",
    ];
    assert_says(
        &validated(&sandbox, &arguments, 1),
        &["the results differ", "ignoring --size"],
    );
    assert_eq!(
        ["a", "b"].map(|name| pixels(sandbox.read(name))[0]),
        [[0, 0, 255, 255], [255, 0, 0, 255]]
    );
}

#[test]
fn a_script_that_cannot_be_read_has_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("broken", "#!amber\nEXPECT nothing IDX 0 EQ 1\n");
    assert_says(&sandbox.run(&["vulkan", "broken"], 2), &["broken:2:"]);
    sandbox.write("old.amber", "[test]\nclear\n");
    assert_says(&sandbox.run(&["vulkan", "old.amber"], 3), &["VkScript"]);
}
