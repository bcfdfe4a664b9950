//! `spirv-shrink interpret`, and the interpreter against real drivers.

#![cfg(feature = "cli")]

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Sandbox, assert_says, finish};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

/// A fragment shader whose four channels are the result of one instruction on two floats.
fn shader(opcode: u32, first: f32, second: f32) -> Vec<u8> {
    let [
        void,
        action,
        float,
        vec4,
        pointer,
        colour,
        a,
        b,
        main,
        label,
        value,
        splat,
    ] = std::array::from_fn(|at| at as u32 + 1);
    let instructions: [&[u32]; 20] = [
        &[17, 1],                                                // OpCapability Shader
        &[14, 0, 1],                                             // OpMemoryModel Logical GLSL450
        &[15, 4, main, u32::from_le_bytes(*b"main"), 0, colour], // OpEntryPoint Fragment
        &[16, main, 7],                                          // OpExecutionMode OriginUpperLeft
        &[71, colour, 30, 0],                                    // OpDecorate Location
        &[19, void],
        &[33, action, void],
        &[22, float, 32],
        &[23, vec4, float, 4],
        &[32, pointer, 3, vec4],
        &[59, pointer, colour, 3], // OpVariable Output
        &[43, float, a, first.to_bits()],
        &[43, float, b, second.to_bits()],
        &[54, void, main, 0, action],
        &[248, label],
        &[opcode, float, value, a, b],
        &[80, vec4, splat, value, value, value, value],
        &[62, colour, splat], // OpStore
        &[253],
        &[56],
    ];
    let mut words = vec![0x0723_0203, 0x1_0000, 0, splat + 1, 0];
    for instruction in instructions {
        words.push((instruction.len() as u32) << 16 | instruction[0]);
        words.extend(&instruction[1..]);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

const ADD: u32 = 129;
const DIVIDE: u32 = 136;

fn interpret(sandbox: &Sandbox, arguments: &[&str], status: i32) -> String {
    sandbox.run(
        &[&["interpret", "--size", "4x4"], arguments].concat(),
        status,
    )
}

#[test]
fn saves_the_picture_of_a_well_defined_shader() {
    let sandbox = Sandbox::new();
    sandbox.write("fifth.spv", shader(DIVIDE, 1.0, 5.0));
    let output = interpret(&sandbox, &["fifth.spv", "--png", "out.png"], 0);
    assert_says(&output, &["4x4 pixels", "it is well defined"]);
    let mut pixels = [0; 64];
    let decoder = png::Decoder::new(std::io::Cursor::new(sandbox.read("out.png")));
    decoder
        .read_info()
        .unwrap()
        .next_frame(&mut pixels)
        .unwrap();
    assert_eq!(pixels, [51; 64]);
}

#[test]
fn results_differ_only_where_their_ranges_are_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("fifth.spv", shader(DIVIDE, 1.0, 5.0));
    sandbox.write("same.spv", shader(ADD, 0.1, 0.1));
    sandbox.write("half.spv", shader(ADD, 0.25, 0.25));
    assert_says(
        &interpret(&sandbox, &["same.spv", "--compare", "fifth.spv"], 0),
        &["the results agree"],
    );
    let output = interpret(&sandbox, &["half.spv", "--compare", "fifth.spv"], 1);
    assert_says(
        &output,
        &[
            "the results differ",
            "16 of 16 pixels",
            "(0, 0): [127..128",
            "in place of [50..52",
        ],
    );
    interpret(
        &sandbox,
        &["half.spv", "--compare", "fifth.spv", "--tolerance", "0.5"],
        0,
    );
}

#[test]
fn explains_what_is_not_well_defined() {
    let sandbox = Sandbox::new();
    sandbox.write("zero.spv", shader(DIVIDE, 1.0, 0.0));
    sandbox.write("half.spv", shader(ADD, 0.25, 0.25));
    let parts = [
        "zero.spv: it is not well defined",
        "(100%)",
        "divided by zero",
        "OpFDiv",
        "pixel (0, 0)",
    ];
    assert_says(&interpret(&sandbox, &["zero.spv"], 5), &parts);
    assert_says(
        &interpret(&sandbox, &["half.spv", "--compare", "zero.spv"], 5),
        &parts,
    );
    assert_says(
        &interpret(&sandbox, &["half.spv", "--step-limit", "1"], 5),
        &["does not end within 1 instructions"],
    );
}

#[test]
fn tells_bad_input_from_what_is_not_supported() {
    let sandbox = Sandbox::new();
    let (integer_add, subgroup_ballot) = (128, 64);
    sandbox.write("invalid.spv", shader(integer_add, 1.0, 1.0));
    assert_says(
        &interpret(&sandbox, &["invalid.spv"], 2),
        &["invalid.spv", "wrong type"],
    );
    interpret(&sandbox, &["missing.spv"], 2);
    let mut ballot = shader(ADD, 1.0, 1.0);
    ballot.splice(20..20, [17, 0, 2, 0, subgroup_ballot, 0, 0, 0]);
    sandbox.write("ballot.spv", ballot);
    assert_says(
        &interpret(&sandbox, &["ballot.spv"], 3),
        &["GroupNonUniformBallot"],
    );
}

#[test]
fn an_expectation_fails_only_if_no_device_can_meet_it() {
    let sandbox = Sandbox::new();
    sandbox.write("half.spv", shader(ADD, 0.25, 0.25));
    for (red, status) in [(126, 1), (127, 0), (128, 0), (129, 1)] {
        let script = format!(
            "#!amber
            SHADER vertex corners PASSTHROUGH
            SHADER fragment grey SPIRV-BIN FILE half.spv
            BUFFER frame FORMAT B8G8R8A8_UNORM
            PIPELINE graphics draw
              ATTACH corners
              ATTACH grey
              FRAMEBUFFER_SIZE 10 10
              BIND BUFFER frame AS color LOCATION 0
            END
            RUN draw DRAW_RECT POS 1 1 SIZE 7 7
            EXPECT frame IDX 1 1 SIZE 7 7 EQ_RGB {red} 128 128
            EXPECT frame IDX 8 0 SIZE 2 10 EQ_RGB 0 0 0\n"
        );
        sandbox.write("case.amber", script);
        sandbox.run(&["interpret", "case.amber"], status);
    }
}

/// The manifests of Debian's lavapipe and of the current one.
fn lavapipes() -> [PathBuf; 2] {
    let current =
        std::env::var_os("SPIRV_SHRINK_CURRENT_TOOLS").expect("SPIRV_SHRINK_CURRENT_TOOLS is set");
    [Path::new("/usr"), Path::new(&current)].map(|prefix| {
        let manifests =
            fs::read_dir(prefix.join("share/vulkan/icd.d")).expect("a driver is installed");
        let mut paths = manifests.flatten().map(|it| it.path());
        paths
            .find(|it| it.to_string_lossy().contains("lvp_icd"))
            .expect("lavapipe is installed")
    })
}

/// Runs a shader on a driver. Returns false if it is not defined, and requires that otherwise
/// no known value leaves its range.
#[track_caller]
fn stays_in_range(sandbox: &Sandbox, driver: &Path, shader: &Path) -> bool {
    let mut command = sandbox.command(&[
        "vulkan",
        "--against-interpreter",
        "--float-targets",
        "--size",
        "16x16",
    ]);
    let output = command
        .arg(shader)
        .env("VK_ICD_FILENAMES", driver)
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        matches!(output.status.code(), Some(0 | 5)),
        "{}: {messages}",
        shader.display()
    );
    output.status.success()
}

#[test]
#[ignore = "needs glslang, and the old and current lavapipes"]
fn no_function_leaves_its_range_on_either_lavapipe() {
    let sandbox = Sandbox::new();
    let mut glslang = Command::new("glslangValidator");
    glslang
        .arg("-V")
        .arg(format!("{TESTS}/interpret/functions.comp"));
    finish(glslang.arg("-o").arg(sandbox.path("functions.spv")), 0);
    sandbox.run(&["interpret", "functions.spv"], 0);
    for driver in lavapipes() {
        assert!(stays_in_range(
            &sandbox,
            &driver,
            &sandbox.path("functions.spv")
        ));
    }
}

#[test]
#[ignore = "needs ../shared, and the old and current lavapipes"]
fn no_conformance_shader_leaves_its_range_on_current_lavapipe() {
    let (sandbox, [_, current]) = (Sandbox::new(), lavapipes());
    let files = fs::read_dir(format!("{SHARED}/conformance/shaders"))
        .unwrap()
        .flatten()
        .map(|it| it.path());
    let shaders = files.filter(|it| it.extension().is_some_and(|it| it == "spv"));
    let compared = shaders
        .filter(|shader| stays_in_range(&sandbox, &current, shader))
        .count();
    assert!(compared >= 50, "only {compared} are defined");
}

#[test]
#[ignore = "needs the old and current lavapipes"]
fn no_variant_leaves_its_range_on_current_lavapipe() {
    let (sandbox, [_, current]) = (Sandbox::new(), lavapipes());
    let names = [
        "algebra-opt",
        "bits-v15",
        "histogram-v16",
        "texture-opt",
        "wide-opt",
    ];
    let is_compared = |name: &&str| {
        let original = format!("{TESTS}/fixtures/{name}.spv_orig");
        let sequence = format!("{TESTS}/fixtures/{name}.transformations");
        sandbox.run(
            &[
                "replay",
                &sequence,
                "--shader",
                &original,
                "-o",
                "variant.spv",
            ],
            0,
        );
        stays_in_range(&sandbox, &current, &sandbox.path("variant.spv"))
    };
    let compared = names.into_iter().filter(is_compared).count();
    assert!(compared >= 2, "only {compared} are defined");
}

#[test]
#[ignore = "needs ../shared"]
fn a_recorded_variant_computes_what_its_original_does() {
    let sandbox = Sandbox::new();
    for name in ["bifurcation", "histogram-opt", "maze", "pillars-opt"] {
        let original = format!("{SHARED}/conformance/shaders/{name}.spv");
        for seed in 0..8 {
            let seed = seed.to_string();
            sandbox.run(
                &[
                    "record",
                    &original,
                    "--seed",
                    &seed,
                    "--no-validate",
                    "-o",
                    "seq.pb",
                    "--variant",
                    "variant.spv",
                ],
                0,
            );
            // Added code may leave a pixel unknown, but never undefined or different.
            let mut command = sandbox.command(&[
                "interpret",
                "variant.spv",
                "--size",
                "4x4",
                "--compare",
                &original,
            ]);
            let output = command.output().unwrap();
            let [said, errors] =
                [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
            assert!(
                said.contains("the results agree") && !errors.contains("undefined"),
                "{name}, seed {seed}: {said}{errors}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn tells_the_real_wrong_pictures_from_the_undefined_one() {
    let sandbox = Sandbox::new();
    for (case, status, says) in [
        (1, 0, "it is well defined"),
        (2, 0, "it is well defined"),
        (3, 5, "Pow"),
    ] {
        let folder = format!("{SHARED}/bugs/lavapipe-image-{case}");
        sandbox.run(
            &[
                "replay",
                &format!("{folder}/variant.transformations"),
                "-o",
                "variant.spv",
            ],
            0,
        );
        let arguments = [
            "interpret",
            "variant.spv",
            "--size",
            "64x64",
            "--compare",
            &format!("{folder}/original.spv"),
        ];
        assert_says(&sandbox.run(&arguments, status), &[says]);
    }
}
