//! Choosing a device, and what it lacks or fails at.

use super::*;

#[test]
fn a_missing_driver_has_a_status_of_its_own() {
    let sandbox = Sandbox::new();
    let without_driver = |arguments: &[&str], status| {
        let mut command = sandbox.command(arguments);
        finish(
            command
                .env("VK_ICD_FILENAMES", "none.json")
                .env("VK_DRIVER_FILES", "none.json"),
            status,
        )
    };
    let output = without_driver(&["vulkan", "original.spv"], 3);
    assert_says(&output, &["error: no usable Vulkan device", "Install"]);
    for bug in ["crash", "image"] {
        let output = without_driver(&[SEQ, "--vulkan", bug, "--no-validate"], 1);
        assert!(
            output.contains("cannot open a device") && output.contains("Install"),
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn names_what_the_device_lacks() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "outputs.vert", 0, "vertex.spv");
    let output = validated(&sandbox, &["vertex.spv", "--device", "9"], 3);
    assert!(
        output.contains("no device 9") && output.contains("0: llvmpipe"),
        "{output}"
    );

    compile(&sandbox, "far.comp", 0, "far.spv");
    assert!(validated(&sandbox, &["far.spv"], 3).contains("maxBoundDescriptorSets of 41"));
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn the_shader_cache_is_off_unless_the_user_says_otherwise() {
    let driver = FaultyDriver::new().with_bundle();
    let arguments = [
        "alone/bug.pb",
        "--vulkan",
        "crash",
        "--size=8x8",
        "--no-validate",
    ];
    assert_says(
        &driver.run("tell", &arguments, 3),
        &["cache disabled: true"],
    );
    let output = finish(
        driver
            .command("tell", &arguments)
            .env("MESA_SHADER_CACHE_DISABLE", "false"),
        3,
    );
    assert_says(&output, &["cache disabled: false"]);
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn a_device_that_is_named_in_full_is_never_replaced() {
    let driver = FaultyDriver::new();
    let run = |fault, device: &str, status| {
        driver.run(
            fault,
            &["vulkan", "original.spv", "--size=2x2", "--device", device],
            status,
        )
    };
    let used = |output: &str| {
        output
            .lines()
            .find_map(|line| Some(line.strip_prefix("device: ")?.to_owned()))
    };
    let first = used(&run("none", "LLVMPIPE", 0)).unwrap();
    assert_says(&run("gpu", "llvmpipe", 3), &["several devices"]);
    assert_says(&run("gpu", &first, 0), &["a software one", "--device 1"]);

    let output = run("gpu", "1", 0);
    let second = used(&output).unwrap();
    assert!(second != first && !output.contains("warning"), "{output}");
    assert_eq!(used(&run("gpu", &second, 0)), Some(second.clone()));
    assert!(run("none", &second, 3).starts_with("error: no usable Vulkan device"));
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn robustness_is_on_for_a_shader_and_off_for_a_script_unless_the_flag_says() {
    let driver = FaultyDriver::new();
    driver.sandbox.write(
        "empty.amber",
        "#!amber\nBUFFER unused DATA_TYPE int32 DATA 1 END\n",
    );
    for (line, is_on) in [
        ("original.spv --size=2x2", 1),
        ("original.spv --size=2x2 --robustness=off", 0),
        ("empty.amber", 0),
        ("empty.amber --robustness=on", 1),
    ] {
        let arguments = Vec::from_iter(["vulkan"].into_iter().chain(line.split(' ')));
        assert_says(
            &driver.run("tell", &arguments, 0),
            &[&format!("robust: {is_on}")],
        );
    }
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn tells_a_lost_device_and_a_full_one_from_a_result() {
    let driver = FaultyDriver::new();
    for (fault, status, message) in [
        (
            "lost",
            4,
            "the driver failed in vkWaitForFences: ERROR_DEVICE_LOST",
        ),
        ("full", 3, "more bytes, which the device lacks"),
    ] {
        let output = driver.run(fault, &["vulkan", "original.spv", "--size=2x2"], status);
        assert!(
            output.contains(message) && !output.contains("checksum"),
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs lavapipe and glslang"]
fn gives_up_on_work_that_does_not_end() {
    let sandbox = Sandbox::new();
    let script = Path::new(FIXTURES).join("endless.amber");
    let run = |more: &[&str], status| {
        let arguments = [&["vulkan", script.to_str().unwrap()], more].concat();
        finish(&mut on_lavapipe(&sandbox, &arguments), status)
    };
    assert_says(&run(&[], 4), &["did not finish within 300ms"]);
    assert_says(&run(&["--wait=1"], 4), &["did not finish within 1s"]);
    assert_says(&run(&["--compile-only"], 0), &["created 1 pipeline"]);
}
