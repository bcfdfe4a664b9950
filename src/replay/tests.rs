//! Replay of real recordings: whole, in part, and damaged.

use std::collections::HashSet;
use std::path::Path;

use proptest::prelude::{any, proptest};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::fuzzing::{
    check_bundle, check_derive, check_module, check_replay, damage_shader, damage_step,
    mutate_bundle,
};
use crate::proto;
use crate::spirv::{Id, Instruction, Op, Section, StorageClass};
use crate::support::Digest;
use crate::transform::Role;
use crate::transform::testing::{Case, at, id};

/// Recordings in `tests/fixtures`, with the SHA-256 of the variant that spirv-fuzz makes of each.
const FIXTURES: [(&str, &str); 17] = [
    (
        "algebra-opt",
        "a1254526d7692d687a53f50ffdf1011faf8e71551f8cb034d9cd9cab5bc05cff",
    ),
    (
        "bits-v15",
        "05d235c25e87cfe7a012ef8037b43ed790999cbb6e7a530a39e9c9b6e99e019e",
    ),
    (
        "histogram-dbg",
        "30e03da2a9f359090fdda439b73e211f8216230c14d9239b2af61e213767adcd",
    ),
    (
        "histogram-v16",
        "95b15d09bed529f45b4d6acfb9eeac0878b19dd39cbbac029de000050c0a186e",
    ),
    (
        "skin-opt",
        "b9b5c7c3c7037e38de0a4b85be47002fba6f7851d4947b22b5ebab0d34f44ef5",
    ),
    (
        "texture-opt",
        "c405f68edd42ad8226befd9aeaf7c311e08a03412b2412ddcc9623ed4706198a",
    ),
    (
        "wide-opt",
        "121e59caf19699cf7b903f19721c02f63c5dce4a7cdb6dbf5583eed8eadb6c9b",
    ),
    (
        "kinds/texture-opt-5462",
        "748832eac7d4551db23ff94ebb50b6ade9992a3c44174eea6afb4d56e92aca50",
    ),
    (
        "kinds/histogram-1227",
        "98129420464dba35c3a30e294032520a093e9650bd1258220e7ba3d2108492d7",
    ),
    (
        "kinds/skin-opt-1433",
        "f613ee335eaf1564a9762b7572ea91eb49b27965e049f99a5748f63f01677de3",
    ),
    (
        "kinds/bits-v15-5123",
        "257fc8e70d45458941f8a27d6a750a84dea059233f95a05cad991a1ff72035cc",
    ),
    (
        "kinds/specialised-9009",
        "91cd9265fc3b6c6f9aa19aeb48858f31102c3bd94d4b7e9b844d4e7522609126",
    ),
    (
        "kinds/search-opt-1348",
        "d493ac1d4e4b2ce30c17275bfa95dc94b97116ba2e88e5568cd851589e131ee4",
    ),
    (
        "kinds/bits-opt-5093",
        "cfc98b2d85ace65c775fc0155d712602b882c5cab46ce13c3639b03a1312da25",
    ),
    (
        "kinds/bits-v15-1122",
        "2343be15e454c1334b86ce95d6f1db0e719482a2b6070675bad06a565257df21",
    ),
    (
        "kinds/search-dbg-1329",
        "9cbdd1204069c46debfe19d570d7b2cbac6a26ce43f45e0d1b59543af6519996",
    ),
    // No recording of spirv-fuzz's that may be copied has these three kinds. The digest is of what
    // `spirv-as --preserve-numeric-ids --target-env spv1.3` 2023.1 makes of `bare.expected.spvasm`.
    (
        "kinds/bare",
        "319e40cb4ed87948fc434216b6573020586cd75eb2725f75309e1b2c54d44be3",
    ),
];

/// The first ones are short enough to replay many times over.
const SHORT_FIXTURES: usize = 7;

fn fixture(name: &str) -> Recording {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The project's shaders all have the same uniforms.
    let facts = root.join("examples/spirv-cross-assertion/original.facts");
    Recording::open(
        root.join(format!("tests/fixtures/{name}.transformations")),
        None,
        Some(&facts),
    )
    .unwrap()
}

fn some_fixture(seed: u64) -> (Recording, ChaCha8Rng) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (
        fixture(FIXTURES[rng.random_range(0..SHORT_FIXTURES)].0),
        rng,
    )
}

#[test]
fn every_kind_replays_as_in_spirv_fuzz() {
    let (mut kinds, mut completed) = (HashSet::new(), 0);
    for (name, expected) in FIXTURES {
        let recording = fixture(name);
        let variant = check_replay(&recording);
        assert_eq!(
            Digest::of(&variant.module().to_bytes()).as_str(),
            expected,
            "{name}"
        );
        kinds.extend(variant.steps().iter().map(Step::name));
        completed += variant
            .placed()
            .filter(|(at, step)| !step.is(&recording.steps[*at]))
            .count();
    }
    let missing = Vec::from_iter(proto::Kind::NAMES.iter().filter(|it| !kinds.contains(*it)));
    assert!(missing.is_empty(), "no fixture applies {missing:?}");
    assert_eq!(kinds.len(), 88);
    assert!(completed > 0, "no fixture draws overflow ids");
}

#[test]
fn every_kind_names_the_ids_that_it_describes() {
    let id = regex::Regex::new(r"%(\d+)").unwrap();
    for step in FIXTURES.iter().flat_map(|(name, _)| fixture(name).steps) {
        let description = step.describe();
        let described = id
            .captures_iter(&description)
            .map(|it| Id(it[1].parse().unwrap()));
        let named = HashSet::<Id>::from_iter(step.named_ids());
        assert_eq!(named, described.collect(), "{description}");
        assert_eq!(step.role(), Role::of(step.name()));
    }
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    /// Each is made from the one before, as in a search, so snapshots are handed down.
    #[test]
    fn subsequences_replay_alike_from_snapshots_and_from_scratch(seed in any::<u64>()) {
        let (recording, mut rng) = some_fixture(seed);
        let (mut variant, _) = Variant::replay(&recording, recording.len());
        for _ in 0..3 {
            let (from, odds) = (rng.random_range(0..recording.len()), rng.random_range(0.0..0.3));
            let kept = variant.placed().filter(|(position, _)| *position < from || !rng.random_bool(odds));
            variant = check_derive(&variant, &kept.collect::<Vec<_>>());
        }
        check_replay(&variant.to_recording());
    }

    /// The sound step follows its damaged copies, so that replay gets as far as the later ones.
    #[test]
    fn damaged_messages_replay_without_a_panic(seed in any::<u64>()) {
        let (recording, mut rng) = some_fixture(seed);
        let (mut bound, mut steps) = (recording.module().bound(), vec![]);
        for step in &recording.steps {
            bound = bound.max(step.id_bound());
            steps.extend(rng.random_bool(0.3).then(|| damage_step(step, bound, &mut rng)));
            steps.push(step.clone());
        }
        check_replay(&recording.with_steps(steps));
    }

    #[test]
    fn damaged_bundles_replay_without_a_panic(seed in any::<u64>()) {
        let (recording, mut rng) = some_fixture(seed);
        check_module(&damage_shader(&recording.module(), &mut rng));
        let mutate = |bundle: Vec<u8>, _| mutate_bundle(&bundle, rng.random()).unwrap_or(bundle);
        check_bundle(&(0..4).fold(recording.to_bundle(), mutate));
    }
}

#[test]
fn a_step_that_makes_an_instruction_too_long_is_undone() {
    let mut module = Case::in_version(4, "; %Private_int %int_0").before.module;
    // From SPIR-V 1.4 each new variable joins the interface, which has room for just one more.
    module.edit_section(Section::EntryPoints, |entry_points| {
        let room = Instruction::MAX_WORDS - 1 - entry_points[0].operands.len();
        entry_points[0].push_ids(vec![Id(id("int_0")); room - 1]);
    });
    let variable = |fresh_id| {
        Step::new(proto::TransformationAddGlobalVariable {
            fresh_id,
            type_id: id("Private_int"),
            storage_class: StorageClass::Private as u32,
            initializer_id: id("int_0"),
            value_is_irrelevant: false,
        })
    };
    let steps = vec![
        variable(1),
        variable(2),
        Step::new(proto::TransformationAddTypeBoolean { fresh_id: 2 }),
    ];
    let recording = Recording::new(&module, proto::FactSequence::default(), steps);
    assert_eq!(check_replay(&recording).positions(), [0, 2]);
    assert!(
        Variant::replay(&recording, 3).1.skipped[0]
            .1
            .to_string()
            .contains("too long")
    );
}

#[test]
fn a_wild_fresh_id_is_refused_and_leaves_the_overflow_pool_alone() {
    let recording = fixture("histogram-v16");
    let wild = Step::new(proto::TransformationAddTypeFloat {
        fresh_id: 4_000_000_000,
        width: 32,
    });
    let extended = recording.with_steps([&[wild], &recording.steps[..]].concat());
    assert_eq!(extended.replay(), recording.replay());
}

/// A split, a dead break that needs it from SPIR-V 1.6 on, and a step that does not apply.
fn break_after_split(minor: u32) -> Recording {
    let listing = "
        %entry = OpLabel
        OpSelectionMerge %merge None
        OpBranchConditional %true %then %merge
        %then = OpLabel
        OpBranch %merge
        %merge = OpLabel
        OpReturn";
    let split = proto::TransformationSplitBlock {
        instruction_to_split_before: at("then", Op::Branch),
        fresh_id: id("rest"),
    };
    let dead_break = proto::TransformationAddDeadBreak {
        from_block: id("then"),
        to_block: id("merge"),
        break_condition_value: true,
        phi_id: vec![],
    };
    let senseless = proto::TransformationMoveBlockDown { block_id: 0 };
    let steps = vec![
        Step::new(split),
        Step::new(dead_break),
        Step::new(senseless),
    ];
    let module = Case::in_version(minor, listing).before.module;
    Recording::new(&module, proto::FactSequence::default(), steps)
}

#[test]
fn a_subsequence_loses_the_steps_that_would_make_it_invalid() {
    for (minor, kept) in [(5, 1), (6, 0)] {
        let recording = break_after_split(minor);
        let (whole, _) = Variant::replay(&recording, 2);
        let without_split = Vec::from_iter(whole.placed().skip(1));
        assert_eq!(
            whole
                .derive_valid(&without_split, &|_, _| None)
                .steps()
                .len(),
            kept
        );
        let cut = recording.with_steps(recording.steps[1..].to_vec());
        assert_eq!(Variant::replay(&cut, 2).0.steps().len(), kept);
    }
}

#[test]
fn a_recording_that_applies_whole_replays_as_it_is_even_if_invalid() {
    let recording = break_after_split(6);
    let (invalid, _) = Variant::replay(&recording.with_steps(recording.steps[1..2].to_vec()), 1);
    assert!(invalid.steps().len() == 1 && !invalid.is_valid());
    assert_eq!(
        invalid
            .derive_valid(&Vec::from_iter(invalid.placed()), &|_, _| None)
            .steps()
            .len(),
        1
    );
}
