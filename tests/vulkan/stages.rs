//! `--compile-only`, for the shaders that generated inputs cannot run.

use super::*;

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn compiles_what_it_refuses_to_run() {
    let sandbox = Sandbox::new();
    for source in ["lines.geom", "patch.tesc", "patch.tese", "attachments.frag"] {
        compile(&sandbox, source, 0, "shader.spv");
        assert_says(
            &sandbox.run(&["vulkan", "shader.spv"], 3),
            &["--compile-only"],
        );
        assert_says(
            &validated(&sandbox, &["shader.spv", "--compile-only"], 0),
            &["created 1 pipeline"],
        );
    }
}

#[test]
#[ignore = "needs current lavapipe and glslang, and the validation layer"]
fn compiles_mesh_and_ray_tracing_shaders_where_the_device_has_them() {
    let sandbox = Sandbox::new();
    let tools = PathBuf::from(
        std::env::var_os("SPIRV_SHRINK_CURRENT_TOOLS").expect("it names the current tools"),
    );
    let manifest = fs::read_dir(tools.join("share/vulkan/icd.d"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    for source in [
        "payload.task",
        "payload.mesh",
        "primitive.frag",
        "address.rchit",
        "sphere.rint",
    ] {
        let mut glslang = Command::new(tools.join("bin/glslangValidator"));
        glslang
            .args(["--target-env", "vulkan1.2", "-o"])
            .arg(sandbox.path("shader.spv"));
        finish(glslang.arg(Path::new(FIXTURES).join(source)), 0);
        let mut command = sandbox.command(&["vulkan", "shader.spv", "--compile-only"]);
        let output = finish_validated(command.env("VK_ICD_FILENAMES", &manifest), 0);
        assert_says(&output, &["created 1 pipeline"]);
    }
}

#[test]
#[ignore = "needs lavapipe and cc"]
fn compiling_finds_a_crash_in_the_compiler_and_submits_nothing() {
    let driver = FaultyDriver::new();
    let arguments = ["vulkan", "original.spv", "--compile-only"];
    driver.run("lost", &arguments, 0);
    let output = finish(
        driver.command("error", &arguments).env("LARGEST_GOOD", "0"),
        4,
    );
    assert_says(&output, &["the driver failed in vkCreateShaderModule"]);
}
