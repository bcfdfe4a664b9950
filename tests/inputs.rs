//! Finding and reading files, through `replay` and `show`.

#![cfg(feature = "cli")]

mod common;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use common::{SEQ, Sandbox, assert_says, finish};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// Holds a recording that needs its facts, in place of the example.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(SEQ, fixture("algebra-opt.transformations"));
    sandbox.write("original.spv", fixture("algebra-opt.spv_orig"));
    sandbox
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/{name}")).unwrap()
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

fn as_json(sandbox: &Sandbox, sequence: &str) -> String {
    String::from_utf8(
        sandbox
            .command(&["show", sequence, "--json"])
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

#[track_caller]
fn refusal(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let text = sandbox.run(
        &[&["replay", "--no-validate", "-o", "refused.spv"], arguments].concat(),
        1,
    );
    assert!(!sandbox.path("refused.spv").exists());
    text
}

#[test]
fn finds_the_original_and_the_facts_and_says_which() {
    let sandbox = sandbox();
    let (variant, text) = sandbox.replay(&[SEQ, "--applied", "bundle.pb"]);
    assert_says(
        &text,
        &["original from original.spv", "facts from original.facts"],
    );
    assert!(!text.contains("warning"), "{text}");

    // gfauto's layout comes before original.spv.
    rename(&sandbox, "original.spv", "variant.spv_orig");
    rename(&sandbox, "original.facts", "variant.facts");
    sandbox.write("original.spv", fixture("skin-opt.spv_orig"));
    let (again, text) = sandbox.replay(&[SEQ]);
    assert_says(
        &text,
        &["original from variant.spv_orig", "facts from variant.facts"],
    );
    assert!(again == variant);

    let (again, text) = sandbox.replay(&["bundle.pb"]);
    assert_says(
        &text,
        &["original from the bundle", "facts from the bundle"],
    );
    assert!(again == variant);

    rename(&sandbox, "variant.spv_orig", "variant.spv");
    fs::remove_file(sandbox.path("original.spv")).unwrap();
    assert_says(
        &refusal(&sandbox, &[SEQ]),
        &["variant.spv_orig", "original.spv", "--shader"],
    );
    rename(&sandbox, "variant.facts", "known");
    assert_says(
        &sandbox.replay(&[SEQ, "--shader", "variant.spv"]).1,
        &["no facts"],
    );
    assert!(
        sandbox
            .replay(&[SEQ, "--shader", "variant.spv", "--facts", "known"])
            .0
            == variant
    );
}

#[test]
fn a_bundle_starts_with_the_plain_sequence() {
    let sandbox = sandbox();
    sandbox.replay(&[SEQ, "--applied", "bundle.pb"]);
    assert_eq!(as_json(&sandbox, "bundle.pb"), as_json(&sandbox, SEQ));
    let (bundle, plain) = (sandbox.read("bundle.pb"), sandbox.read(SEQ));
    assert!(bundle.starts_with(&plain));
    // The format version follows its three-byte tag.
    sandbox.write(
        "newer.pb",
        [&bundle[..plain.len() + 3], &[9], &bundle[plain.len() + 4..]].concat(),
    );
    assert_says(&refusal(&sandbox, &["newer.pb"]), &["format 9", "Upgrade"]);
}

#[test]
fn range_replays_a_prefix_and_applied_lists_what_applied() {
    let sandbox = Sandbox::new();
    let (first, text) = sandbox.replay(&[SEQ, "--range=165", "--applied", "first.pb"]);
    assert_says(&text, &["applied 165 transformations"]);
    assert!(
        sandbox.replay(&[SEQ, "--range=-24"]).0 == first
            && sandbox.replay(&["first.pb"]).0 == first
    );
    assert!(sandbox.replay(&[SEQ, "--range=166"]).0 != first);
    assert!(sandbox.replay(&[SEQ, "--range=9999"]).0 == sandbox.replay(&[SEQ]).0);
    assert!(sandbox.replay(&[SEQ, "--range", "-9999"]).0 == sandbox.read("original.spv"));

    sandbox.write("twice", [sandbox.read(SEQ), sandbox.read(SEQ)].concat());
    let (variant, text) = sandbox.replay(&["twice", "--applied", "applied.pb"]);
    assert_says(&text, &["of 378 transformations do not apply"]);
    let (again, text) = sandbox.replay(&["applied.pb"]);
    assert!(again == variant && !text.contains("warning"), "{text}");
}

#[test]
fn replay_never_overwrites_an_input() {
    let sandbox = Sandbox::new();
    for name in [SEQ, "./original.spv", "original.facts"] {
        assert_says(
            &sandbox.run(&["replay", SEQ, "-o", name], 1),
            &["is an input"],
        );
        assert_says(
            &refusal(&sandbox, &[SEQ, "--applied", name]),
            &["is an input"],
        );
    }
    assert_says(
        &sandbox.run(&["replay", SEQ, "-o", "out", "--applied", "./out"], 2),
        &["the same file"],
    );
}

#[test]
fn show_describes_counts_and_explains() {
    let sandbox = Sandbox::new();
    let expected = [
        "add_no_contraction_decoration: decorate %185 with NoContraction",
        "92  access_chain",
    ];
    assert_says(&sandbox.run(&["show", SEQ], 0), &expected);
    sandbox.write("twice", [sandbox.read(SEQ), sandbox.read(SEQ)].concat());
    assert_says(
        &sandbox.run(&["show", "twice"], 0),
        &["[skipped: %632 is already in use]"],
    );
    fs::remove_file(sandbox.path("original.spv")).unwrap();
    assert_says(&sandbox.run(&["show", SEQ], 0), &[expected[0], "--shader"]);
}

fn snake_case(json: &str) -> String {
    let (key, capital) = (
        regex::Regex::new(r#""\w+":"#).unwrap(),
        regex::Regex::new("[A-Z]").unwrap(),
    );
    key.replace_all(json, |found: &regex::Captures| {
        capital.replace_all(&found[0], "_$0").to_lowercase()
    })
    .into()
}

#[test]
fn json_is_read_however_it_was_saved_and_whatever_it_is_called() {
    let sandbox = sandbox();
    let (variant, _) = sandbox.replay(&[SEQ]);
    let texts = [as_json(&sandbox, SEQ), sandbox.text("original.facts")];
    assert!(texts[0].contains("replaceConstantWithUniform"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    type Form<'f> = &'f dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 6] = [
        &|text| text.into(),
        &|text| snake_case(text).into(),
        &|text| format!("\n\n{text}").into(),
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    for (number, form) in forms.iter().enumerate() {
        sandbox.write("sequence.spv", form(&texts[0]));
        sandbox.write("facts.pb", form(&texts[1]));
        let (again, text) = sandbox.replay(&["sequence.spv", "--facts", "facts.pb"]);
        assert!(
            again == variant && !text.contains("warning"),
            "form {number}: {text}"
        );
    }
}

#[test]
fn facts_may_be_binary() {
    let sandbox = sandbox();
    let (variant, _) = sandbox.replay(&[SEQ, "--applied", "bundle.pb"]);
    // They are a bundle's last field, after its tag and a length of two bytes.
    let bundle = sandbox.read("bundle.pb");
    let tag = bundle
        .windows(3)
        .rposition(|window| window == [0x92, 0xB5, 0x18])
        .unwrap();
    let length_bytes = if bundle[tag + 3] < 0x80 { 1 } else { 2 };
    sandbox.write("original.facts", &bundle[tag + 3 + length_bytes..]);
    assert!(sandbox.replay(&[SEQ]).0 == variant);
    assert_says(
        &refusal(&sandbox, &["original.facts"]),
        &["this is a facts file"],
    );
}

#[test]
fn a_shader_may_be_big_endian() {
    let sandbox = sandbox();
    let swapped: Vec<u8> = sandbox
        .read("original.spv")
        .chunks(4)
        .flat_map(|it| it.iter().rev())
        .copied()
        .collect();
    sandbox.write("original.txt", swapped);
    assert!(sandbox.replay(&[SEQ, "--shader", "original.txt"]).0 == sandbox.replay(&[SEQ]).0);
}

#[test]
fn assembly_goes_through_spirv_as_or_is_refused_with_that_advice() {
    let sandbox = Sandbox::new();
    let (variant, _) = sandbox.replay(&[SEQ]);
    rename(&sandbox, "original.spv", "assembled");
    sandbox.write(
        "original.spv",
        "; SPIR-V\r; Version: 1.3\r\nOpCapability Shader\r\n%void = OpTypeVoid\r\n",
    );
    let replay = |status| {
        finish(
            sandbox
                .command(&["replay", SEQ, "-o", "out.spv"])
                .env("PATH", sandbox.path("bin")),
            status,
        )
    };
    assert_says(
        &replay(1),
        &["original.spv", "spirv-as --preserve-numeric-ids"],
    );
    sandbox.script("bin/spirv-as", "echo 'error: 3: 1: no good' >&2; exit 1");
    assert_says(&replay(1), &["original.spv", "error: 3: 1: no good"]);
    sandbox.script(
        "bin/spirv-as",
        "echo \"$@\" > arguments; command -p cat assembled",
    );
    assert_says(&replay(0), &["%void", "spirv-dis --raw-id"]);
    assert_says(
        &sandbox.text("arguments"),
        &["--preserve-numeric-ids", "--target-env spv1.3"],
    );
    assert!(sandbox.read("out.spv") == variant);
    sandbox.assert_nothing_left();
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn a_disassembled_original_replays_to_the_same_instructions() {
    let sandbox = sandbox();
    let mut disassemble = std::process::Command::new("spirv-dis");
    finish(
        disassemble
            .args(["--raw-id", "original.spv", "-o", "original.spvasm"])
            .current_dir(sandbox.path("")),
        0,
    );
    assert!(
        sandbox.replay(&[SEQ, "--shader", "original.spvasm"]).0[12..]
            == sandbox.replay(&[SEQ]).0[12..]
    );
}

#[test]
fn paths_may_hold_any_bytes() {
    let sandbox = Sandbox::with_test("has 185");
    // Other systems' file names must be UTF-8.
    let name: &[u8] = if cfg!(target_os = "linux") {
        b"a b'\"$x;{}\n\xff"
    } else {
        b"a b'\"$x;{}\n"
    };
    let folder = sandbox.path(OsStr::from_bytes(name));
    fs::create_dir_all(folder.join("tmp")).unwrap();
    for file in [SEQ, "original.spv", "original.facts", "test.sh"] {
        fs::rename(sandbox.path(file), folder.join(file)).unwrap();
    }
    let mut command = sandbox.command(&["--no-validate", "--timeout", "300"]);
    command
        .arg(folder.join(SEQ))
        .arg("--test")
        .arg(folder.join("test.sh"))
        .arg("-o")
        .arg(folder.join("out"));
    finish(command.env("TMPDIR", folder.join("tmp")), 0);
    assert_eq!(
        sandbox.json(folder.join("out/summary.json"))["transformations"]["remaining"],
        1
    );
    assert!(sandbox.list(folder.join("tmp")).is_empty());
}

#[test]
fn names_an_empty_truncated_or_swapped_file() {
    let sandbox = Sandbox::new();
    let (shader, json) = (sandbox.read("original.spv"), as_json(&sandbox, SEQ));
    sandbox.replay(&[SEQ, "--applied", "bundle.pb"]);
    let bundle = sandbox.read("bundle.pb");
    let cases: [(&str, &[u8], &str); 15] = [
        ("--shader", b"", "is empty"),
        ("--shader", &shader[..1001], "truncated"),
        ("--shader", &shader[..shader.len() - 4], "truncated"),
        // These two end between instructions: after the header, and after the first capability.
        ("--shader", &shader[..20], "truncated"),
        ("--shader", &shader[..28], "truncated"),
        ("--shader", &sandbox.read(SEQ), "this is a sequence"),
        (
            "--shader",
            &sandbox.read("original.facts"),
            "this is a facts file",
        ),
        (
            "--shader",
            b"#version 450\nvoid main() {}\n",
            "compiled first",
        ),
        ("--facts", &shader, "this is a SPIR-V shader"),
        ("--facts", json.as_bytes(), "this is a sequence"),
        (
            "--facts",
            &sandbox.read("original.facts")[..200],
            "truncated",
        ),
        ("", &shader, "this is a SPIR-V shader"),
        ("", &sandbox.read(SEQ)[..1001], "truncated"),
        ("", &json.as_bytes()[..1001], "truncated"),
        ("", &bundle[..bundle.len() - 1001], "truncated"),
    ];
    for (flag, contents, cause) in cases {
        sandbox.write("faulty", contents);
        let arguments = if flag.is_empty() {
            &["faulty"][..]
        } else {
            &[SEQ, flag, "faulty"]
        };
        assert_says(&refusal(&sandbox, arguments), &["faulty: ", cause]);
    }
    sandbox.write(
        "faulty",
        r#"{"transformation": [{}, {"addTypeBoolean": {"freshId": "n/a"}}]}"#,
    );
    assert_says(
        &refusal(&sandbox, &["faulty"]),
        &["transformation 1, at addTypeBoolean.freshId"],
    );
    assert_says(&refusal(&sandbox, &["missing"]), &["missing: cannot read"]);
    assert_says(&refusal(&sandbox, &["tmp"]), &["tmp: cannot read"]);
}

#[test]
fn an_empty_sequence_replays_to_the_original_but_cannot_be_shrunk() {
    let sandbox = Sandbox::with_test("true");
    for empty in ["", "{}"] {
        sandbox.write(SEQ, empty);
        assert!(sandbox.replay(&[SEQ]).0 == sandbox.read("original.spv"));
        assert_says(&sandbox.shrink(&[], 1), &[SEQ, "no transformations"]);
    }
}

#[test]
fn what_a_newer_spirv_fuzz_wrote_is_skipped_loudly() {
    let sandbox = Sandbox::with_test("has 185");
    let ((variant, _), sequence, json) = (
        sandbox.replay(&[SEQ]),
        sandbox.read(SEQ),
        as_json(&sandbox, SEQ),
    );
    // Field 200 as an empty message: alone, and added to the first transformation.
    let unknown = [0xC2, 0x0C, 0];
    let (head, rest) = sequence[2..].split_at(sequence[1].into());
    for (newer, expected) in [
        (
            [&[0x0A, 3], &unknown[..], &sequence].concat(),
            ["unknown kind", "field 200"],
        ),
        (
            [&[0x0A, sequence[1] + 3], head, &unknown, rest].concat(),
            ["unknown field", "field 200"],
        ),
        (
            json.replacen('[', r#"[{"addSparkle": {}},"#, 1).into(),
            ["unknown kind", "addSparkle"],
        ),
        (
            json.replacen(r#""freshId""#, r#""mood": 1, "freshId""#, 1)
                .into(),
            ["unknown field", "mood"],
        ),
    ] {
        sandbox.write(SEQ, newer);
        let (again, text) = sandbox.replay(&[SEQ]);
        assert_says(&text, &[expected[0], expected[1], "newer spirv-fuzz"]);
        assert!(again == variant);
        assert_says(
            &sandbox.shrink(&["--force", "--max-tests", "2"], 0),
            &expected,
        );
    }
}

#[test]
fn names_facts_that_do_not_fit() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "original.facts",
        r#"{"fact": [{"blockIsDeadFact": {"blockId": 99999}}]}"#,
    );
    assert_says(
        &sandbox.replay(&[SEQ]).1,
        &["original.facts", "1 of 1 facts", "do not fit"],
    );
}

#[test]
fn names_a_recording_that_does_not_fit_its_shader() {
    let sandbox = Sandbox::with_test("true");
    sandbox.write("variant.spv", sandbox.replay(&[SEQ]).0);
    let (_, text) = sandbox.replay(&[SEQ, "--shader", "variant.spv"]);
    assert_says(
        &text,
        &[
            "of 189 transformations do not apply",
            "already in use",
            "may be the variant",
        ],
    );
    sandbox.write("other.spv", fixture("skin-opt.spv_orig"));
    let (_, text) = sandbox.replay(&[SEQ, "--shader", "other.spv"]);
    assert_says(
        &text,
        &[
            "do not apply. The first is number",
            "other.spv is the shader it was recorded on",
            "v2021.3",
        ],
    );

    sandbox.write(
        SEQ,
        r#"{"transformation": [{"addTypeBoolean": {"freshId": 4000000000}}]}"#,
    );
    assert_says(
        &sandbox.replay(&[SEQ]).1,
        &["1 of 1", "outside the range of ids"],
    );
    assert_says(&sandbox.shrink(&[], 1), &["nothing to shrink", "1 of 1"]);
}

#[test]
fn refuses_what_is_beyond_the_limits() {
    let sandbox = Sandbox::new();
    fs::File::create(sandbox.path("huge"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    for arguments in [
        &["huge"][..],
        &[SEQ, "--shader", "huge"],
        &[SEQ, "--facts", "huge"],
    ] {
        assert_says(&refusal(&sandbox, arguments), &["huge", "limit of 256 MiB"]);
    }
    sandbox.write("many", [0x0A, 0].repeat(1_000_001));
    assert_says(
        &refusal(&sandbox, &["many"]),
        &["limit of 1000000 transformations"],
    );
    sandbox.write(
        "deep",
        format!(r#"{{"transformation": {}"#, "[".repeat(100_000)),
    );
    assert_says(&refusal(&sandbox, &["deep"]), &["recursion limit"]);
    let mut shader = sandbox.read("original.spv");
    shader[12..16].copy_from_slice(&4_000_000_000_u32.to_le_bytes());
    sandbox.write("original.spv", shader);
    assert_says(
        &refusal(&sandbox, &[SEQ]),
        &["id bound", "limit of 4194303"],
    );
}
