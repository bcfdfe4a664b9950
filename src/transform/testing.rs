//! Tests of a transformation, written as one listing of assembly.
//!
//! A line that starts with `-` is there only before, and one with `+` only after. Ids may be names;
//! [`id`] gives their numbers for messages. Overflow ids count up from `%9000`.
//!
//! A listing leaves out what goes without saying:
//!
//! - The preamble of a fragment shader. Capabilities, names and decorations may stand anywhere
//!   outside functions, and an `OpEntryPoint` replaces the usual one.
//! - `%main`. Blocks outside any function are its body, and without any it just returns.
//! - Declarations of these names, if they are mentioned (a `;` comment will do) and not defined:
//!   `%void %bool %int %uint %float %true %false %glsl %void_fn`, `%vec3 %ivec3 %uvec3 %bvec3 %mat3`
//!   and the like, constants such as `%int_7`, and pointer types such as `%Function_vec2`.

use std::collections::HashSet;

use regex::Regex;

use super::{Context, OverflowPool};
use crate::facts::Facts;
pub use crate::fuzzing::assert_consistent;
use crate::proto::{self, Kind};
pub use crate::spirv::assemble::id;
use crate::spirv::assemble::{assemble, with_names};
use crate::spirv::{Id, Module, Op};

pub struct Case {
    pub before: Context,
    after: Module,
}

impl Case {
    /// A case in SPIR-V 1.3.
    pub fn new(listing: &str) -> Case {
        Case::in_version(3, listing)
    }

    pub fn in_version(minor: u32, listing: &str) -> Case {
        let side = |dropped: char| {
            let lines = listing
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with(dropped));
            let lines: Vec<_> = lines
                .map(|line| line.trim_start_matches(['+', '-', ' ']))
                .collect();
            assemble(minor, &(preamble(listing) + &with_main(&lines)))
        };
        let overflow = OverflowPool::starting_at(9000);
        Case {
            before: Context {
                module: side('+'),
                facts: Facts::default(),
                overflow,
            },
            after: side('-'),
        }
    }

    /// Adds a fact, which must be accepted.
    #[track_caller]
    pub fn knowing(mut self, add: impl FnOnce(&mut Facts, &Module) -> bool) -> Case {
        assert!(
            add(&mut self.before.facts, &self.before.module),
            "the fact does not fit"
        );
        self
    }

    pub fn dead(self, block: &str) -> Case {
        self.knowing(|facts, module| facts.add_dead_block(module, named(block)))
    }

    pub fn livesafe(self, function: &str) -> Case {
        self.knowing(|facts, module| facts.add_livesafe(module, named(function)))
    }

    pub fn irrelevant(self, value: &str) -> Case {
        self.knowing(|facts, module| facts.add_irrelevant(module, named(value)))
    }

    pub fn irrelevant_pointee(self, pointer: &str) -> Case {
        self.knowing(|facts, module| facts.add_irrelevant_pointee(module, named(pointer)))
    }

    pub fn synonyms(self, first: &str, second: &str) -> Case {
        self.knowing(|facts, module| facts.add_synonym(module, named(first), named(second)))
    }

    /// Asserts that the message turns "before" into "after", and returns the outcome for its facts.
    #[track_caller]
    pub fn applies(&self, message: impl Into<Kind>) -> Context {
        let (kind, mut cx) = (message.into(), self.before.clone());
        let completed = match kind.apply(&mut cx) {
            Ok(completed) => completed,
            Err(refusal) => panic!("refused: {}", with_names(&refusal.to_string())),
        };
        let (expected, actual) = (
            with_names(&self.after.to_string()),
            with_names(&cx.module.to_string()),
        );
        let diff = similar::TextDiff::from_lines(&expected, &actual);
        assert!(
            expected == actual,
            "\n{}",
            diff.unified_diff().header("expected", "actual")
        );
        assert_consistent(&cx.module);
        if let Some(completed) = completed {
            let mut again = self.before.clone();
            assert!(
                completed.apply(&mut again) == Ok(None),
                "the completed message does not stand alone"
            );
            assert_eq!(again.module.to_words(), cx.module.to_words());
        }
        cx
    }

    /// Asserts that the message is refused, for a reason that contains `reason`.
    #[track_caller]
    pub fn refuses(&self, message: impl Into<Kind>, reason: &str) {
        let Err(refusal) = message.into().apply(&mut self.before.clone()) else {
            panic!("it applied")
        };
        let actual = with_names(&refusal.to_string());
        assert!(actual.contains(reason), "refused because: {actual}");
    }
}

/// [`id`], typed.
pub fn named(name: &str) -> Id {
    Id(id(name))
}

/// The numbers of some names: `numbers("a b c")`.
pub fn numbers(names: &str) -> Vec<u32> {
    names.split_whitespace().map(id).collect()
}

/// An id map: `pairs("old:new x:y")`.
pub fn pairs(entries: &str) -> Vec<proto::UInt32Pair> {
    let split = entries
        .split_whitespace()
        .map(|entry| entry.split_once(':').expect("a colon"));
    split
        .map(|(first, second)| proto::UInt32Pair {
            first: id(first),
            second: id(second),
        })
        .collect()
}

/// Describes the first `op` from `%base` on.
pub fn at(base: &str, op: Op) -> Option<proto::InstructionDescriptor> {
    Some(proto::InstructionDescriptor {
        base_instruction_result_id: id(base),
        target_instruction_opcode: op.0,
        num_opcodes_to_ignore: 0,
    })
}

/// Describes the use of `%name` as operand `operand` of an instruction.
pub fn used(
    name: &str,
    user: Option<proto::InstructionDescriptor>,
    operand: u32,
) -> Option<proto::IdUseDescriptor> {
    Some(proto::IdUseDescriptor {
        id_of_interest: id(name),
        enclosing_instruction: user,
        in_operand_index: operand,
    })
}

fn with_main(lines: &[&str]) -> String {
    const MAIN: &str = "%main = OpFunction %void None %void_fn\n";
    let starts_function = |line: &&str| line.contains("= OpFunction ");
    let first_function = lines
        .iter()
        .position(starts_function)
        .unwrap_or(lines.len());
    let (head, functions) = lines.split_at(first_function);
    let (globals, blocks) = head.split_at(
        head.iter()
            .position(|line| line.contains("OpLabel"))
            .unwrap_or(head.len()),
    );
    let main = match blocks {
        [] if functions.iter().any(|line| line.starts_with("%main =")) => String::new(),
        [] => format!("{MAIN}%main_entry = OpLabel\nOpReturn\nOpFunctionEnd"),
        _ => format!("{MAIN}{}\nOpFunctionEnd", blocks.join("\n")),
    };
    [globals.join("\n"), main, functions.join("\n")].join("\n")
}

fn preamble(listing: &str) -> String {
    let mut text = String::from("OpCapability Shader\nOpMemoryModel Logical GLSL450\n");
    if !listing.contains("OpEntryPoint") {
        text += "OpEntryPoint Fragment %main \"main\"\nOpExecutionMode %main OriginUpperLeft\n";
    }
    let mut defined = names(r"%(\w+) +=", listing).into_iter().collect();
    declare_mentioned(
        &format!("%void %void_fn {listing}"),
        &mut defined,
        &mut text,
    );
    text
}

fn names(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

fn declare_mentioned(mentions: &str, defined: &mut HashSet<String>, text: &mut String) {
    for name in mentions.split('%').skip(1).filter_map(|rest| {
        rest.split(|c: char| c != '_' && !c.is_alphanumeric())
            .next()
    }) {
        if let Some(declaration) = well_known(name).filter(|_| defined.insert(name.to_owned())) {
            declare_mentioned(&declaration, defined, text);
            *text += &format!("%{name} = {declaration}\n");
        }
    }
}

fn well_known(name: &str) -> Option<String> {
    const CLASSES: [&str; 7] = [
        "Function",
        "Private",
        "Workgroup",
        "Uniform",
        "StorageBuffer",
        "Input",
        "Output",
    ];
    let sized = name
        .strip_suffix(['2', '3', '4'])
        .map(|stem| (stem, &name[stem.len()..]));
    Some(match (name, name.split_once('_'), sized) {
        ("void", ..) => "OpTypeVoid".into(),
        ("void_fn", ..) => "OpTypeFunction %void".into(),
        ("bool", ..) => "OpTypeBool".into(),
        ("int", ..) => "OpTypeInt 32 1".into(),
        ("uint", ..) => "OpTypeInt 32 0".into(),
        ("float", ..) => "OpTypeFloat 32".into(),
        ("true", ..) => "OpConstantTrue %bool".into(),
        ("false", ..) => "OpConstantFalse %bool".into(),
        ("glsl", ..) => "OpExtInstImport \"GLSL.std.450\"".into(),
        (_, Some((ty @ ("int" | "uint" | "float"), value)), _) if value.parse::<u32>().is_ok() => {
            format!("OpConstant %{ty} {value}")
        }
        (_, Some((class, pointee)), _) if CLASSES.contains(&class) => {
            format!("OpTypePointer {class} %{pointee}")
        }
        (.., Some(("vec", count))) => format!("OpTypeVector %float {count}"),
        (.., Some(("ivec", count))) => format!("OpTypeVector %int {count}"),
        (.., Some(("uvec", count))) => format!("OpTypeVector %uint {count}"),
        (.., Some(("bvec", count))) => format!("OpTypeVector %bool {count}"),
        (.., Some(("mat", count))) => format!("OpTypeMatrix %vec{count} {count}"),
        _ => return None,
    })
}
