//! Standing in for spirv-fuzz's `--shrink` and `--replay`.

#![cfg(feature = "cli")]

mod common;

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use common::bug::{BUG, unbroken_result};
use common::{SEQ, Sandbox, assert_says, finish};
use rustix::process::Signal;

const OUTPUTS: [&str; 3] = [
    "final.spv",
    "final.transformations",
    "final.transformations_json",
];

/// gfauto's files, a link named `spirv-fuzz`, and a test that takes gfauto's arguments.
fn gfauto(test: &str) -> Sandbox {
    let sandbox = Sandbox::with_test(test);
    for (from, to) in [
        ("original.spv", "V.spv_orig"),
        ("original.facts", "V.facts"),
        (SEQ, "V.transformations"),
    ] {
        fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    }
    fs::create_dir(sandbox.path("W W")).unwrap();
    sandbox.script(
        "bin/gfauto_interestingness_test",
        "echo \"$@\" >> arguments; exec ./test.sh \"$5\"",
    );
    symlink(
        env!("CARGO_BIN_EXE_spirv-shrink"),
        sandbox.path("bin/spirv-fuzz"),
    )
    .unwrap();
    sandbox
}

fn spirv_fuzz(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = Command::new(sandbox.path("bin/spirv-fuzz"));
    command
        .args(["V.spv_orig", "-o", "W W/final.spv"])
        .args(arguments)
        .current_dir(sandbox.path(""));
    command
        .env("PATH", sandbox.path("bin"))
        .env("TMPDIR", sandbox.path("tmp"));
    command
}

fn shrink(sandbox: &Sandbox, flags: &[&str]) -> Command {
    let mut command = spirv_fuzz(sandbox, flags);
    command.args([
        "--shrink=V.transformations",
        "--shrinker-temp-file-prefix=W W/temp_",
        "--",
    ]);
    command.args([
        "gfauto_interestingness_test",
        "DIR",
        "--override_shader",
        "variant",
        ".frag.spv",
    ]);
    command
}

#[test]
fn takes_gfauto_s_command_line() {
    let sandbox = gfauto(BUG);
    finish(&mut shrink(&sandbox, &[]), 0);
    assert_eq!(sandbox.list("W W"), OUTPUTS);
    assert_says(
        &sandbox.lines("arguments")[0],
        &[
            "DIR --override_shader variant .frag.spv /",
            "W W/temp_0001.spv",
        ],
    );
    let shader = sandbox.read("W W/final.spv");
    assert!(shader == unbroken_result().0[0]);
    for sequence in &OUTPUTS[1..] {
        assert!(
            sandbox
                .replay(&[&format!("W W/{sequence}"), "--shader", "V.spv_orig"])
                .0
                == shader
        );
    }
    sandbox.assert_nothing_left();
}

#[test]
fn works_as_a_subcommand_and_without_the_dashes() {
    let sandbox = Sandbox::with_test("has 185");
    let arguments = [
        "spirv-fuzz",
        "original.spv",
        "--shrink=variant.transformations",
        "-o",
        "out.spv",
        "./test.sh",
    ];
    finish(sandbox.command(&arguments).env("PATH", "/nonexistent"), 0);
    assert_eq!(
        sandbox.json("out.transformations_json")["transformation"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(
        !sandbox
            .list("")
            .iter()
            .any(|name| name.starts_with("temp_"))
    );
}

#[test]
fn the_step_limit_counts_runs_after_the_first() {
    let sandbox = gfauto(BUG);
    assert_says(
        &finish(&mut shrink(&sandbox, &["--shrinker-step-limit=3"]), 0),
        &["step limit"],
    );
    assert_eq!(sandbox.lines("log").len(), 4);
    assert!(Sandbox::has_bug(&sandbox.read("W W/final.spv")));
}

#[test]
fn writes_no_shader_on_failure() {
    let sandbox = gfauto("false");
    finish(&mut shrink(&sandbox, &[]), 3);
    sandbox.write("V.transformations", "\n\x05cut");
    finish(&mut shrink(&sandbox, &[]), 1);
    finish(
        &mut spirv_fuzz(&sandbox, &["--replay=V.transformations"]),
        1,
    );
    finish(
        &mut spirv_fuzz(&sandbox, &["--shrink=V.transformations"]),
        2,
    );
    assert!(sandbox.list("W W").is_empty());
}

#[test]
fn after_a_signal_there_is_no_shader_and_the_same_command_goes_on() {
    for (signal, status) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let sandbox = gfauto(&format!("[ $run != 8 ] || hang\n{BUG}"));
        assert_eq!(
            sandbox
                .start_until_hung(&mut shrink(&sandbox, &[]))
                .stop(signal),
            status
        );
        sandbox.assert_nothing_left();
        assert_eq!(sandbox.list("W W"), ["final.shrinking"]);
        finish(&mut shrink(&sandbox, &[]), 0);
        assert_eq!(sandbox.list("W W"), OUTPUTS);
        assert_eq!(sandbox.repeated_runs(), 1);
    }
}

#[test]
fn replays_a_range_where_zero_means_all() {
    let sandbox = gfauto("true");
    for (theirs, ours) in [("0", "189"), ("170", "170"), ("-9", "180")] {
        finish(
            &mut spirv_fuzz(
                &sandbox,
                &[
                    "--replay=V.transformations",
                    &format!("--replay-range={theirs}"),
                ],
            ),
            0,
        );
        assert_eq!(sandbox.list("W W"), OUTPUTS);
        assert!(
            sandbox.read("W W/final.spv")
                == sandbox.replay(&["V.transformations", "--range", ours]).0
        );
    }
}

#[test]
fn replay_validation_checks_the_variant_with_the_six_flags() {
    const FLAGS: [&str; 6] = [
        "--before-hlsl-legalization",
        "--relax-block-layout",
        "--relax-logical-pointer",
        "--relax-struct-store",
        "--scalar-block-layout",
        "--skip-block-layout",
    ];
    let sandbox = gfauto("! has 185");
    sandbox.script(
        "bin/spirv-val",
        "echo \"$@\" > arguments; exec ./test.sh \"$7\"",
    );
    let replay = || {
        spirv_fuzz(
            &sandbox,
            &[&["--replay=V.transformations"], &FLAGS[..]].concat(),
        )
    };
    assert_says(
        &finish(replay().arg("--replay-validation"), 1),
        &["rejects the variant"],
    );
    assert_says(&sandbox.text("arguments"), &FLAGS);
    assert!(sandbox.list("W W").is_empty());
    finish(&mut replay(), 0);
}

#[test]
fn the_last_of_a_repeated_flag_counts_and_a_failure_leaves_no_older_output() {
    let sandbox = Sandbox::new();
    let replay = |flags: &str, status| {
        let line = format!("spirv-fuzz original.spv -o out.spv --no-validate {flags}");
        sandbox.run(&Vec::from_iter(line.split(' ')), status)
    };
    replay(&format!("--replay={SEQ} --replay-range=12"), 0);
    let once = sandbox.read("out.spv");
    replay(
        &format!("--replay=absent --replay={SEQ} --replay-range=3 --replay-range=12"),
        0,
    );
    assert!(sandbox.read("out.spv") == once);

    replay(&format!("--shrink={SEQ} -- false"), 3);
    assert!(!sandbox.path("out.spv").exists() && !sandbox.path("out.transformations").exists());
    sandbox.write("out.spv", "older");
    replay("--replay=absent", 1);
    assert!(!sandbox.path("out.spv").exists());
}

#[test]
fn force_render_red_needs_a_fragment_shader_and_writes_only_that() {
    let sandbox = Sandbox::new();
    let force = |shader, status| {
        sandbox.run(
            &[
                "spirv-fuzz",
                shader,
                "-o",
                "red.spv",
                "--force-render-red",
                "--no-validate",
            ],
            status,
        )
    };
    force("original.spv", 0);
    assert!(sandbox.read("red.spv").len() > sandbox.read("original.spv").len());
    assert!(!sandbox.path("red.transformations").exists());
    let vertex = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/skin-opt.spv_orig"
    );
    common::assert_says(
        &force(vertex, 1),
        &["skin-opt.spv_orig", "no fragment entry point"],
    );
}

#[test]
#[ignore = "needs spirv-tools and a Vulkan driver"]
fn force_render_red_draws_red_with_and_without_facts() {
    let sandbox = Sandbox::new();
    sandbox.write("bare.spv", sandbox.read("original.spv"));
    for (shader, guard) in [
        ("original.spv", "OpFOrdGreaterThan"),
        ("bare.spv", "OpConstantFalse"),
    ] {
        sandbox.run(
            &["spirv-fuzz", shader, "-o", "red.spv", "--force-render-red"],
            0,
        );
        let tool = |name, file| {
            common::finish(std::process::Command::new(name).arg(sandbox.path(file)), 0)
        };
        tool("spirv-val", "red.spv");
        let guards = |file| tool("spirv-dis", file).matches(guard).count();
        assert_eq!(guards("red.spv"), guards(shader) + 1);
        sandbox.run(
            &[
                "vulkan",
                "red.spv",
                "--facts",
                "original.facts",
                "--size",
                "4x4",
                "--png",
                "red.png",
            ],
            0,
        );
        let mut png = png::Decoder::new(std::io::Cursor::new(sandbox.read("red.png")))
            .read_info()
            .unwrap();
        let mut pixels = [0; 64];
        png.next_frame(&mut pixels).unwrap();
        assert_eq!(pixels[..], [255, 0, 0, 255].repeat(16));
    }
}
