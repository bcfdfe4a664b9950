//! The reader and the writer together.

use std::fmt::Write;

use super::*;
use crate::spirv::assemble::{assemble, assemble_words, named, with_names};
use crate::spirv::{Instruction, Section};

const HEAD: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
"#;
const TYPES: &str = "
    %void = OpTypeVoid
    %void_fn = OpTypeFunction %void
    %bool = OpTypeBool
    %true = OpConstantTrue %bool
";

/// A shader with `sections` before its usual types, `globals` after them, and `body` in `%main`.
fn shader(sections: &str, globals: &str, body: &str) -> Vec<u32> {
    let main =
        format!("%main = OpFunction %void None %void_fn\n%entry = OpLabel\n{body}\nOpFunctionEnd");
    assemble_words(6, &[HEAD, sections, TYPES, globals, &main].join("\n"))
}

fn plain() -> Vec<u32> {
    shader("", "", "OpReturn")
}

fn rewritten(words: &[u32]) -> Vec<u32> {
    Module::from_words(words).unwrap().to_words()
}

fn complaint(words: &[u32]) -> String {
    with_names(
        &Module::from_words(words)
            .err()
            .expect("it was read")
            .to_string(),
    )
}

/// Where each instruction starts.
fn starts(words: &[u32]) -> Vec<usize> {
    let next =
        |&at: &usize| Some(at + (words[at] >> 16) as usize).filter(|&next| next < words.len());
    std::iter::successors(Some(HEADER_WORDS), next).collect()
}

fn start_of(words: &[u32], op: Op) -> usize {
    starts(words)
        .into_iter()
        .find(|&at| words[at] & 0xFFFF == op.0)
        .unwrap()
}

#[test]
fn keeps_the_header_whole() {
    let mut words = plain();
    words[2..5].copy_from_slice(&[0x0008_000B, 5000, 7]);
    assert_eq!(rewritten(&words), words);
}

#[test]
fn reads_big_endian_and_writes_little_endian() {
    let words = plain();
    let [big, little] =
        [u32::to_be_bytes, u32::to_le_bytes].map(|it| words.iter().copied().flat_map(it));
    let module = Module::from_bytes(&big.collect::<Vec<_>>()).unwrap();
    assert_eq!(module.section(Section::EntryPoints)[0].string(2), "main");
    assert_eq!(module.to_bytes(), little.collect::<Vec<_>>());
}

#[test]
fn keeps_unknown_opcodes_where_they_stand() {
    const UNKNOWN: [u32; 3] = [3 << 16 | 0xFFF0, 11, 12];
    let words = plain();
    let before = [
        Op::MemoryModel,
        Op::EntryPoint,
        Op::TypeBool,
        Op::Function,
        Op::Return,
    ];
    for at in before
        .map(|op| start_of(&words, op))
        .into_iter()
        .chain([words.len()])
    {
        let extended = [&words[..at], &UNKNOWN, &words[at..]].concat();
        assert_eq!(rewritten(&extended), extended, "at word {at}");
    }
    let at = start_of(&words, Op::Return);
    let as_terminator = [&words[..at], &UNKNOWN, &words[at + 1..]].concat();
    assert_eq!(rewritten(&as_terminator), as_terminator);
}

#[test]
fn keeps_what_stricter_loaders_reject() {
    let globals = "
        %int = OpTypeInt 32 0
        %ivec2 = OpTypeVector %int 2
        %one = OpConstant %int 1
        %pair = OpConstantComposite %ivec2 %one %one
        %part = OpSpecConstantOp %int CompositeExtract %pair 1
        %note = OpExtInst %void %one 7 %one";
    let words = shader(
        "OpExecutionModeId %main LocalSizeId %one %one %one",
        globals,
        "OpReturn",
    );
    assert_eq!(rewritten(&words), words);
    let module = Module::from_words(&words).unwrap();
    assert!(module.def(named("part")).unwrap().ids().eq([named("pair")]));
}

#[test]
fn the_cases_of_a_switch_are_as_wide_as_its_selector() {
    let globals = "%long = OpTypeInt 64 0\n%big = OpConstant %long 5000000000";
    let body = "OpSwitch %big %a 5000000000 %b\n%a = OpLabel\nOpReturn\n%b = OpLabel\nOpReturn";
    let module = Module::from_words(&shader("", globals, body)).unwrap();
    assert!(
        module
            .block(named("entry"))
            .unwrap()
            .successors()
            .eq(["a", "b"].map(named))
    );
}

#[test]
fn drops_repeated_decorations() {
    let (relaxed, exact) = (
        "OpDecorate %true RelaxedPrecision\n",
        "OpDecorate %true NoContraction\n",
    );
    let with = |decorations: &[&str]| shader(&decorations.concat(), "", "OpReturn");
    assert_eq!(
        rewritten(&with(&[relaxed, exact, relaxed])),
        with(&[relaxed, exact])
    );
}

#[test]
fn a_line_carries_on_to_the_end_of_its_block_and_is_written_once() {
    let with = |repeat: &str| {
        let body = format!(
            "OpLine %file 3 0\n%a = OpCopyObject %bool %true\n{repeat}\n%b = OpCopyObject %bool %true
             OpBranch %next\n%next = OpLabel\n%c = OpCopyObject %bool %true\nOpReturn"
        );
        shader("%file = OpString \"a.frag\"", "", &body)
    };
    let mut module = Module::from_words(&with("OpLine %file 3 0")).unwrap();
    assert_eq!(module.to_words(), with(""));
    assert_eq!(
        ["a", "b", "c"].map(|it| module.def(named(it)).unwrap().lines.is_some()),
        [true, true, false]
    );

    module.insert(
        module.site(named("b")).unwrap(),
        [Instruction::effect(Op::Nop, [])],
    );
    assert_eq!(module.to_words(), with("OpNoLine\nOpNop\nOpLine %file 3 0"));
}

#[test]
fn names_truncation_wherever_it_falls_in_an_instruction_or_a_function() {
    let (words, bytes) = (plain(), assemble(0, HEAD).to_bytes());
    let (starts, function) = (starts(&words), start_of(&words, Op::Function));
    for length in (1..words.len()).filter(|length| *length > function || !starts.contains(length)) {
        assert!(
            complaint(&words[..length]).contains("truncated"),
            "{length} words"
        );
    }
    assert!(matches!(
        Module::from_bytes(&bytes[..bytes.len() - 1]),
        Err(ModuleError::Truncated(_))
    ));
    assert!(matches!(
        Module::from_bytes(&bytes[..3]),
        Err(ModuleError::NotSpirv)
    ));
}

#[test]
fn a_string_without_its_end_stops_with_the_instruction() {
    let mut words = plain();
    let end = start_of(&words, Op::TypeVoid) - 1;
    words[end] = u32::from_le_bytes(*b"tain");
    assert_eq!(
        Module::from_words(&words)
            .unwrap()
            .section(Section::EntryPoints)[0]
            .string(2),
        "maintain"
    );
    assert_eq!(rewritten(&words), words);
}

#[test]
fn refuses_a_header_beyond_its_limits() {
    let with = |at: usize, word: u32| {
        let mut words = plain();
        words[at] = word;
        words
    };
    assert!(complaint(&with(1, 0x1_0700)).contains("SPIR-V 1.7"));
    assert!(complaint(&with(3, 4_000_000_000)).contains("above the limit of 4194303"));
    assert!(complaint(&with(3, 2)).contains("outside the id bound"));
    assert!(complaint(&with(HEADER_WORDS, 0)).contains("length of zero"));
    assert_eq!(rewritten(&with(3, Id::MAX_BOUND))[3], Id::MAX_BOUND);
}

#[test]
fn refuses_a_broken_outline() {
    for (globals, body, expected) in [
        ("%bool = OpTypeBool", "OpReturn", "already defined"),
        ("OpReturn", "OpReturn", "outside any function"),
        ("%vec = OpTypeVector %bool", "OpReturn", "too few operands"),
        // Fuzzing found this one: the synonyms of its parts never end.
        (
            "%v = OpTypeVector %v 2",
            "OpReturn",
            "%v is used before it is declared",
        ),
        (
            "%s = OpTypeStruct %t\n%t = OpTypeStruct %s",
            "OpReturn",
            "%t is used before it is declared",
        ),
        ("", "OpNop", "no terminator"),
        ("", "OpReturn\nOpNop", "outside its blocks"),
        ("", "%int = OpTypeInt 32 0\nOpReturn", "inside a block"),
        (
            "",
            "%f = OpFunction %void None %void_fn",
            "inside another function",
        ),
        ("", "OpBranch %true", "%true, which is not a block"),
    ] {
        let actual = complaint(&shader("", globals, body));
        assert!(actual.contains(expected), "{actual}");
    }
}

#[test]
fn a_type_may_contain_a_pointer_to_itself() {
    let globals = "
        OpTypeForwardPointer %link PhysicalStorageBuffer
        %node = OpTypeStruct %link
        %link = OpTypePointer PhysicalStorageBuffer %node";
    let words = shader("", globals, "OpReturn");
    assert_eq!(rewritten(&words), words);
}

#[test]
fn limits_the_nesting_of_types() {
    let nested = |depth: u16| {
        let mut module = Module::from_words(&plain()).unwrap();
        (2..=depth).fold(named("bool"), |inner, _| {
            let outer = Id(module.bound());
            module.add_global(Instruction::declaration(Op::TypeStruct, outer, [inner]));
            outer
        });
        module.to_words()
    };
    assert!(Module::from_words(&nested(DEEPEST_NESTING)).is_ok());
    assert!(complaint(&nested(DEEPEST_NESTING + 1)).contains("deeper than the limit of 4096"));
}

#[test]
fn limits_the_nesting_of_control_flow() {
    let nested = |depth: u16| {
        let mut body = String::new();
        for level in 1..=u32::from(depth) {
            let (inner, merge) = (10_000 + level, 20_000 + level);
            writeln!(
                body,
                "OpSelectionMerge %{merge} None\nOpBranchConditional %true %{inner} %{merge}"
            )
            .unwrap();
            writeln!(body, "%{inner} = OpLabel").unwrap();
        }
        for merge in (1..=u32::from(depth)).rev().map(|level| 20_000 + level) {
            writeln!(body, "OpBranch %{merge}\n%{merge} = OpLabel").unwrap();
        }
        shader("", "", &(body + "OpReturn"))
    };
    assert!(Module::from_words(&nested(DEEPEST_NESTING)).is_ok());
    assert!(complaint(&nested(DEEPEST_NESTING + 1)).contains("deeper than the limit of 4096"));
}

fn rewritten_by(reading: Reading, words: &[u32]) -> Vec<u32> {
    Module::read_words(words, reading).unwrap().to_words()
}

#[test]
fn an_exact_reading_keeps_repeated_lines_and_decorations() {
    let sections = "%file = OpString \"a.frag\"\nOpDecorate %true NoContraction\nOpDecorate %true NoContraction";
    let words = shader(
        sections,
        "",
        "OpLine %file 3 0\nOpNop\nOpLine %file 3 0\nOpReturn",
    );
    assert_eq!(rewritten_by(Reading::Exact, &words), words);
}

#[test]
fn debug_information_may_stand_anywhere_in_a_function() {
    let lines = [
        "%f = OpFunction %void None %takes_bool",
        "%p = OpFunctionParameter %bool",
        "%a = OpLabel",
        "OpBranch %b",
        "%b = OpLabel",
        "%x = OpPhi %bool %p %a",
        "%y = OpPhi %bool %p %a",
        "OpReturn",
        "OpFunctionEnd",
    ];
    for at in 1..=lines.len() {
        let (before, after) = (lines[..at].join("\n"), lines[at..].join("\n"));
        let words = assemble_words(
            3,
            &format!(
                "%debug = OpExtInstImport \"OpenCL.DebugInfo.100\"\n{TYPES}
                 %takes_bool = OpTypeFunction %void %bool
                 {before}\n%scope = OpExtInst %void %debug 24\n{after}"
            ),
        );
        assert_eq!(rewritten(&words), words, "before line {at}");
        let exact = Module::read_words(&words, Reading::Exact).unwrap();
        assert_eq!(exact.to_words(), words, "before line {at}");
        assert_eq!(exact.block(named("b")).unwrap().phis().len(), 2);
    }
}

#[test]
fn refuses_a_module_beyond_the_limit_of_size() {
    let mut bytes = vec![0; 4 * MOST_WORDS + 4];
    bytes[..4].copy_from_slice(&spirv::MAGIC_NUMBER.to_le_bytes());
    assert!(
        Module::from_bytes(&bytes).is_err_and(|it| it.to_string().contains("the limit is 64 MiB"))
    );
}
