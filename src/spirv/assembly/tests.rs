use std::fs;
use std::process::Command;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rspirv::grammar::INSTRUCTION_TABLE;

use super::*;
use crate::spirv::assemble::assemble;
use crate::spirv::enumerants;
use crate::spirv::grammar::Signature;

const FREE_IDS: u32 = 100;

/// Each kind of number has its width for an id, plus one if signed and two if floating.
fn start() -> (Module, Vec<Instruction>) {
    let mut module = assemble(
        6,
        r#"%1 = OpExtInstImport "GLSL.std.450"
           %2 = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
           %3 = OpExtInstImport "OpenCL.std"
           %4 = OpExtInstImport "Vendor.unheard.of"
           %10 = OpExtInstImport "SPV_AMD_gcn_shader"
           %11 = OpExtInstImport "SPV_AMD_shader_ballot"
           %12 = OpExtInstImport "SPV_AMD_shader_explicit_vertex_parameter"
           %13 = OpExtInstImport "SPV_AMD_shader_trinary_minmax"
           %14 = OpExtInstImport "OpenCL.DebugInfo.100"
           %15 = OpExtInstImport "NonSemantic.ClspvReflection.5"
           %8 = OpTypeInt 8 0
           %9 = OpTypeInt 8 1
           %16 = OpTypeInt 16 0
           %17 = OpTypeInt 16 1
           %18 = OpTypeFloat 16
           %32 = OpTypeInt 32 0
           %33 = OpTypeInt 32 1
           %34 = OpTypeFloat 32
           %64 = OpTypeInt 64 0
           %65 = OpTypeInt 64 1
           %66 = OpTypeFloat 64
           %70 = OpUndef %17
           %71 = OpUndef %65"#,
    );
    module.bound = Id::MAX_BOUND;
    let instructions = module.instructions().cloned().collect();
    (module, instructions)
}

fn constant(ty: u32, words: &[u32]) -> Instruction {
    Instruction::value(Op::Constant, Id(ty), Id(FREE_IDS), []).with_literals(words.iter().copied())
}

fn lines(more: &[Instruction]) -> Vec<String> {
    let (module, start) = start();
    let lines = module.lines(&[&start, more].concat());
    lines[start.len()..]
        .iter()
        .map(|line| line.trim_start().to_owned())
        .collect()
}

#[test]
fn numbers_are_decimal_only_where_that_is_exact() {
    for (ty, words, text) in [
        (34, &[0x8000_0000][..], "-0.0"),
        (34, &[0x7FC0_0001], "!0x7fc00001 ; NaN"),
        (18, &[0xBE00], "!0xbe00 ; -1.5"),
        (66, &[1, 0], "!0x1 !0x0 ; 5e-324"),
        (17, &[u32::MAX], "-1"),
        (17, &[0xFFFF], "!0xffff"),
        (65, &[0, 1 << 31], "-9223372036854775808"),
    ] {
        assert_eq!(
            lines(&[constant(ty, words)]),
            [format!("%100 = OpConstant %{ty} {text}")]
        );
    }
}

#[test]
fn a_newer_name_is_left_to_the_comment() {
    let newer = Instruction::effect(Op::Capability, []).with_literals([6022]);
    assert_eq!(
        lines(&[newer]),
        ["OpCapability !0x1786 ; OpCapability CooperativeMatrixKHR"]
    );
}

#[test]
fn an_extended_instruction_is_named_in_place_or_in_a_comment() {
    for (set, number, operands, text) in [
        (3, 91, &[70][..], "native_rsqrt %70"),
        (3, 171, &[70, 71, 4], "vloadn %70 %71 4"),
        (
            2,
            35,
            &[70],
            "35 %70 ; %99 = OpExtInst %32 %2 DebugSource %70",
        ),
        (
            13,
            1,
            &[70, 70, 70],
            "!0x1 %70 %70 %70 ; %99 = OpExtInst %32 %13 FMin3AMD %70 %70 %70",
        ),
        (
            15,
            1,
            &[70, 71],
            "1 %70 %71 ; %99 = OpExtInst %32 %15 Kernel %70 %71",
        ),
    ] {
        let call = Instruction::value(Op::ExtInst, Id(32), Id(99), [Id(set)])
            .with_literals([number])
            .with_ids(operands.iter().copied().map(Id));
        // An assembler that does not know a set would refuse its instructions, so they are raw words.
        let set = if text.starts_with('!') {
            format!("!{set:#x}")
        } else {
            format!("%{set}")
        };
        assert_eq!(
            lines(&[call]),
            [format!("%99 = OpExtInst %32 {set} {text}")]
        );
    }
}

#[test]
fn an_unknown_opcode_cannot_be_taken_for_an_operand() {
    let (store, unknown) = (
        Instruction::effect(Op::Store, [Id(70), Id(71)]),
        Instruction::effect(Op(999), []),
    );
    assert_eq!(
        lines(&[Instruction::effect(Op::Nop, []), store, unknown]),
        [
            "OpNop",
            "!0x3003e !0x46 !0x47 ; OpStore %70 %71",
            "!0x103e7 ; Op#999"
        ]
    );
}

#[track_caller]
fn assert_spirv_as_gives(expected: &[u32], assembly: &Assembly, label: &str) {
    let source = tempfile::NamedTempFile::new().unwrap();
    fs::write(&source, assembly.text()).unwrap();
    let mut command = Command::new("spirv-as");
    let output = command
        .arg("--preserve-numeric-ids")
        .arg(source.path())
        .args(["-o", "-"])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{label}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let words: Vec<u32> = output
        .stdout
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect();
    let (mut expected, mut actual) = (expected, &words[5..]);
    for text in &assembly.instructions {
        let length = ..expected[0] as usize >> 16;
        assert_eq!(
            actual.split_off(length),
            expected.split_off(length),
            "{label}: {text}"
        );
    }
    assert!(actual.is_empty() && expected.is_empty(), "{label}");
}

/// Gives each result an id of its own first.
#[track_caller]
fn assert_round_trip(more: impl IntoIterator<Item = Instruction>) {
    let (module, mut all) = start();
    for (mut inst, id) in more.into_iter().zip(FREE_IDS..) {
        inst.id = if inst.id.is_some() { Id(id) } else { Id::NONE };
        all.push(inst);
    }
    let mut words = vec![];
    all.iter().for_each(|inst| inst.encode(&mut words));
    assert_spirv_as_gives(
        &words,
        &Assembly {
            header: String::new(),
            instructions: module.lines(&all),
        },
        "",
    );
}

#[test]
#[ignore = "needs spirv-as and ../shared"]
fn every_conformance_shader_round_trips() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/conformance/shaders");
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let shaders: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "spv"))
        .collect();
    assert!(!shaders.is_empty());
    for path in shaders {
        let module = Module::from_bytes(&fs::read(&path).unwrap()).unwrap();
        assert_readable_round_trip(&module, &path.display().to_string());
    }
}

#[track_caller]
fn assert_readable_round_trip(module: &Module, label: &str) {
    let (readable, names) = (Readable::new(module), Names::of([module]));
    for naming in [Naming::Exact, Naming::None] {
        let assembly = readable.assembly(&names, naming);
        assert_spirv_as_gives(&module.to_words()[5..], &assembly, label);
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn names_keep_their_numbers_in_any_order_and_with_gaps() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for round in 0..30 {
        let mut ids = Vec::from_iter(1..=8 + round % 2);
        for _ in 0..round % 4 {
            let [a, b] = [(); 2].map(|()| random.next_u32() as usize % ids.len());
            ids.swap(a, b);
        }
        let [float, vector, half, nan, name, pointer, variable, one, ..] = ids[..] else {
            unreachable!()
        };
        let text = format!(
            r#"OpName %{name} "0x2"
               %{float} = OpTypeFloat 32
               %{vector} = OpTypeVector %{float} 4
               %{half} = OpConstant %{float} 0.5
               %{nan} = OpConstant %{float} !0x7fc00000
               %{name} = OpUndef %{float}
               %{pointer} = OpTypePointer Private %{vector}
               %{variable} = OpVariable %{pointer} Private
               %{one} = OpConstant %{float} 1"#
        );
        assert_readable_round_trip(&assemble(0, &text), &text);
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn numbers_round_trip() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut words = vec![
        0,
        1,
        0x7F,
        0x80,
        0xFF,
        0x7C00,
        0x8000,
        0xFFFF,
        0xFFFF_8000,
        0xFFFF_FF80,
        u32::MAX,
    ];
    words.extend([
        0x10_0000,
        0x80_0000,
        0x7F7F_FFFF,
        0x7F80_0000,
        0x7FEF_FFFF,
        0x7FF0_0000,
        1 << 31,
    ]);
    let mut pairs: Vec<[u32; 2]> = words
        .iter()
        .flat_map(|&low| words.iter().map(move |&high| [low, high]))
        .collect();
    pairs.extend((0..2000).map(|_| [random.next_u32(), random.next_u32()]));
    assert_round_trip(pairs.iter().flat_map(|pair| {
        let switch = |selector, case: &[u32]| {
            Instruction::effect(Op::Switch, [Id(selector), Id(5)])
                .with_literals(case.to_vec())
                .with_ids([Id(6)])
        };
        let narrow = [8, 9, 16, 17, 18, 32, 33, 34].map(|ty| constant(ty, &pair[..1]));
        let wide = [64, 65, 66].map(|ty| constant(ty, pair));
        narrow
            .into_iter()
            .chain(wide)
            .chain([switch(70, &pair[..1]), switch(71, pair)])
    }));
}

#[test]
#[ignore = "needs spirv-as"]
fn strings_round_trip() {
    let texts: [&[u8]; 10] = [
        b"",
        b"1234",
        b"\"q\" \\",
        b"a\r\n; OpNop\n%1 =",
        "é→".as_bytes(),
        b"\xFF",
        b"\x1B[0m",
        b"a\0b",
        b"\t",
        b"!1",
    ];
    assert_round_trip(texts.into_iter().flat_map(|text| {
        let padded = [text, &[0; 4][text.len() % 4..]].concat();
        let words = padded.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let file = Instruction::declaration(Op::String, Id(FREE_IDS), []).with_literals(words);
        [
            file,
            Instruction::effect(Op::Line, [Id(FREE_IDS)]).with_literals([u32::MAX, 0]),
        ]
    }));
}

/// With the operands that it needs, and optional ones up to `count`. `choose` picks the literals.
fn example(op: Op, count: usize, mut choose: impl FnMut(Slot) -> u32) -> Instruction {
    let mut signature = Signature::of(op);
    let present = |has: bool, id| if has { Id(id) } else { Id::NONE };
    let mut inst = Instruction::value(
        op,
        present(signature.has_type, 32),
        present(signature.has_result, 99),
        [],
    );
    while (inst.operands.len() < count || !signature.is_satisfied())
        && let Some(slot) = signature.next_slot()
    {
        let word = choose(slot);
        signature.saw(slot, word);
        inst = if slot == Slot::Id {
            inst.with_ids([Id(word)])
        } else {
            inst.with_literals([word])
        };
    }
    inst
}

#[test]
#[ignore = "needs spirv-as"]
fn every_opcode_and_enumerant_round_trips() {
    let (mut all, mut kinds) = (vec![], vec![]);
    for op in INSTRUCTION_TABLE.iter().map(|it| Op(it.opcode as u32)) {
        let mut met = vec![];
        all.push(example(op, 0, |_| 1));
        all.push(example(op, 20, |slot| (met.push(slot), 1).1));
        if op != Op::SpecConstantOp {
            all.push(example(Op::SpecConstantOp, 0, |slot| {
                if slot == Slot::Opcode { op.0 } else { 1 }
            }));
        }
        // The first operand of each kind, and those that only follow an enumerant.
        kinds.extend(met.into_iter().map(|slot| (op, slot, 1)));
    }
    kinds.extend([11, 38, 39, 40].into_iter().map(|decoration| {
        let mut last = Slot::Id;
        example(Op::Decorate, 0, |slot| (last = slot, decoration).1);
        (Op::Decorate, last, decoration)
    }));
    let mut seen = vec![];
    for (op, slot, otherwise) in kinds {
        let Slot::Enumerant(kind) = slot else {
            continue;
        };
        if !seen.contains(&kind) {
            seen.push(kind);
            let named = (0..7000).filter(|&word| enumerants::name(kind, word).is_some());
            for word in named.chain(enumerants::bits(u32::MAX)).chain([0x1FF]) {
                all.push(example(
                    op,
                    20,
                    |it| if it == slot { word } else { otherwise },
                ));
            }
        }
    }
    for (set, number) in (1..=5)
        .chain(10..=15)
        .flat_map(|set| (0..210).map(move |number| (set, number)))
    {
        let call =
            Instruction::value(Op::ExtInst, Id(32), Id(99), [Id(set)]).with_literals([number]);
        all.extend((0..5).map(|count| call.clone().with_ids(vec![Id(70); count])));
    }
    // A closed instruction after each keeps raw ones from spreading over those before them.
    assert_round_trip(
        all.iter()
            .flat_map(|inst| [inst.clone(), Instruction::effect(Op::Nop, [])]),
    );
    assert_round_trip(all);
}

#[test]
#[ignore = "needs spirv-as"]
fn malformed_instructions_round_trip() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut below = |bound: u32| random.next_u32() % bound;
    assert_round_trip((0..20_000).map(|_| {
        let mut inst = example(Op(below(410)), below(8) as usize, |_| below(72));
        match below(10) {
            0 => drop(inst.operands.pop()),
            1 => inst = inst.with_literals([below(u32::MAX)]),
            _ => {}
        }
        inst
    }));
}
