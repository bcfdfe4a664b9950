//! What a lone shader is given, and what is read back.

use super::*;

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
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn float_targets_show_what_eight_bits_hide() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "bright.frag", 0, "first.spv");
    compile(&sandbox, "bright.frag", 1, "second.spv");
    let compare = ["second.spv", "--compare", "first.spv", "--size=2x2"];
    validated(&sandbox, &compare, 0);
    let floats = [&compare[..], &["--float-targets", "--png=out.png"]].concat();
    assert_says(
        &validated(&sandbox, &floats, 1),
        &[
            "4 of 16 values differ",
            "in pixel (0, 0): 3.0 in place of 2.0",
        ],
    );
    assert_eq!(pixels(sandbox.read("out.png")), [[255, 0, 0, 255]; 4]);
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn reads_back_the_depth_that_a_shader_writes() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "depth.frag", 0, "near.spv");
    compile(&sandbox, "depth.frag", 1, "far.spv");
    let arguments = [
        "far.spv",
        "--compare",
        "near.spv",
        "--size=2x1",
        "--buffers=out.json",
    ];
    assert_says(
        &validated(&sandbox, &arguments, 1),
        &["depth: 2 of 2 values differ"],
    );
    assert_eq!(sandbox.json("out.json"), json!({"depth": [0.75, 0.75]}));
}

#[test]
#[ignore = "needs lavapipe, the validation layer and glslang"]
fn takes_uniforms_from_a_shader_job_unless_a_fact_gives_them() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "job.frag", 0, "shader.frag.spv");
    let job = json!({
        "tint": {"func": "glUniform1fv", "args": [0.2, 0.4], "binding": 1},
        "level": {"func": "glUniform1i", "args": [7], "push_constant": true},
    });
    let job = format!("\u{feff}{job:#}").replace('\n', "\r\n");
    sandbox.write("shader.json", job);
    let draw = || {
        let output = validated(
            &sandbox,
            &["shader.frag.spv", "--size=1x1", "--png=out.png"],
            0,
        );
        (pixels(sandbox.read("out.png"))[0], output)
    };
    assert_eq!(draw().0, [51, 102, 7, 255]);

    let place = json!({"binding": 1, "index": [0, 1]});
    let fact = json!({"uniformBufferElementDescriptor": place, "constantWord": [1f32.to_bits()]});
    sandbox.write(
        "shader.frag.facts",
        json!({"fact": [{"constantUniformFact": fact}]}).to_string(),
    );
    assert_eq!(draw().0, [51, 255, 7, 255]);

    sandbox.write("shader.json", "[]");
    assert_says(&draw().1, &["shader.json: taking no uniforms from it"]);
}
