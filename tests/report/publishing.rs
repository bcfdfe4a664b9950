//! What the pages and the archive give away.

use std::io::{Cursor, Read};

use bstr::ByteSlice;

use crate::common::bug::BUG;
use crate::common::{SEQ, Sandbox, assert_says, finish};
use crate::{repro, send};

/// A name in the example's original.
const NAME: &str = "Knobs";
const REDUCE: [&str; 6] = [
    "reduce",
    "original.spv",
    "--no-validate",
    "--force",
    "--test",
    "true",
];

/// The members of the archive that hold `text`. The two pages are among them.
fn members_with(sandbox: &Sandbox, text: &str) -> Vec<String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(sandbox.read("shrunk/report.zip"))).unwrap();
    let holders = (0..archive.len()).filter_map(|at| {
        let (mut member, mut bytes) = (archive.by_index(at).unwrap(), vec![]);
        member.read_to_end(&mut bytes).unwrap();
        let name = member.enclosed_name().unwrap().display().to_string();
        if name.starts_with("report.") {
            assert!(bytes == sandbox.read(format!("shrunk/{name}")));
        }
        bytes.contains_str(text).then_some(name)
    });
    holders.collect()
}

#[test]
fn the_unreduced_shader_stays_in_the_folder_unless_it_is_attached() {
    let deep = [SEQ, "--deep", "--no-validate", "--force", "--test", "true"];
    for command in [REDUCE, deep] {
        let sandbox = Sandbox::new();
        let output = sandbox.run(&command, 0);
        assert_eq!(members_with(&sandbox, NAME), [""; 0]);
        assert_says(&sandbox.text("shrunk/original.spvasm"), &[NAME]);
        let last = "No names or source text remain in the result.\n";
        assert_says(&output, &["report.zip holds: ", "minimal.spv", last]);
        assert!(output.ends_with(last), "{output}");

        let output = sandbox.run(&[&command[..], &["--attach-original"]].concat(), 0);
        assert!(members_with(&sandbox, NAME).contains(&"repro-original.spv".into()));
        assert_says(&output, &["Names remain in ", "repro-original.spv"]);
    }
}

#[test]
fn a_name_that_the_bug_needs_is_pointed_out() {
    let (sandbox, test) = (Sandbox::new(), format!("grep -q {NAME}"));
    let output = sandbox.run(&[&REDUCE[..5], &[&test]].concat(), 0);
    assert_says(&output, &["Names remain in minimal.spv."]);
}

#[test]
fn a_result_that_is_still_the_input_is_pointed_out() {
    let sandbox = Sandbox::new();
    let output = sandbox.run(
        &[&REDUCE[..5], &["cmp original.spv", "--max-tests=2"]].concat(),
        0,
    );
    assert_says(&output, &["It holds the whole input"]);
}

#[test]
fn no_path_of_the_senders_is_published() {
    let (sandbox, home) = (Sandbox::new(), Sandbox::new());
    sandbox.test_script(&format!(
        r#"{BUG} && echo "failed: $1 $2 $HOME/lib $PWD/src" && exit 1"#
    ));
    let test = format!(
        "{} {{}} -I{}",
        sandbox.path("test.sh").display(),
        home.path("tmp/include").display()
    );
    let mut command = sandbox.command(&["--test", &test, "--grep", "failed", "--no-validate"]);
    finish(
        command.arg(sandbox.path(SEQ)).env("HOME", home.path("tmp")),
        0,
    );
    for folder in [&sandbox, &home] {
        let name = folder.path("").file_name().unwrap().display().to_string();
        assert_eq!(members_with(&sandbox, &name), [""; 0]);
    }
    assert_says(&sandbox.text("shrunk/report.md"), &["~/lib ./src"]);
    assert_says(&finish(&mut repro(&send(sandbox)), 1), &["the bug showed"]);
}

#[test]
fn the_script_of_a_pipeline_is_sent_with_the_result_in_it() {
    let sandbox = Sandbox::new();
    sandbox.write("data.txt", "1 2 3");
    sandbox.write(
        "case.amber",
        "#!amber\n# CONFIDENTIAL\n\
         VIRTUAL_FILE waves.h\nfloat CONFIDENTIAL;\nEND\n\
         VIRTUAL_FILE water.frag\n#include \"waves.h\" // CONFIDENTIAL\nEND\n\
         SHADER fragment water GLSL VIRTUAL_FILE water.frag\n\
         SHADER compute unused GLSL\n// CONFIDENTIAL\nEND\n\
         BUFFER numbers DATA_TYPE int32 SIZE 3 FILE TEXT data.txt\n\
         PIPELINE graphics sea\nATTACH water\nEND\n",
    );
    sandbox.script(
        "test.sh",
        r#"grep -q OpEntryPoint "$1" && [ -f "${1%/*}/data.txt" ]"#,
    );
    let test = ["./test.sh {amber}", "--pipeline", "case.amber"];
    sandbox.run(&[&REDUCE[..5], &test].concat(), 0);
    assert_eq!(members_with(&sandbox, "CONFIDENTIAL"), [""; 0]);
    assert_says(&sandbox.text("shrunk/report.md"), &["test.sh repro.amber"]);
    let receiver = send(sandbox);
    assert_says(&finish(&mut repro(&receiver), 0), &["the bug showed"]);
    let output = finish(repro(&receiver).arg("minimal.spv"), 125);
    assert_says(&output, &["takes an Amber script"]);
}
