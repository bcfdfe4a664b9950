//! `--vulkan wrong`, `--vulkan image --deep` and `--vulkan compile`.

use super::*;

const SHADER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/fixtures/wrong/stripes.spv"
);

/// Runs on a driver that has the fault for any shader at all.
#[track_caller]
fn run(driver: &FaultyDriver, fault: &str, line: &str, status: i32) -> String {
    let mut command = driver.command(fault, &Vec::from_iter(line.split(' ')));
    finish(command.env("LARGEST_GOOD", "0"), status)
}

fn driver() -> FaultyDriver {
    let driver = FaultyDriver::new();
    let shader = fs::read(SHADER).unwrap();
    driver.sandbox.write("stripes.spv", shader);
    driver
}

#[test]
#[ignore = "needs lavapipe, spirv-tools and cc"]
fn the_script_of_a_wrong_result_fails_until_the_driver_is_right() {
    let driver = driver();
    run(
        &driver,
        "none",
        "amber stripes.spv --size=4x4 -o case.amber",
        0,
    );
    for input in ["stripes.spv --size=4x4", "case.amber"] {
        let reduce = format!("reduce {input} --vulkan=wrong --max-tests=8 --force");
        assert_says(&run(&driver, "none", &reduce, 3), &["No result is wrong"]);
        let output = run(&driver, "blank", &reduce, 0);
        assert_says(
            &output,
            &["and the driver gets it wrong", "at (0, 0): expected"],
        );
        run(&driver, "blank", "vulkan shrunk/repro.amber", 1);
        run(&driver, "none", "vulkan shrunk/repro.amber", 0);
    }
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn a_crash_in_the_compiler_is_reduced_without_drawing() {
    let driver = driver();
    let reduce = "reduce stripes.spv --vulkan=compile --no-validate --max-tests=6";
    run(&driver, "blank", reduce, 3);
    run(&driver, "abort", reduce, 0);
    let summary = driver.sandbox.json("shrunk/summary.json");
    assert_says(summary["test"].as_str().unwrap(), &["--compile-only"]);
    let size = |it: &serde_json::Value| it.as_u64().unwrap();
    assert!(size(&summary["minimal"]["instructions"]) < size(&summary["instructions"]["original"]));
}

#[test]
#[ignore = "needs lavapipe 22.3 and ../shared"]
fn a_wrong_picture_of_lavapipe_ends_small_and_well_defined() {
    let sandbox = Sandbox::new();
    let sequence = format!("{SHARED}/bugs/lavapipe-image-2/{SEQ}");
    let arguments = [&sequence, "--vulkan=image", "--size=64x64", "--deep"];
    finish(&mut on_lavapipe(&sandbox, &arguments), 0);
    let summary = sandbox.json("shrunk/summary.json");
    assert_eq!(summary["diagnosis"]["verdict"], "wrong_result");
    assert_eq!(summary["diagnosis"]["well_defined"], true);
    assert!(summary["minimal"]["instructions"].as_u64().unwrap() <= 100);
}
