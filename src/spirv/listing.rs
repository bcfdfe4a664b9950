//! Short listings of shaders, for tests.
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

use super::Module;
use super::assemble::assemble;

/// The shader that `listing` stands for, in SPIR-V 1.3.
pub fn shader(listing: &str) -> Module {
    let lines: Vec<&str> = listing.lines().map(str::trim).collect();
    complete(3, listing, &lines)
}

/// Assembles `lines` for SPIR-V 1.`minor`, with the declarations that `listing` calls for.
pub fn complete(minor: u32, listing: &str, lines: &[&str]) -> Module {
    assemble(minor, &(preamble(listing) + &with_main(lines)))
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
