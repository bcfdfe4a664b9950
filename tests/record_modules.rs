//! `record` on modules that use more of SPIR-V than a plain shader, and subsequences of its recordings.
//!
//! `record` is given no validator here, so its own rules are what is tested.

#![cfg(feature = "cli")]

mod common;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Sandbox, finish};

fn tool(name: &str) -> Command {
    let prefix = env::var_os("SPIRV_SHRINK_CURRENT_TOOLS").expect("the variable is set");
    Command::new(PathBuf::from(prefix).join("bin").join(name))
}

/// Builds a source in `tests/fixtures/record` as `in.spv`.
fn build(source: &str, target: &str, flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/record");
    let mut command = match source.ends_with(".spvasm") {
        true => tool("spirv-as"),
        false => tool("glslangValidator"),
    };
    command.args(flags).args(["--target-env", target]);
    finish(
        command
            .arg(folder.join(source))
            .arg("-o")
            .arg(sandbox.path("in.spv")),
        0,
    );
    sandbox
}

#[track_caller]
fn assert_valid(mut validator: Command, sandbox: &Sandbox, target: &str) {
    finish(
        validator
            .args(["--target-env", target])
            .arg(sandbox.path("variant.spv")),
        0,
    );
}

/// Records with the `passes` that are most likely to go wrong and with all, and checks each variant.
fn for_each_variant(sandbox: &Sandbox, passes: &str, check: impl Fn()) {
    for (seed, passes) in [passes, "all"].repeat(3).into_iter().enumerate() {
        let line = format!(
            "record in.spv -o seq.pb --variant variant.spv --no-validate --count 150 --seed {seed} --passes {passes}"
        );
        let said = sandbox.run(&Vec::from_iter(line.split(' ')), 0);
        assert!(said.contains("recorded 150"), "{line}: {said}");
        check();
    }
}

macro_rules! variants_are_valid {
    ($($name:ident: $source:literal, $target:literal, $flags:expr, $passes:literal;)*) => {$(
        #[test]
        #[ignore = "needs current SPIRV-Tools and glslang"]
        fn $name() {
            let sandbox = build($source, $target, &$flags);
            for_each_variant(&sandbox, $passes, || assert_valid(tool("spirv-val"), &sandbox, $target));
        }
    )*};
}

variants_are_valid! {
    halves_that_may_only_be_stored: "16bit-storage.comp", "vulkan1.3", [], "split_block,regions,motion";
    a_callback: "callback-signature.comp", "vulkan1.3", [], "parameters,add_dead_block";
    debug_information: "debug-info.frag", "vulkan1.3", ["-gVS"], "blocks,functions,parameters";
    half_arithmetic: "half-constant.frag", "vulkan1.3", [], "add_synonym,add_dead_block";
    a_kernel: "kernel.spvasm", "spv1.2", [], "memory,hints,types,add_dead_block";
    mesh_outputs: "mesh-output.mesh", "vulkan1.3", [], "add_dead_block,memory";
    untyped_pointers: "untyped-pointer.spvasm", "vulkan1.3", [], "split_block,regions,motion";
}

/// Only validators up to 2023 ask whether such a parameter is aliased.
#[test]
#[ignore = "needs current glslang, and spirv-val"]
fn a_buffer_reference() {
    let sandbox = build("pointer-parameter.comp", "vulkan1.3", &[]);
    for_each_variant(
        &sandbox,
        "outline_function,split_block,add_dead_block",
        || {
            assert_valid(Command::new("spirv-val"), &sandbox, "vulkan1.3");
            assert_valid(tool("spirv-val"), &sandbox, "vulkan1.3");
        },
    );
}

#[test]
#[ignore = "needs current SPIRV-Tools and glslang"]
fn subsequences_are_valid_in_later_versions() {
    for target in ["vulkan1.2", "vulkan1.3"] {
        let sandbox = build("debug-info.frag", target, &[]);
        for_each_variant(&sandbox, "blocks,composites,access_chain", || {
            let line = "spirv-fuzz in.spv -o whole.spv --replay=seq.pb --no-validate";
            sandbox.run(&Vec::from_iter(line.split(' ')), 0);
            for offset in 0..3 {
                let mut sequence = sandbox.json("whole.transformations_json");
                let steps = sequence["transformation"].as_array_mut().unwrap();
                let mut positions = offset..;
                steps.retain(|_| positions.next().is_some_and(|at| at % 5 != 0));
                sandbox.write("cut.json", sequence.to_string());
                let line = "replay cut.json --shader in.spv -o variant.spv --no-validate";
                sandbox.run(&Vec::from_iter(line.split(' ')), 0);
                assert_valid(tool("spirv-val"), &sandbox, target);
            }
        });
    }
}
