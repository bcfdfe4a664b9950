//! `record`, `hunt`, and spirv-fuzz's `--donors` mode.

#![cfg(feature = "cli")]

mod common;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use common::{Sandbox, assert_says, finish};
use sha2::{Digest, Sha256};

/// Records `original.spv` into `seq.pb` and `variant.spv`.
#[track_caller]
fn record(sandbox: &Sandbox, flags: &str, status: i32) -> String {
    run(
        sandbox,
        &format!("record original.spv -o seq.pb --variant variant.spv --no-validate {flags}"),
        status,
    )
}

#[track_caller]
fn run(sandbox: &Sandbox, line: &str, status: i32) -> String {
    sandbox.run(&line.split_whitespace().collect::<Vec<_>>(), status)
}

/// Each transformation's kind and description.
fn steps(sandbox: &Sandbox, sequence: &str) -> Vec<(String, String)> {
    let step = |line: &str| {
        let (number, rest) = line.trim().split_once("  ")?;
        let (kind, description) = number.parse::<u32>().ok().and(rest.split_once(": "))?;
        Some((kind.to_owned(), description.to_owned()))
    };
    sandbox
        .run(&["show", sequence], 0)
        .lines()
        .filter_map(step)
        .collect()
}

fn kinds(sandbox: &Sandbox, sequence: &str) -> BTreeSet<String> {
    steps(sandbox, sequence)
        .into_iter()
        .map(|(kind, _)| kind)
        .collect()
}

/// Asserts that all `count` transformations of `seq.pb` apply, and give `variant.spv`.
#[track_caller]
fn assert_replays(sandbox: &Sandbox, count: usize) {
    let said = run(
        sandbox,
        "replay seq.pb -o replayed.spv --applied applied.pb --no-validate",
        0,
    );
    assert!(
        said.contains(&format!("applied {count} transformations")) && !said.contains("warning"),
        "{said}"
    );
    assert!(sandbox.read("replayed.spv") == sandbox.read("variant.spv"));
    // Replay would have written in any overflow ids that it drew.
    assert!(sandbox.read("applied.pb") == sandbox.read("seq.pb"));
}

#[test]
fn recordings_replay_whole_and_use_the_hard_kinds() {
    let (sandbox, mut seen) = (Sandbox::new(), BTreeSet::new());
    for seed in 0..6 {
        record(
            &sandbox,
            &format!("--seed {seed} --count 400 --passes all"),
            0,
        );
        assert_replays(&sandbox, 400);
        seen.extend(kinds(&sandbox, "seq.pb"));
    }
    let hard = "outline_function inline_function duplicate_region_with_selection flatten_conditional_branch \
        merge_function_returns propagate_instruction_down add_function replace_constant_with_uniform \
        replace_id_with_synonym adjust_branch_weights set_selection_control";
    assert!(
        hard.split_whitespace().all(|kind| seen.contains(kind)) && seen.len() >= 70,
        "{seen:?}"
    );
}

/// The digest changes with any pass. What matters is that every machine arrives at it.
#[test]
fn a_seed_gives_the_same_bytes_everywhere() {
    let sandbox = Sandbox::new();
    let digest = |seed| {
        record(&sandbox, &format!("--seed {seed} --count 200"), 0);
        Sha256::digest(sandbox.read("seq.pb"))
            .iter()
            .take(8)
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    assert_eq!(digest(1), "e56bb652df3b843e");
    assert_ne!(digest(2), digest(1));
}

#[test]
fn the_printed_seed_repeats_a_recording() {
    let sandbox = Sandbox::new();
    let (said, first) = (record(&sandbox, "--count 20", 0), sandbox.read("seq.pb"));
    let seed = said
        .split("--seed ")
        .nth(1)
        .and_then(|rest| rest.split(';').next())
        .unwrap();
    record(&sandbox, &format!("--count 20 --seed {seed}"), 0);
    assert!(sandbox.read("seq.pb") == first, "{said}");
}

#[test]
fn only_the_named_passes_run() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "--seed 1 --count 30 --passes split_block,swap_commutable_operands",
        0,
    );
    assert_eq!(
        Vec::from_iter(kinds(&sandbox, "seq.pb")),
        ["split_block", "swap_commutable_operands"]
    );
    assert!(record(&sandbox, "--passes split_blok", 2).contains("split_block"));
    assert!(
        record(&sandbox, "--passes replace_id_with_synonym", 1).contains("no pass found anything")
    );
    assert!(record(&sandbox, "--passes add_type_matrix", 0).contains("nothing more to do"));
}

#[test]
fn warns_of_a_recording_that_only_prepares() {
    let sandbox = Sandbox::new();
    for (count, only_prepares) in [(1, true), (60, false)] {
        let said = record(
            &sandbox,
            &format!("--seed 1 --count {count} --passes add_function"),
            0,
        );
        assert_eq!(said.contains("only prepares"), only_prepares, "{said}");
    }
}

#[test]
fn named_ids_are_no_trouble_without_a_recording() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "named.spvasm",
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid\n",
    );
    sandbox.script("bin/spirv-as", "command -p cat original.spv");
    sandbox.script("test", "exit 0");
    for line in [
        "record named.spvasm -o seq.pb --count 5",
        "reduce named.spvasm --test ./test --max-tests 1",
    ] {
        let mut command =
            sandbox.command(&Vec::from_iter(line.split(' ').chain(["--no-validate"])));
        let said = finish(command.env("PATH", sandbox.path("bin")), 0);
        assert!(!said.contains("have names"), "{said}");
    }
}

#[test]
fn donated_functions_are_dead_or_livesafe() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "--seed 1 --count 60 --passes add_function --donor original.spv",
        0,
    );
    let steps = steps(&sandbox, "seq.pb");
    for sort in ["a dead function", "a livesafe function"] {
        assert!(
            steps
                .iter()
                .any(|(_, description)| description.contains(sort)),
            "{steps:?}"
        );
    }
}

#[test]
fn bad_input_is_named_and_no_input_is_overwritten() {
    let sandbox = Sandbox::new();
    let original = sandbox.read("original.spv");
    sandbox.write("donor.spv", &original);
    assert!(record(&sandbox, "--donor missing.spv", 1).contains("missing.spv"));
    assert!(record(&sandbox, "--facts donor.spv", 1).contains("expected a facts file"));
    for output in ["original.spv", "original.facts", "donor.spv"] {
        run(
            &sandbox,
            &format!("record original.spv --donor donor.spv -o {output}"),
            1,
        );
    }
    std::os::unix::fs::symlink(".", sandbox.path("here")).unwrap();
    for twin in ["both", "./both", "tmp/../both", "here/both"] {
        for command in [
            "record original.spv -o both --variant",
            "replay variant.transformations -o both --applied",
        ] {
            assert_says(
                &run(&sandbox, &format!("{command} {twin}"), 2),
                &["name the same file"],
            );
        }
    }
    assert!(sandbox.read("original.spv") == original && sandbox.read("donor.spv") == original);

    sandbox.script(
        "strict",
        "cmp -s \"$1\" original.spv || { echo too new; exit 1; }",
    );
    let said = run(
        &sandbox,
        "record original.spv -o seq.pb --count 5 --seed 7 --validator ./strict",
        1,
    );
    assert!(
        said.contains("seed 7") && said.contains("too new") && !sandbox.path("seq.pb").exists(),
        "{said}"
    );
}

#[test]
fn the_drop_in_records_as_record_does() {
    let sandbox = Sandbox::new();
    sandbox.write("donors.txt", "original.spv\n\n");
    run(
        &sandbox,
        "spirv-fuzz original.spv -o out.spv --donors=donors.txt --seed=3 --no-validate",
        0,
    );
    record(&sandbox, "--seed 3", 0);
    assert!(sandbox.read("out.spv") == sandbox.read("variant.spv"));
    assert_eq!(
        sandbox.json("out.transformations_json")["transformation"]
            .as_array()
            .unwrap()
            .len(),
        500
    );
    run(
        &sandbox,
        "spirv-fuzz original.spv -o again.spv --replay=out.transformations --no-validate",
        0,
    );
    assert!(sandbox.read("again.spv") == sandbox.read("out.spv"));
    assert!(
        run(
            &sandbox,
            "spirv-fuzz original.spv -o out.spv --donors=none.txt",
            1
        )
        .contains("none.txt")
    );
}

/// A hunt whose test counts its runs, and fails on variants more than `growth` bytes longer.
fn hunt_for_growth(sandbox: &Sandbox, growth: usize) -> &'static str {
    let limit = sandbox.read("original.spv").len() + growth;
    sandbox.script(
        "test",
        &format!("echo >> runs; [ $(wc -c < \"$1\") -le {limit} ] || echo too long"),
    );
    "hunt original.spv --test ./test --grep too.long --count 10 --no-validate -j 2 -o out"
}

#[test]
fn a_hunt_shrinks_what_it_finds_and_goes_on_where_it_stopped() {
    let sandbox = Sandbox::new();
    let hunt = hunt_for_growth(&sandbox, 200);
    let said = run(&sandbox, &format!("{hunt} --seeds 6"), 0);
    let found = fs::read_dir(sandbox.path("out/found")).unwrap().count();
    assert!(
        (1..6).contains(&found)
            && said.contains(&format!("Tested 6 variants: {found} interesting")),
        "{said}"
    );
    assert!(
        said.contains("shrunk from 10 to") && sandbox.path("out/triage.json").exists(),
        "{said}"
    );

    // Only the original is tested again.
    let runs = sandbox.read("runs").len();
    run(&sandbox, &format!("{hunt} --seeds 6"), 0);
    assert_eq!(sandbox.read("runs").len(), runs + 1);
    assert!(run(&sandbox, &format!("{hunt} --seeds 7"), 0).contains("Tested 7 variants"));

    let hunt = hunt_for_growth(&sandbox, 1 << 20);
    assert!(run(&sandbox, &format!("{hunt} --seeds 2"), 1).contains("holds another hunt"));
    assert!(
        run(&sandbox, &format!("{hunt} --seeds 2 --force"), 0)
            .contains("Tested 2 variants: 0 interesting")
    );
    assert_eq!(fs::read_dir(sandbox.path("out/found")).unwrap().count(), 0);
}

#[test]
fn a_hunt_records_as_record_does_under_the_same_validator() {
    let sandbox = Sandbox::new();
    // It rejects any OpCopyObject, whose first word this is.
    sandbox.script(
        "strict",
        "for last; do :; done; ! od -An -v -tx4 \"$last\" | grep -q 00040053",
    );
    sandbox.script("test", "! cmp -s \"$1\" original.spv");
    let flags = "--count 12 --passes add_synonym,add_dead_block --validator ./strict";
    let said = run(
        &sandbox,
        &format!("record original.spv -o seq.pb --seed 0 {flags}"),
        0,
    );
    assert_says(&said, &["that the validator rejects"]);
    let hunt = format!("hunt original.spv --test ./test --seeds 1 -o out {flags}");
    assert_says(&run(&sandbox, &hunt, 0), &["shrunk from 12 to"]);
    assert!(sandbox.read("out/found/original-0.pb") == sandbox.read("seq.pb"));
}

#[test]
fn a_hunt_refuses_a_test_that_accepts_the_original_and_a_folder_in_use() {
    let sandbox = Sandbox::new();
    let said = run(
        &sandbox,
        "hunt original.spv --test true --no-validate -o out",
        1,
    );
    assert!(
        said.contains("before any transformation") && !sandbox.path("out").exists(),
        "{said}"
    );
    sandbox.write("out/found/mine.pb", "");
    assert!(
        run(
            &sandbox,
            "hunt original.spv --test false --no-validate -o out --force",
            1
        )
        .contains("not from a hunt")
    );
    assert!(sandbox.path("out/found/mine.pb").exists());
}

#[test]
fn a_hunt_refuses_a_foreign_index_before_it_tests_anything() {
    let sandbox = Sandbox::new();
    sandbox.write("out/index.html", "mine");
    let said = run(
        &sandbox,
        &format!("{} --seeds 6", hunt_for_growth(&sandbox, 200)),
        1,
    );
    assert!(
        said.contains("is not from a triage") && !sandbox.path("runs").exists(),
        "{said}"
    );
}

#[test]
fn a_hunt_fails_when_its_test_stops_running() {
    let sandbox = Sandbox::new();
    sandbox.script("test", "cmp -s \"$1\" original.spv || no-such-tool");
    let said = run(
        &sandbox,
        "hunt original.spv --test ./test --crash --count 10 --no-validate -o out",
        1,
    );
    assert!(
        said.contains("status 127") && sandbox.lines("out/hunt.jsonl").len() == 1,
        "{said}"
    );
}

#[test]
fn a_hunt_keeps_a_bundle_of_a_crash_that_it_was_not_looking_for() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "test",
        "cmp -s \"$1\" original.spv || echo 'Assertion x failed'",
    );
    let hunt =
        "hunt original.spv --test ./test --grep wrong --count 10 --no-validate -o out --seeds 3";
    assert_says(
        &run(&sandbox, hunt, 0),
        &[
            "0 interesting",
            "3 variants crashed instead",
            "out/other-bugs",
        ],
    );
    let [bundle] = &sandbox.list("out/other-bugs")[..] else {
        panic!("one signature gives one bundle")
    };
    assert_eq!(
        steps(&sandbox, &format!("out/other-bugs/{bundle}")).len(),
        10
    );

    sandbox.script("test", "true");
    run(&sandbox, &format!("{hunt} --force"), 0);
    assert!(sandbox.list("out/other-bugs").is_empty());
}

/// The shaders of the conformance suite that have a source there.
fn own_shaders() -> Vec<PathBuf> {
    let shared = env::var_os("SPIRV_SHRINK_CONFORMANCE").map(PathBuf::from);
    let suite =
        shared.unwrap_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/conformance"));
    let list = |folder| {
        fs::read_dir(suite.join(folder))
            .expect("the suite is there")
            .map(|it| it.unwrap().path())
    };
    let family = |path: &Path| {
        path.file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .split(['-', '.'])
            .next()
            .unwrap()
            .to_owned()
    };
    let sources: BTreeSet<_> = list("glsl").map(|path| family(&path)).collect();
    let shaders = list("shaders")
        .filter(|path| path.extension().unwrap() == "spv" && sources.contains(&family(path)));
    Vec::from_iter(BTreeSet::from_iter(shaders))
}

/// Checks the variant of one seed, and returns its kinds.
fn check_seed(seed: usize, shaders: &[PathBuf]) -> BTreeSet<String> {
    let (sandbox, shader) = (Sandbox::new(), &shaders[seed % shaders.len()]);
    println!("seed {seed} on {}", shader.display());
    let mut record = sandbox.command(&[
        "record",
        "-o",
        "seq.pb",
        "--variant",
        "variant.spv",
        "--no-validate",
    ]);
    record.arg(shader).args(["--seed", &seed.to_string()]);
    finish(
        record.args(
            shaders
                .iter()
                .flat_map(|donor| [Path::new("--donor"), donor]),
        ),
        0,
    );
    finish(
        Command::new("spirv-val")
            .args(["--target-env", "vulkan1.3"])
            .arg(sandbox.path("variant.spv")),
        0,
    );
    assert_replays(&sandbox, 500);
    kinds(&sandbox, "seq.pb")
}

/// `RECORD_SEEDS` sets how many.
#[test]
#[ignore = "needs spirv-val and ../shared/conformance"]
fn every_seed_gives_a_valid_variant_that_replays() {
    let seeds = env::var("RECORD_SEEDS").map_or(40, |text| text.parse().unwrap());
    let (shaders, workers) = (
        &own_shaders(),
        thread::available_parallelism().unwrap().get(),
    );
    let share = |first| {
        BTreeSet::from_iter(
            (first..seeds)
                .step_by(workers)
                .flat_map(|it| check_seed(it, shaders)),
        )
    };
    let seen: BTreeSet<String> = thread::scope(|scope| {
        let threads = Vec::from_iter((0..workers).map(|first| scope.spawn(move || share(first))));
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    println!("{} kinds in {seeds} seeds", seen.len());
    assert!(seen.len() >= 70, "{seen:?}");
}
