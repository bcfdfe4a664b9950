//! Reports on a driver's bugs.

use std::path::Path;
use std::process::Command;

use crate::common::{Sandbox, assert_says, finish};
use crate::{repro, send};

fn shrink(bug: &str, flags: &[&str]) -> Sandbox {
    let bugs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/bugs");
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["--vulkan", "image", "--size", "64x64"]);
    command.args(["--timeout", "300"]).args(flags);
    finish(
        command.arg(bugs.join(bug).join("variant.transformations")),
        0,
    );
    sandbox
}

#[test]
#[ignore = "needs Debian 12's lavapipe and ../shared"]
fn a_wrong_picture_is_shown_with_its_pixel_and_expected_by_the_script() {
    let sender = shrink("lavapipe-image-1", &["--max-tests", "1"]);
    let failing = &sender.summary()["diagnosis"]["difference"];
    let [expected, got] = ["expected", "got"].map(|key| failing[key].as_str().unwrap());
    assert_says(
        &sender.text("shrunk/report.md"),
        &[
            "# Wrong result on `llvmpipe",
            expected,
            got,
            "pixels differ",
        ],
    );
    let page = sender.text("shrunk/report.html");
    assert_eq!(page.matches("src=\"data:image/png;base64,").count(), 3);
    assert_says(
        &sender.text("shrunk/repro.amber"),
        &["RMSE_BUFFER reference_", "# The pixel at"],
    );
    sender.run(&["vulkan", "shrunk/repro.amber"], 1);
    let mut own = Command::new(sender.path("shrunk/repro.sh"));
    assert_says(&finish(&mut own, 1), &["the bug showed"]);
    finish(own.arg(sender.path("shrunk/repro-original.spv")), 0);

    // This stands in for Amber, on a machine with no spirv-shrink.
    let receiver = send(sender);
    let amber = r#"[ -s "$4" ] && echo 'Line 9: Verifier failed' && exit 1"#;
    receiver.script("bin/amber", amber);
    let path = format!("{}:/usr/bin:/bin", receiver.path("bin").display());
    let output = finish(repro(&receiver).env("PATH", path), 1);
    assert_says(&output, &["Amber runs repro.amber", "the bug showed"]);
}

#[test]
#[ignore = "needs Debian 12's lavapipe and ../shared"]
fn an_undefined_shader_is_not_blamed_on_the_driver() {
    let text = shrink("lavapipe-image-3", &["--max-tests", "1"]).text("shrunk/report.md");
    assert!(text.starts_with("# Not shown to be a driver bug"), "{text}");
    let first_lines = Vec::from_iter(text.lines().take(12)).join("\n");
    assert_says(&first_lines, &["not well defined", "Pow"]);
}
