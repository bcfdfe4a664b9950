//! `spirv-shrink vulkan` and `--vulkan`. Those that need a driver run on lavapipe.

#![cfg(feature = "cli")]

#[path = "../common/mod.rs"]
mod common;
mod devices;
mod inputs;
mod scripts;
mod shrinking;
mod stages;
mod wrong;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{SEQ, Sandbox, assert_says, finish};
use serde_json::json;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vulkan/data");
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
    finish_validated(&mut command, status)
}

#[track_caller]
fn finish_validated(command: &mut Command, status: i32) -> String {
    command
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .env("VK_LOADER_DEBUG", "layer");
    command.env(
        "VK_LAYER_ENABLES",
        "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    );
    let output = finish(command, status);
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
    let empty_shader: [&[u32]; 11] = [
        &[0x0723_0203, 0x1_0000, 0, 5, 0],
        &[0x2_0011, 1],                                     // OpCapability Shader
        &[0x3_000e, 0, 1],                                  // OpMemoryModel Logical GLSL450
        &[0x5_000f, 4, 3, u32::from_le_bytes(*b"main"), 0], // OpEntryPoint Fragment
        &[0x3_0010, 3, 7],                                  // OpExecutionMode OriginUpperLeft
        &[0x2_0013, 1],                                     // OpTypeVoid
        &[0x3_0021, 2, 1],                                  // OpTypeFunction
        &[0x5_0036, 1, 3, 0, 2],                            // OpFunction
        &[0x2_00f8, 4],                                     // OpLabel
        &[0x1_00fd],                                        // OpReturn
        &[0x1_0038],                                        // OpFunctionEnd
    ];
    let bytes = empty_shader.concat().into_iter().flat_map(u32::to_le_bytes);
    sandbox.write("empty.spv", Vec::from_iter(bytes));
    let output = sandbox.run(&["vulkan", "empty.spv", "--compare", "empty.spv"], 3);
    assert_says(&output, &["nothing to compare"]);
}
