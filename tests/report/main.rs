//! The report that a shrink leaves.

#![cfg(feature = "cli")]

#[path = "../common/mod.rs"]
mod common;
mod drivers;
mod publishing;
mod receiving;

use std::fs;
use std::io::Cursor;
use std::process::Command;

use common::bug::BUG;
use common::{SEQ, Sandbox, assert_says, finish};

fn shrunk(body: &str, flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_test(body);
    sandbox.shrink(flags, 0);
    sandbox
}

fn unzip(sandbox: &Sandbox, archive: &str, folder: &str) {
    let mut archive = zip::ZipArchive::new(Cursor::new(sandbox.read(archive))).unwrap();
    archive.extract(sandbox.path(folder)).unwrap();
}

/// Another machine, with nothing but the unpacked archive in `report`.
fn send(sender: Sandbox) -> Sandbox {
    let receiver = Sandbox::new();
    receiver.write("report.zip", sender.read("shrunk/report.zip"));
    unzip(&receiver, "report.zip", "report");
    receiver
}

fn repro(receiver: &Sandbox) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("repro.sh").current_dir(receiver.path("report"));
    command
}

#[test]
fn tells_the_failure_the_steps_and_the_difference() {
    let sandbox = shrunk(
        &format!("{BUG} && echo 'fatal: too long' && exit 7"),
        &["--grep", "fatal"],
    );
    let (text, page) = (
        sandbox.text("shrunk/report.md"),
        sandbox.text("shrunk/report.html"),
    );
    assert_says(
        &text,
        &[
            "# `fatal: too long`",
            "test/test.sh reduced.spv",
            "exit status 7",
            "**not validated**",
            "--- neighbour.spvasm",
        ],
    );
    let summary = sandbox.json("shrunk/summary.json");
    for step in summary["remaining"].as_array().unwrap() {
        assert!(text.contains(step["description"].as_str().unwrap()));
        assert!(page.contains(&format!("id=\"step-{}\"", step["index"])));
    }
    let changed: Vec<&str> = page
        .split("<tr")
        .filter_map(|row| row.split("</table>").next())
        .filter(|row| row.contains("class=\"added\"") || row.contains("class=\"removed\""))
        .collect();
    assert!(!changed.is_empty() && changed.iter().all(|row| row.contains("href=\"#step-")));
    assert!(page.contains("<path d=\"M0 0") && !page.contains("http:") && !page.contains("https:"));
}

#[test]
fn repro_fails_on_the_result_but_not_on_its_neighbour_wherever_it_is_unpacked() {
    let sandbox = shrunk(&format!("{BUG}; status=$?; rm \"$1\"; exit $status"), &[]);
    finish(
        Command::new(sandbox.path("shrunk/repro.sh")).current_dir("/"),
        0,
    );

    let elsewhere = Sandbox::new();
    elsewhere.write("report.zip", sandbox.read("shrunk/report.zip"));
    unzip(&elsewhere, "report.zip", "an 'odd' $folder");
    for name in [
        "report.md",
        "report.html",
        "reduced.spv",
        "reduced.pb",
        "original.spvasm",
    ] {
        assert_eq!(
            elsewhere.read(format!("an 'odd' $folder/{name}")),
            sandbox.read(format!("shrunk/{name}"))
        );
    }
    fs::remove_file(sandbox.path("test.sh")).unwrap();
    for (arguments, status) in [(&[][..], 0), (&["neighbour.spv"], 1), (&["reduced.spv"], 0)] {
        let mut repro = Command::new(elsewhere.path("an 'odd' $folder/repro.sh"));
        repro.current_dir(elsewhere.path("an 'odd' $folder"));
        finish(repro.args(arguments), status);
    }
}

#[test]
fn the_users_text_stays_text() {
    let (sandbox, word) = (Sandbox::new(), "<i>$(touch ran)`touch ran`\n'; touch ran #");
    sandbox.test_script(&format!(
        "{BUG} && printf 'bad <script>\\n```\\n# <b>\\n%s.' \"$2\""
    ));
    fs::rename(sandbox.path("test.sh"), sandbox.path("<u>a test.sh")).unwrap();
    let command = shlex::try_join(["./<u>a test.sh", "{}", word]).unwrap();
    sandbox.run(
        &[
            SEQ,
            "--test",
            &command,
            "--grep",
            "bad|<s>\ntouch ran",
            "--no-validate",
        ],
        0,
    );

    let page = sandbox.text("shrunk/report.html");
    assert!(page.contains("bad &lt;script&gt;"));
    assert!(
        ["<script", "<b>\n", "<i>", "<u>", "<s>"]
            .iter()
            .all(|tag| !page.contains(tag))
    );
    assert!(
        sandbox
            .text("shrunk/report.md")
            .contains("\n````text\nbad <script>\n```\n# <b>\n")
    );
    let output = finish(&mut Command::new(sandbox.path("shrunk/repro.sh")), 0);
    assert_says(&output, &[&format!("\n{word}."), "the bug showed"]);
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_script_is_never_asked_for_its_version() {
    let sandbox = Sandbox::new();
    sandbox.script("spirv-opt", r#"echo "$@" >> calls"#);
    sandbox.run(&[SEQ, "--test", "./spirv-opt", "--no-validate"], 0);
    assert!(
        sandbox
            .text("calls")
            .lines()
            .all(|call| call.ends_with(".spv"))
    );
    assert_eq!(
        sandbox.json("shrunk/summary.json")["tests"]["runs"],
        sandbox.text("calls").lines().count()
    );
}

#[test]
fn a_stopped_shrink_has_a_report_that_resuming_replaces() {
    let sandbox = shrunk(BUG, &["--max-tests", "1"]);
    assert!(sandbox.text("shrunk/report.md").contains("stopped early"));
    assert!(
        sandbox
            .text("shrunk/report.html")
            .contains("class=\"added\"")
    );
    sandbox.shrink(&["--resume"], 0);
    assert!(!sandbox.text("shrunk/report.md").contains("stopped early"));

    sandbox.run(&[SEQ, "--test", "true", "--no-validate", "--force"], 0);
    assert!(
        sandbox
            .text("shrunk/report.md")
            .contains("with no transformation")
    );
    assert!(!sandbox.path("shrunk/neighbour.spv").exists());
}

#[test]
fn a_deep_shrink_and_a_reduction_report_the_minimal_shader() {
    let sandbox = shrunk("wc -c < \"$1\"", &["--deep"]);
    sandbox.run(
        &[
            "reduce",
            "original.spv",
            "--test",
            "./test.sh",
            "--no-validate",
            "-o",
            "bare",
        ],
        0,
    );
    for folder in ["shrunk", "bare"] {
        let text = sandbox.text(format!("{folder}/report.md"));
        assert_says(&text, &[&sandbox.text(format!("{folder}/minimal.spvasm"))]);
        let size = finish(&mut Command::new(sandbox.path(folder).join("repro.sh")), 0);
        assert_eq!(
            size.split_whitespace().next().unwrap(),
            sandbox
                .read(format!("{folder}/minimal.spv"))
                .len()
                .to_string()
        );
    }
}

#[test]
fn the_archive_holds_nothing_of_an_earlier_run() {
    let sandbox = shrunk(BUG, &["--max-tests", "1"]);
    sandbox.write("shrunk/minimal.spv", "orphaned");
    sandbox.shrink(&["--resume"], 0);
    unzip(&sandbox, "shrunk/report.zip", "unpacked");
    assert!(
        sandbox.path("unpacked/reduced.spv").exists()
            && !sandbox.path("unpacked/minimal.spv").exists()
    );
}

#[test]
fn the_result_outlives_a_report_that_cannot_be_written() {
    let sandbox = Sandbox::with_test("mkdir -p shrunk/report.html");
    let output = sandbox.shrink(&[], 0);
    assert!(
        output.contains("warning: the result is saved, but not its report"),
        "{output}"
    );
    assert_eq!(sandbox.json("shrunk/summary.json")["status"], "minimal");
}

#[test]
fn the_report_never_replaces_the_test() {
    let sandbox = Sandbox::new();
    sandbox.script("repro.sh", BUG);
    let output = sandbox.run(
        &[
            SEQ,
            "--test",
            "./repro.sh",
            "--no-validate",
            "-o",
            ".",
            "--force",
        ],
        1,
    );
    assert!(
        output.contains("repro.sh is an input") && sandbox.text("repro.sh").contains(BUG),
        "{output}"
    );
}

#[test]
#[ignore = "needs spirv-tools and spirv-cross"]
fn a_real_bug_gets_versions_and_assembly_that_assembles() {
    let sandbox = Sandbox::new();
    sandbox.run(&[SEQ, "--test", "spirv-cross -V {}", "--crash"], 0);
    let text = sandbox.text("shrunk/report.md");
    assert_says(
        &text,
        &[
            "`spirv-val` accepts it",
            "/spirv-val`: `SPIRV-Tools v",
            "/spirv-cross`: `",
            "Assertion",
        ],
    );
    for (name, binary) in [
        ("original", "original.spv"),
        ("neighbour", "shrunk/neighbour.spv"),
        ("reduced", "shrunk/reduced.spv"),
    ] {
        let mut assemble = Command::new("spirv-as");
        assemble
            .arg("--preserve-numeric-ids")
            .arg(format!("shrunk/{name}.spvasm"))
            .current_dir(sandbox.path(""));
        finish(&mut assemble, 0);
        const HEADER: usize = 20;
        assert_eq!(
            fs::read(sandbox.path("out.spv")).unwrap()[HEADER..],
            sandbox.read(binary)[HEADER..]
        );
    }
}
