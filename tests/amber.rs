//! Amber scripts through the real binary: reducing them, hosting a recording, and writing them.

#![cfg(feature = "cli")]

mod common;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use common::{SEQ, Sandbox, assert_says, finish};

const WITH_FILES: &str = "#!amber
# Two buffers come from files.
BUFFER kept DATA_TYPE uint8 SIZE 3 FILE BINARY ../outside.bin
BUFFER picture FORMAT R8G8B8A8_UNORM FILE PNG data/picture.png
BUFFER spare DATA_TYPE uint8 SIZE 2 FILE TEXT spare.txt
NEW_COMMAND picture
EXPECT kept IDX 0 EQ 1 2 3
EXPECT spare IDX 0 EQ 4 5
";

/// Its fragment shaders are never compiled, since each is replaced or not attached.
const HOST: &str = "#!amber
SHADER vertex corners PASSTHROUGH
SHADER fragment first GLSL
the first
END
SHADER fragment second GLSL
the second
END
BUFFER values DATA_TYPE uint8 SIZE 1 FILE BINARY values.bin
";

fn with_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("case/case.amber", WITH_FILES);
    sandbox.write("outside.bin", [1, 2, 3]);
    sandbox.write("case/data/picture.png", "a stand-in");
    sandbox.write("case/spare.txt", "4 5");
    sandbox
}

#[test]
fn reduces_a_script_with_its_files_beside_it() {
    let sandbox = with_files();
    sandbox.script(
        "test.sh",
        r#"case $1 in *.amber) ;; *) exit 1 ;; esac
        cd "$(dirname "$1")" || exit 1
        for file in $(sed -n 's/.* FILE [A-Z]* //p' "$1"); do test -f "$file" || exit 127; done
        grep -q NEW_COMMAND "$1" && grep -q PNG "$1" && grep -q 'EXPECT kept' "$1""#,
    );
    let arguments = ["reduce", "case/case.amber", "--test", "./test.sh"];
    assert_says(
        &sandbox.run(&arguments, 0),
        &["Reduced 8 lines to 5", "minimal.amber"],
    );
    assert_eq!(
        sandbox.text("shrunk/minimal.amber"),
        "#!amber\nBUFFER kept DATA_TYPE uint8 SIZE 1 FILL 0\n\
         BUFFER picture FORMAT R8G8B8A8_UNORM FILE PNG data/picture.png\nNEW_COMMAND picture\nEXPECT kept IDX 0 EQ 1\n"
    );
    assert_eq!(sandbox.text("shrunk/data/picture.png"), "a stand-in");
    let left = sandbox.list("shrunk");
    assert!(
        !left
            .iter()
            .any(|it| it.ends_with(".bin") || it.ends_with(".txt")),
        "{left:?}"
    );
    assert_eq!(sandbox.json("shrunk/summary.json")["script"]["lines"], 5);
}

#[test]
fn stops_resumes_and_runs_in_parallel_to_the_same_result() {
    let sandbox = with_files();
    let reduce = |more: &[&str]| {
        let arguments = [
            "reduce",
            "case/case.amber",
            "--test",
            "grep -q 'EXPECT spare'",
        ];
        sandbox.run(&[&arguments, more].concat(), 0)
    };
    reduce(&["-o", "whole"]);
    reduce(&["-o", "parallel", "-j", "3"]);
    assert_says(&reduce(&["--max-tests", "3"]), &["--resume"]);
    assert_ne!(
        sandbox.text("shrunk/minimal.amber"),
        sandbox.text("whole/minimal.amber")
    );
    reduce(&["--resume"]);
    for folder in ["shrunk", "parallel"] {
        assert_eq!(
            sandbox.text(format!("{folder}/minimal.amber")),
            sandbox.text("whole/minimal.amber")
        );
    }
}

#[test]
fn leaves_the_inputs_alone_when_the_output_is_beside_them() {
    let sandbox = with_files();
    let inode = || sandbox.path("case/spare.txt").metadata().unwrap().ino();
    // The link keeps the number from being used again.
    fs::hard_link(sandbox.path("case/spare.txt"), sandbox.path("link")).unwrap();
    let before = inode();
    sandbox.run(
        &[
            "reduce",
            "case/case.amber",
            "--test",
            "grep -q NEW",
            "-o",
            "case",
        ],
        0,
    );
    assert_eq!(sandbox.text("case/spare.txt"), "4 5");
    assert_eq!(inode(), before, "not even a copy takes its place");
    assert_eq!(sandbox.text("case/case.amber"), WITH_FILES);
    let again = [
        "reduce",
        "case/minimal.amber",
        "--test",
        "true",
        "-o",
        "case",
        "--force",
    ];
    assert_says(&sandbox.run(&again, 1), &["minimal.amber"]);
}

#[test]
fn names_what_is_wrong_with_a_script() {
    let sandbox = Sandbox::new();
    for (script, said) in [
        (
            "#!amber\n\n  PIPELINE compute p\n",
            "case.amber:3:3: this PIPELINE has no END",
        ),
        ("[test]\nclear\n", "VkScript"),
        (
            "#!amber\nSHADER compute c GLSL FILE gone.comp\n",
            "gone.comp",
        ),
        ("", "no commands"),
    ] {
        sandbox.write("case.amber", script);
        assert_says(
            &sandbox.run(&["reduce", "case.amber", "--test", "true"], 1),
            &[said],
        );
    }
}

fn compute_script(format: &str, text: &str) -> String {
    format!(
        "#!amber\nSHADER compute c {format}\n{text}\nEND\nPIPELINE compute p\nATTACH c\nEND\nRUN p 1 1 1\n"
    )
}

#[test]
fn names_a_missing_compiler_and_its_package() {
    let sandbox = Sandbox::new();
    for (format, said) in [
        ("GLSL", ["glslangValidator", "glslang-tools"]),
        ("SPIRV-ASM", ["spirv-as", "spirv-tools"]),
        ("HLSL", ["dxc", "directx-shader-compiler"]),
        ("OPENCL-C", ["OpenCL C", "not supported"]),
    ] {
        sandbox.write("case.amber", compute_script(format, "text"));
        let mut command = sandbox.command(&["vulkan", "case.amber"]);
        assert_says(&finish(command.env("PATH", sandbox.path("tmp")), 3), &said);
    }
}

#[test]
fn gives_dxc_its_profile_and_the_virtual_files() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "bin/dxc",
        "echo \"$@\"; read -r line < inc/a.hlsl; echo \"$line\"; exit 1",
    );
    let script = compute_script("HLSL TARGET_ENV vulkan1.1", "#include \"inc/a.hlsl\"");
    sandbox.write(
        "case.amber",
        script + "VIRTUAL_FILE \"inc/a.hlsl\"\nincluded text\nEND\n",
    );
    let mut command = sandbox.command(&["vulkan", "case.amber"]);
    let said = finish(command.env("PATH", sandbox.path("bin")), 2);
    assert_says(
        &said,
        &[
            "case.amber:2:1: dxc refuses",
            "-fspv-target-env=vulkan1.1 -T cs_6_2",
            "included text",
        ],
    );
}

fn with_host() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("host/case.amber", HOST);
    sandbox.write("host/values.bin", [7]);
    sandbox
}

#[test]
fn a_test_gets_each_candidate_in_the_script() {
    let sandbox = with_host();
    sandbox.script(
        "test.sh",
        r#"test $# = 1 && test -f "$(dirname "$1")/values.bin" && grep -q 'the first' "$1" || exit 127
        grep -q 'SHADER fragment second SPIRV-ASM' "$1" && grep -q OpULessThanEqual "$1""#,
    );
    let arguments = [
        SEQ,
        "--pipeline",
        "host/case.amber:second",
        "--test",
        "./test.sh {amber}",
        "--no-validate",
    ];
    sandbox.run(&arguments, 0);
    let remaining = sandbox.json("shrunk/summary.json")["transformations"]["remaining"].as_u64();
    assert!(
        remaining.is_some_and(|count| (1..4).contains(&count)),
        "{remaining:?}"
    );

    sandbox.write("host/values.bin", [8]);
    assert_says(
        &sandbox.run(&[&arguments[..], &["--resume"]].concat(), 1),
        &["cannot resume"],
    );
}

#[test]
fn says_which_shader_to_replace() {
    let sandbox = with_host();
    for (pipeline, test, status, said) in [
        (
            "host/case.amber",
            "true {amber}",
            1,
            "several fragment shaders: first, second",
        ),
        (
            "host/case.amber:third",
            "true {amber}",
            1,
            "no shader named `third`",
        ),
        (
            "host/case.amber:corners",
            "true {amber}",
            1,
            "not a fragment shader",
        ),
        (
            "host/case.amber:first",
            "true",
            2,
            "must ask for the script",
        ),
    ] {
        assert_says(
            &sandbox.run(&[SEQ, "--pipeline", pipeline, "--test", test], status),
            &[said],
        );
    }
}

#[test]
fn without_a_pipeline_the_script_is_generated() {
    let sandbox = Sandbox::new();
    let test =
        "sh -c 'grep -q DRAW_ARRAY {amber} && grep -q OpULessThanEqual {amber} && test -f {}'";
    sandbox.run(
        &[SEQ, "--test", test, "--no-validate", "--max-tests", "2"],
        0,
    );
}

#[test]
fn writes_a_script_without_a_driver() {
    let sandbox = Sandbox::new();
    sandbox.run(
        &[
            "amber",
            "original.spv",
            "-o",
            "case.amber",
            "--no-run",
            "--size",
            "8x4",
        ],
        0,
    );
    assert_says(
        &sandbox.text("case.amber"),
        &[
            "#!amber\n",
            "SHADER fragment shader SPIRV-ASM",
            "FRAMEBUFFER_SIZE 8 4",
        ],
    );
    for input in ["original.spv", "original.facts"] {
        let before = sandbox.read(input);
        sandbox.run(&["amber", "original.spv", "-o", input, "--no-run"], 1);
        assert_eq!(sandbox.read(input), before);
    }
}

fn compile(sandbox: &Sandbox, name: &str) -> String {
    let (source, spirv) = (
        format!("{}/tests/vulkan/data/{name}", env!("CARGO_MANIFEST_DIR")),
        format!("{name}.spv"),
    );
    let arguments = [
        "-V",
        "-DOFFSET=0",
        "--target-env",
        "vulkan1.1",
        &source,
        "-o",
    ];
    finish(
        Command::new("glslangValidator")
            .args(arguments)
            .arg(sandbox.path(&spirv)),
        0,
    );
    spirv
}

#[test]
#[ignore = "needs a Vulkan driver, glslangValidator and spirv-as"]
fn a_written_script_passes_and_notices_another_shader() {
    let sandbox = Sandbox::new();
    for name in ["inputs.frag", "outputs.vert", "storage.comp"] {
        let spirv = compile(&sandbox, name);
        sandbox.run(&["amber", &spirv, "-o", "case.amber", "--size", "32x32"], 0);
        assert_says(
            &sandbox.run(&["vulkan", "case.amber"], 0),
            &["expectations hold"],
        );
        let text = sandbox.text("case.amber");
        let idle = Vec::from_iter(text.lines().filter(|line| !line.starts_with("RUN")));
        sandbox.write("idle.amber", idle.join("\n"));
        sandbox.run(&["vulkan", "idle.amber"], 1);
    }
}

#[test]
#[ignore = "needs a Vulkan driver and glslangValidator"]
fn a_shader_runs_in_the_place_of_another() {
    let sandbox = Sandbox::new();
    let source = |colour| {
        format!(
            "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() {{ colour = vec4({colour}); }}\n"
        )
    };
    for (name, colour) in [("red", "1, 0, 0, 1"), ("blue", "0, 0, 1, 1")] {
        sandbox.write("shader.frag", source(colour));
        let arguments = ["-V", "shader.frag", "-o", &format!("{name}.spv")];
        finish(
            Command::new("glslangValidator")
                .args(arguments)
                .current_dir(sandbox.path("")),
            0,
        );
    }
    sandbox.write(
        "case.amber",
        "#!amber\nSHADER vertex v PASSTHROUGH\nSHADER fragment f GLSL\nreplaced\nEND\nBUFFER picture FORMAT R8G8B8A8_UNORM
PIPELINE graphics p\nATTACH v\nATTACH f\nBIND BUFFER picture AS color LOCATION 0\nFRAMEBUFFER_SIZE 4 4\nEND
RUN p DRAW_RECT POS 0 0 SIZE 4 4\nEXPECT picture IDX 0 0 SIZE 4 4 EQ_RGB 255 0 0\n",
    );
    sandbox.run(&["vulkan", "red.spv", "--pipeline", "case.amber"], 0);
    let said = sandbox.run(
        &[
            "vulkan",
            "blue.spv",
            "--pipeline",
            "case.amber:f",
            "--compare",
            "red.spv",
        ],
        1,
    );
    assert_says(&said, &["got 0 0 255", "the results differ"]);
}

#[test]
#[ignore = "needs glslangValidator and spirv-tools"]
fn a_reduced_shader_still_keeps_vulkans_rules() {
    let sandbox = Sandbox::new();
    let shader = compile(&sandbox, "storage.comp");
    sandbox.run(&["amber", &shader, "-o", "case.amber", "--no-run"], 0);
    sandbox.run(&["reduce", "case.amber", "--test", "grep -q OpStore"], 0);
    let script = sandbox.text("shrunk/minimal.amber");
    let assembly = script.lines().filter(|line| line.contains(" Op"));
    sandbox.write("left.spvasm", Vec::from_iter(assembly).join("\n"));
    let check =
        "spirv-as --target-env spv1.3 left.spvasm && spirv-val --target-env vulkan1.3 out.spv";
    finish(
        Command::new("sh")
            .args(["-c", check])
            .current_dir(sandbox.path("")),
        0,
    );
}

#[test]
#[ignore = "needs Amber, a Vulkan driver and glslangValidator"]
fn amber_passes_a_written_script_until_it_runs_nothing() {
    let sandbox = Sandbox::new();
    let amber = |status| {
        let mut command = Command::new("amber");
        finish(
            command
                .args(["-d", "-v", "1.3"])
                .arg(sandbox.path("case.amber")),
            status,
        )
    };
    for name in ["inputs.frag", "outputs.vert", "storage.comp"] {
        let spirv = compile(&sandbox, name);
        sandbox.run(&["amber", &spirv, "-o", "case.amber", "--size", "32x32"], 0);
        assert_says(&amber(0), &["1 pass, 0 fail"]);
        sandbox.write(
            "case.amber",
            sandbox.text("case.amber").replace("\nRUN", "\n#"),
        );
        assert_says(&amber(1), &["0 pass, 1 fail"]);
    }
}
