//! The scripts in interestingness/, against stand-ins for their tools and against the real ones.

#![cfg(feature = "cli")]

mod common;

use std::process::Command;

use common::{SEQ, Sandbox, finish};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/interestingness");
const BUGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/bugs");
const CRASH: &str = "kill -s SEGV $$";

/// Runs a script with the sandbox's `bin` first on PATH, and requires that it leaves no temporary file.
#[track_caller]
fn run(sandbox: &Sandbox, script: &str, arguments: &[&str], status: i32) -> String {
    let mut command = Command::new(format!("{SCRIPTS}/{script}"));
    command
        .args(arguments)
        .current_dir(sandbox.path(""))
        .env("TMPDIR", sandbox.path("tmp"));
    let output = finish(with_stand_ins(sandbox, &mut command), status);
    assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 0);
    output
}

fn with_stand_ins<'c>(sandbox: &Sandbox, command: &'c mut Command) -> &'c mut Command {
    let path = format!(
        "{}:{}",
        sandbox.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    command
        .env("PATH", path)
        .env("DEVICE_FOLDER", sandbox.path("tmp"))
}

/// For each body of a stand-in for `tool`, the script's exit status.
#[track_caller]
fn check(sandbox: &Sandbox, script: &str, tool: &str, cases: &[(&str, i32)]) {
    for &(body, status) in cases {
        sandbox.script(format!("bin/{tool}"), body);
        run(sandbox, script, &["original.spv"], status);
    }
}

#[test]
fn compiler_scripts_tell_a_bug_from_success_and_from_a_missing_tool() {
    let sandbox = Sandbox::new();
    check(
        &sandbox,
        "spirv-opt-crash.sh",
        "spirv-opt",
        &[(CRASH, 0), ("exit 0", 1), ("exit 1", 1), ("exit 127", 127)],
    );
    check(
        &sandbox,
        "spirv-cross.sh",
        "spirv-cross",
        &[(CRASH, 0), ("exit 1", 0), ("exit 0", 1), ("exit 127", 127)],
    );
    check(
        &sandbox,
        "naga.sh",
        "naga",
        &[
            ("exit 101", 0),
            ("exit 1", 0),
            ("exit 0", 1),
            ("exit 127", 127),
        ],
    );
    sandbox.script("bin/spirv-val", "exit 1");
    check(
        &sandbox,
        "spirv-opt-invalid.sh",
        "spirv-opt",
        &[(CRASH, 139), ("exit 1", 1), ("exit 0", 0)],
    );
    check(
        &sandbox,
        "spirv-opt-invalid.sh",
        "spirv-val",
        &[("exit 0", 1), (CRASH, 139), ("exit 127", 127)],
    );
}

#[test]
fn flags_replace_the_default() {
    let sandbox = Sandbox::new();
    sandbox.script("bin/spirv-opt", "echo \"$@\"");
    assert!(run(&sandbox, "spirv-opt-crash.sh", &["a.spv"], 1).starts_with("-O a.spv"));
    assert!(
        run(
            &sandbox,
            "spirv-opt-crash.sh",
            &["--ccp", "-Os", "a.spv"],
            1
        )
        .starts_with("--ccp -Os a.spv")
    );
}

#[test]
fn vulkan_scripts_tell_a_crash_from_a_wrong_picture() {
    let (sandbox, differs) = (Sandbox::new(), "echo the results differ; exit 1");
    check(
        &sandbox,
        "vulkan-crash.sh",
        "spirv-shrink",
        &[
            (CRASH, 0),
            ("exit 4", 0),
            ("exit 0", 1),
            ("exit 3", 3),
            (differs, 1),
        ],
    );
    check(
        &sandbox,
        "vulkan-image.sh",
        "spirv-shrink",
        &[
            (differs, 0),
            ("exit 1", 1),
            ("exit 0", 1),
            ("exit 3", 3),
            (CRASH, 139),
        ],
    );
}

/// Stand-ins that run the "remote" command in a folder of its own.
fn with_remote_machines() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("remote/empty", "");
    sandbox.script(
        "bin/ssh",
        "[ \"$4\" = board ] || exit 255\ncd remote && sh -c \"$5\"",
    );
    // As old versions do, it ends lines in CRLF and drops the command's status.
    sandbox.script(
        "bin/adb",
        "case $1 in push) cp \"$2\" \"$3\" ;; shell) cd remote && sh -c \"$2\" | awk '{ printf \"%s\\r\\n\", $0 }' ;; esac",
    );
    sandbox
}

const REMOTE_SCRIPTS: [(&str, &[&str]); 2] = [("ssh.sh", &["board"]), ("adb.sh", &[])];

#[test]
fn remote_scripts_carry_files_words_and_status() {
    let sandbox = with_remote_machines();
    sandbox.write("it's here.facts", "known\n");
    for (script, first) in REMOTE_SCRIPTS {
        let remotely =
            |words: &[&str], status| run(&sandbox, script, &[first, words].concat(), status);
        assert_eq!(remotely(&["cat", "it's here.facts"], 0).trim(), "known");
        assert_eq!(
            remotely(&["printf", "[%s]", "it's $HOME; *", "", "absent.spv"], 0).trim(),
            "[it's $HOME; *][][absent.spv]"
        );
        remotely(&["sh", "-c", "exit 7", "original.spv"], 7);
        remotely(&["sh", "-c", CRASH], 139);
    }
}

#[test]
fn remote_scripts_report_a_lost_connection() {
    let sandbox = with_remote_machines();
    sandbox.script("bin/sleep", "");
    assert!(
        run(&sandbox, "ssh.sh", &["elsewhere", "true"], 125).contains("cannot reach elsewhere")
    );
    sandbox.script(
        "bin/ssh",
        "[ -e tried ] || { : >tried; exit 255; }\nsh -c \"$5\"",
    );
    run(&sandbox, "ssh.sh", &["board", "cat", "original.facts"], 0);
    sandbox.script("bin/adb", "[ \"$1\" != shell ]");
    assert!(run(&sandbox, "adb.sh", &["true"], 125).contains("lost the device"));
}

#[test]
fn a_crash_on_another_machine_shrinks() {
    for (script, first) in REMOTE_SCRIPTS {
        let sandbox = with_remote_machines();
        sandbox.script(
            "remote/harness",
            &format!("cmp -s \"$1\" \"$2\" || {CRASH}"),
        );
        let test = format!(
            "'{SCRIPTS}/{script}' {} ./harness {{original}} {{}}",
            first.join(" ")
        );
        let mut shrink = sandbox.command(&[SEQ, "--crash", "--no-validate", "--test", &test]);
        finish(with_stand_ins(&sandbox, &mut shrink), 0);
        let summary = sandbox.json("shrunk/summary.json");
        assert!(
            summary["signature"] == "SIGSEGV" && summary["transformations"]["remaining"] == 1,
            "{summary}"
        );
    }
}

/// A sandbox that holds a real bug's `variant.spv`, `original.spv` and `original.facts`.
fn with_bug(case: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["original.spv", "original.facts", SEQ] {
        sandbox.write(
            name,
            std::fs::read(format!("{BUGS}/{case}/{name}")).unwrap(),
        );
    }
    sandbox.run(&["replay", SEQ, "-o", "variant.spv"], 0);
    sandbox
}

#[test]
#[ignore = "needs spirv-opt 2023.1, spirv-cross 1.3.239 and ../shared"]
fn compiler_scripts_find_real_bugs() {
    for (case, script, flags) in [
        ("opt-segfault-1", "spirv-opt-crash.sh", &["-Os"][..]),
        ("opt-return-1", "spirv-opt-invalid.sh", &[]),
        ("cross-type-1", "spirv-cross.sh", &[]),
    ] {
        let sandbox = with_bug(case);
        run(&sandbox, script, &[flags, &["variant.spv"]].concat(), 0);
        run(&sandbox, script, &[flags, &["original.spv"]].concat(), 1);
    }
}

#[test]
#[ignore = "needs naga"]
fn naga_accepts_a_shader_and_rejects_half_of_it() {
    let sandbox = Sandbox::new();
    let shader = sandbox.read("original.spv");
    sandbox.write("half.spv", &shader[..shader.len() / 8 * 4]);
    run(&sandbox, "naga.sh", &["original.spv"], 1);
    run(&sandbox, "naga.sh", &["metal", "half.spv"], 0);
}

#[test]
#[ignore = "needs lavapipe 22.3 as the first device, and ../shared"]
fn vulkan_scripts_find_a_real_wrong_picture() {
    let sandbox = with_bug("lavapipe-image-3");
    sandbox.script(
        "bin/spirv-shrink",
        concat!("exec '", env!("CARGO_BIN_EXE_spirv-shrink"), "' \"$@\""),
    );
    run(
        &sandbox,
        "vulkan-image.sh",
        &["variant.spv", "--compare", "original.spv"],
        0,
    );
    run(
        &sandbox,
        "vulkan-image.sh",
        &["original.spv", "--compare", "original.spv"],
        1,
    );
    run(
        &sandbox,
        "vulkan-crash.sh",
        &["variant.spv", "--facts", "original.facts"],
        1,
    );
}
