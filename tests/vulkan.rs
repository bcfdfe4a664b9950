//! `spirv-shrink vulkan` and `--vulkan`. Those that need a driver run on lavapipe.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{SEQ, Sandbox, assert_says, finish};
use serde_json::json;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vulkan");
const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

fn on_lavapipe(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let manifests = fs::read_dir("/usr/share/vulkan/icd.d").expect("a driver is installed");
    let lavapipe = manifests
        .flatten()
        .find(|it| it.file_name().to_string_lossy().starts_with("lvp_icd"));
    let mut command = sandbox.command(arguments);
    command.env(
        "VK_ICD_FILENAMES",
        lavapipe.expect("lavapipe is installed").path(),
    );
    command.env_remove("MESA_SHADER_CACHE_DISABLE");
    command
}

/// Runs `spirv-shrink vulkan`, and requires that the validation layer is there and finds nothing.
#[track_caller]
fn validated(sandbox: &Sandbox, arguments: &[&str], status: i32) -> String {
    let mut command = on_lavapipe(sandbox, &[&["vulkan"], arguments].concat());
    command
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .env("VK_LOADER_DEBUG", "layer");
    command.env(
        "VK_LAYER_ENABLES",
        "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    );
    let output = finish(&mut command, status);
    assert!(
        output.contains("Insert instance layer \"VK_LAYER_KHRONOS_validation\""),
        "{output}"
    );
    assert!(
        !output.contains("Validation Error") && !output.contains("Validation Warning"),
        "{output}"
    );
    output
}

/// `OFFSET` in the source changes what it computes.
fn compile(sandbox: &Sandbox, source: &str, offset: u32, output: &str) {
    let mut glslang = Command::new("glslangValidator");
    glslang
        .args(["-V", &format!("-DOFFSET={offset}"), "-o"])
        .arg(sandbox.path(output));
    finish(glslang.arg(Path::new(FIXTURES).join(source)), 0);
}

fn pixels(png: Vec<u8>) -> Vec<[u8; 4]> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png))
        .read_info()
        .unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

/// Lavapipe with a planted bug, which any shader larger than the example's original triggers.
struct FaultyDriver {
    sandbox: Sandbox,
    real_loader: PathBuf,
}

impl FaultyDriver {
    fn new() -> FaultyDriver {
        let sandbox = Sandbox::new();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"])
            .arg(sandbox.path("libvulkan.so.1"));
        finish(
            cc.arg(Path::new(FIXTURES).join("faulty_loader.c"))
                .arg("-ldl"),
            0,
        );
        let real_loader = finish(Command::new("cc").arg("-print-file-name=libvulkan.so.1"), 0)
            .trim()
            .into();
        FaultyDriver {
            sandbox,
            real_loader,
        }
    }

    fn command(&self, fault: &str, arguments: &[&str]) -> Command {
        let mut command = on_lavapipe(&self.sandbox, arguments);
        command
            .env("LD_LIBRARY_PATH", self.sandbox.path(""))
            .env("REAL_LOADER", &self.real_loader);
        command
            .env("FAULT", fault)
            .env("LARGEST_GOOD", self.original_size().to_string());
        command
    }

    #[track_caller]
    fn run(&self, fault: &str, arguments: &[&str], status: i32) -> String {
        finish(&mut self.command(fault, arguments), status)
    }

    fn original_size(&self) -> usize {
        self.sandbox.read("original.spv").len()
    }

    /// The start of the example as a bundle, which is quick to compile and to shrink.
    fn with_bundle(self) -> FaultyDriver {
        let test = format!("[ $(wc -c <\"$1\") -gt {} ]", self.original_size() + 200);
        self.sandbox.script("larger.sh", &test);
        self.sandbox.run(
            &[SEQ, "--test", "./larger.sh", "--no-validate", "-o", "start"],
            0,
        );
        self.sandbox
            .write("alone/bug.pb", self.sandbox.read("start/reduced.pb"));
        self
    }
}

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
    assert!(without_driver(&["vulkan", "original.spv"], 3).contains("Install"));
    for bug in ["crash", "image"] {
        let output = without_driver(&[SEQ, "--vulkan", bug, "--no-validate"], 1);
        assert!(
            output.contains("cannot open a device") && output.contains("Install"),
            "{output}"
        );
    }
}

#[test]
fn bad_input_is_never_taken_for_a_difference() {
    let sandbox = Sandbox::new();
    for (arguments, message) in [
        (&["absent.spv"][..], "absent.spv"),
        (
            &["original.spv", "--compare", "original.facts"],
            "original.facts",
        ),
        (&["original.spv", "--facts", "original.spv"], "original.spv"),
        (
            &["original.spv", "--png", "original.facts"],
            "would be overwritten",
        ),
        (
            &[
                "original.spv",
                "--compare",
                "original.spv",
                "--png",
                "p",
                "--other-png",
                "./p",
            ],
            "same file",
        ),
        (
            &["original.spv", "--png", "p", "--buffers", "tmp/../p"],
            "same file",
        ),
        (&["original.spv", "--entry", "other"], "one of: main"),
        (&["original.spv", "--size", "0x4"], "such as 256x256"),
        (&["original.spv", "--tolerance", "NaN"], "such as 0.02"),
    ] {
        let output = sandbox.run(&[&["vulkan"], arguments].concat(), 2);
        assert!(output.contains(message), "{output}");
    }
}

#[test]
fn shaders_without_results_do_not_agree() {
    let sandbox = Sandbox::new();
    sandbox.run(
        &[
            "reduce",
            "original.spv",
            "--test",
            "true",
            "--no-validate",
            "-o",
            "empty",
        ],
        0,
    );
    let output = sandbox.run(
        &[
            "vulkan",
            "empty/minimal.spv",
            "--compare",
            "empty/minimal.spv",
        ],
        3,
    );
    assert_says(&output, &["nothing to compare"]);
}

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
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn feeds_every_sort_of_input_to_a_fragment_shader() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "inputs.frag", 0, "inputs.spv");
    validated(
        &sandbox,
        &[
            "inputs.spv",
            "--size",
            "4x2",
            "--png",
            "out.png",
            "--buffers",
            "out.json",
        ],
        0,
    );
    let picture = pixels(sandbox.read("out.png"));
    assert_eq!(
        [picture[0], picture[7]],
        [[32, 64, 0, 255], [223, 191, 0, 255]]
    );
    let integers = sandbox.json("out.json")["output 3"]
        .as_array()
        .unwrap()
        .clone();
    assert!(
        integers.len() == 32
            && integers
                .iter()
                .all(|it| (1..=3).contains(&it.as_i64().unwrap()))
    );

    compile(&sandbox, "textures.frag", 0, "textures.spv");
    validated(
        &sandbox,
        &["textures.spv", "--size", "8x8", "--png", "out.png"],
        0,
    );
    let picture = pixels(sandbox.read("out.png"));
    assert!(picture.iter().all(|pixel| (40..215).contains(&pixel[0])) && picture[0] != picture[30]);
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn shows_a_change_in_any_output_of_a_vertex_shader() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "outputs.vert", 0, "first.spv");
    compile(&sandbox, "outputs.vert", 1, "second.spv");
    assert!(
        validated(&sandbox, &["first.spv", "--compare", "first.spv"], 0)
            .contains("the results agree")
    );
    assert!(
        validated(&sandbox, &["first.spv", "--compare", "second.spv"], 1).contains("pixels differ")
    );
    validated(
        &sandbox,
        &[
            "first.spv",
            "--compare",
            "second.spv",
            "--size",
            "8x8",
            "--outliers",
            "64",
        ],
        0,
    );
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn reads_back_what_a_compute_shader_stores() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "storage.comp", 0, "first.spv");
    compile(&sandbox, "storage.comp", 1, "second.spv");
    let fact = |index: &[u32], value: f32| json!({"constantUniformFact": {"uniformBufferElementDescriptor": {"index": index}, "constantWord": [value.to_bits()]}});
    sandbox.write(
        "first.facts",
        json!({"fact": [fact(&[0], 2.5), fact(&[1, 1, 2], -7.0), fact(&[9], 0.0)]}).to_string(),
    );
    let output = validated(
        &sandbox,
        &[
            "first.spv",
            "--size",
            "4x4",
            "--buffers",
            "out.json",
            "--png",
            "out.png",
        ],
        0,
    );
    assert!(
        output.contains("ignoring 1 fact about uniforms"),
        "{output}"
    );
    let buffers = sandbox.json("out.json");
    let start = |name: &str, count| json!(buffers[name].as_array().unwrap()[..count]);
    assert_eq!(
        start("set 0 binding 1", 9),
        json!([2.5, -7.0, 1024.0, -(1i64 << 60) - 1, 0.25, 0, 1, 2, 3])
    );
    assert_eq!(start("set 0 binding 4", 2), json!([-1.5, -1.5]));
    assert_eq!(buffers["set 0 binding 5"], json!([0, -1, -2, -3]));
    assert_eq!(pixels(sandbox.read("out.png"))[..4], [[255, 0, 0, 255]; 4]);

    let output = validated(
        &sandbox,
        &[
            "second.spv",
            "--compare",
            "first.spv",
            "--groups",
            "2",
            "--size",
            "8x8",
        ],
        1,
    );
    assert!(
        output.contains(
            "set 0 binding 1: 8 of 2053 values differ, first at byte 28: 1 in place of 0"
        ),
        "{output}"
    );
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
            summary["signature"].as_str().unwrap().ends_with(signature),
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
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn saves_the_picture_that_differs() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "second.frag", 0, "black.spv");
    compile(&sandbox, "second.frag", 1, "red.spv");
    let (black, red, blue) = ([0, 0, 0, 255], [255, 0, 0, 255], [0, 0, 255, 255]);
    for (other, status, colours) in [("black.spv", 1, [red, black]), ("red.spv", 0, [blue, blue])] {
        validated(
            &sandbox,
            &[
                "red.spv",
                "--compare",
                other,
                "--size=2x2",
                "--png=a",
                "--other-png=b",
            ],
            status,
        );
        assert_eq!(
            ["a", "b"].map(|name| pixels(sandbox.read(name))[0]),
            colours
        );
    }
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
#[ignore = "needs lavapipe, the validation layer and ../shared"]
fn runs_every_shader_of_the_conformance_set() {
    let sandbox = Sandbox::new();
    let files = fs::read_dir(format!("{SHARED}/conformance/shaders"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let shaders: Vec<PathBuf> = files
        .filter(|path| path.extension() == Some("spv".as_ref()))
        .collect();
    assert!(!shaders.is_empty());
    for shader in shaders {
        assert!(
            validated(&sandbox, &[shader.to_str().unwrap(), "--size", "16x16"], 0)
                .contains("checksum")
        );
    }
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
            &mut on_lavapipe(&sandbox, &[&sequence, "--vulkan", "image"]),
            0,
        );
        let left = sandbox.json("shrunk/summary.json")["transformations"]["remaining"]
            .as_u64()
            .unwrap();
        assert!((1..=most_left).contains(&left), "case {case}: {left} left");
    }
}
