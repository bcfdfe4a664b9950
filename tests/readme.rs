//! Each command of the README, as it stands there.

#![cfg(feature = "cli")]

mod common;

use std::path::Path;
use std::process::Command;

use common::{Sandbox, assert_says, finish};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const README: &str = include_str!("../README.md");

/// A stand-in for a clone, with the binary installed.
fn clone() -> Sandbox {
    let sandbox = Sandbox::new();
    let folders = ["examples", "interestingness"].map(|it| Path::new(ROOT).join(it));
    finish(
        Command::new("cp")
            .arg("-R")
            .args(folders)
            .arg(sandbox.path("")),
        0,
    );
    let binary = shlex::try_quote(env!("CARGO_BIN_EXE_spirv-shrink")).unwrap();
    sandbox.script("bin/spirv-shrink", &format!("exec {binary} \"$@\""));
    sandbox
}

/// Runs the first command after `heading`, and requires that it writes `page`.
#[track_caller]
fn follow(sandbox: &Sandbox, heading: &str, page: &str) -> String {
    let (_, rest) = README.split_once(heading).unwrap();
    let block = &rest[rest.find("\n    spirv-shrink ").unwrap()..];
    let (command, _) = block.split_once("\n\n").unwrap();
    let (bin, path) = (sandbox.path("bin"), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(sandbox.path(""));
    shell.env("PATH", format!("{}:{path}", bin.display()));
    let output = finish(shell.env("DEVICE_FOLDER", sandbox.path("tmp")), 0);
    assert!(sandbox.path(page).is_file(), "no {page} after:\n{output}");
    output
}

fn instructions(sandbox: &Sandbox, folder: &str) -> u64 {
    let summary = sandbox.json(format!("{folder}/summary.json"));
    assert_eq!(summary["status"], "minimal");
    summary["minimal"]["instructions"].as_u64().unwrap()
}

#[test]
fn the_first_command_needs_no_tool() {
    let output = follow(&clone(), "# spirv-shrink", "shrunk/report.html");
    assert_says(&output, &["236 transformations to 2,"]);
}

#[test]
#[ignore = "needs Debian 12's spirv-cross"]
fn a_recording() {
    let sandbox = clone();
    follow(&sandbox, "**A recording", "recording/report.html");
    assert!(instructions(&sandbox, "recording") <= 40);
}

#[test]
#[ignore = "needs Debian 12's spirv-cross"]
fn a_shader_that_crashes_a_compiler() {
    let sandbox = clone();
    follow(&sandbox, "**A shader that", "crash/report.html");
    assert!(instructions(&sandbox, "crash") <= 40);
    assert_says(&sandbox.run(&["check", "crash"], 1), &["still there"]);
}

#[test]
#[ignore = "needs Debian 12's lavapipe"]
fn a_wrong_picture() {
    let sandbox = clone();
    follow(&sandbox, "**A wrong picture", "picture/report.html");
    assert!(instructions(&sandbox, "picture") <= 100);
    assert_says(&sandbox.text("picture/repro.amber"), &["EXPECT"]);
}

#[test]
#[ignore = "needs Debian 12's lavapipe, and glslang"]
fn an_amber_script() {
    let sandbox = clone();
    follow(&sandbox, "**An Amber script", "script/report.html");
    let original = sandbox.read("examples/driver-crash/case.amber");
    assert!(sandbox.read("script/minimal.amber").len() < original.len() / 2);
}

#[test]
#[ignore = "needs Debian 12's spirv-cross"]
fn a_folder_of_crashes() {
    let output = follow(&clone(), "**A folder of", "triaged/index.html");
    assert_says(&output, &["Of 3 cases: 3 interesting, in 2 groups"]);
}

#[test]
fn a_flaky_phone() {
    let sandbox = clone();
    // It crashes on every other run of a shader that has an OpLoopMerge, and goes away once.
    sandbox.script(
        "harness",
        r#"echo >> runs; run=$(wc -l < runs)
        [ $run != 9 ] || : > offline
        if [ $((run % 2)) = 0 ] && od -An -v -tx4 "$1" | grep -q 000400f6; then
            echo 'Assertion `loop` failed'; exit 1
        fi"#,
    );
    sandbox.script(
        "bin/adb",
        r#"[ "$1" != reboot ] || exec rm -f offline
        [ ! -e offline ] || { echo 'error: device offline' >&2; exit 1; }
        case $1 in
            push) cp "$2" "$3" ;;
            shell) sh -c "$(printf %s "$2" | sed 's|/data/local/tmp/harness|./harness|')" ;;
        esac"#,
    );
    let output = follow(&sandbox, "**A flaky phone", "phone/report.html");
    assert_says(&output, &["`adb reboot` to recover", "showed the bug in"]);
    assert!(instructions(&sandbox, "phone") <= 25);
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let link = regex::Regex::new(r##"(?:\]\(|src=")([^)"#:]*)(?:#([^)]+))?[)"]"##).unwrap();
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap();
    let pages = docs.map(|it| it.unwrap().path());
    let pages = pages.filter(|it| it.extension().is_some_and(|it| it == "md"));
    let mut broken = vec![];
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.with_file_name(path),
            };
            let has_anchor =
                |it: regex::Match| anchors(&target).iter().any(|own| own == it.as_str());
            if !target.exists() || !found.get(2).is_none_or(has_anchor) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// As GitHub makes them from a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    let words = headings.map(|it| String::from_iter(it.chars().filter(is_kept)));
    words
        .map(|it| it.trim().to_lowercase().replace(' ', "-"))
        .collect()
}
