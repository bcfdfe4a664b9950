//! An assembler for tests, so that they can spell out modules without any outside tool.
//!
//! It takes one instruction a line, and panics on a mistake.

use std::cell::RefCell;
use std::collections::HashMap;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};

use super::grammar::{Signature, Slot};
use super::{Id, Instruction, Module, Op, enumerants};

/// Named ids are numbered from here, clear of those that tests write as numbers.
const FIRST_NAMED: u32 = 1000;

thread_local! {
    static NAMES: RefCell<Vec<String>> = RefCell::default();
}

/// The number of `%name`, which stays the same throughout a test.
pub fn id(name: &str) -> u32 {
    name.parse().unwrap_or_else(|_| {
        NAMES.with_borrow_mut(|names| {
            let at = names
                .iter()
                .position(|known| known == name)
                .unwrap_or_else(|| {
                    names.push(name.to_owned());
                    names.len() - 1
                });
            FIRST_NAMED + at as u32
        })
    })
}

/// [`id`], typed.
pub fn named(name: &str) -> Id {
    Id(id(name))
}

/// Puts back the names of the ids in printed text.
pub fn with_names(text: &str) -> String {
    let ids = regex::Regex::new(r"%(\d+)").unwrap();
    let named = ids.replace_all(text, |found: &regex::Captures| {
        let at = found[1]
            .parse::<u32>()
            .ok()
            .and_then(|number| number.checked_sub(FIRST_NAMED));
        let name = at.and_then(|at| NAMES.with_borrow(|names| names.get(at as usize).cloned()));
        format!("%{}", name.as_deref().unwrap_or(&found[1]))
    });
    named.into_owned()
}

/// Assembles a module of SPIR-V 1.`minor`.
pub fn assemble(minor: u32, text: &str) -> Module {
    Module::from_words(&assemble_words(minor, text))
        .unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}

pub fn assemble_words(minor: u32, text: &str) -> Vec<u32> {
    let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0000 | minor << 8, 0, 1, 0];
    let mut numbers = Numbers::new();
    for line in text.lines() {
        let tokens = shlex::split(line.split(';').next().unwrap()).expect("quotes are closed");
        let (result, tokens) = match &tokens[..] {
            [] => continue,
            [result, equals, rest @ ..] if equals == "=" => (Some(id(&result[1..])), rest),
            all => (None, all),
        };
        let encoded = instruction(result, tokens, &mut numbers);
        words.extend(encoded.unwrap_or_else(|| panic!("cannot assemble `{}`", line.trim())));
        words[3] = words[3].max(result.unwrap_or(0) + 1);
    }
    words
}

/// For each numeric type and each value of one: whether it is a float, and its width.
type Numbers = HashMap<Id, (bool, u32)>;

fn opcode(name: &str) -> Option<Op> {
    INSTRUCTION_TABLE
        .iter()
        .find(|inst| inst.opname == name)
        .map(|inst| Op(inst.opcode as u32))
}

fn instruction(result: Option<u32>, tokens: &[String], numbers: &mut Numbers) -> Option<Vec<u32>> {
    let reference = |token: &String| token.strip_prefix('%').map(id);
    let mut tokens = tokens.iter();
    let op = opcode(tokens.next()?.strip_prefix("Op")?)?;
    let mut signature = Signature::of(op);
    let mut words = vec![op.0];
    if signature.has_type {
        words.push(reference(tokens.next()?)?);
    }
    (signature.has_result == result.is_some()).then(|| words.extend(result))?;
    for token in tokens {
        let slot = signature.next_slot()?;
        let operand = match slot {
            Slot::Id => vec![reference(token)?],
            Slot::Integer => vec![token.parse().ok()?],
            Slot::String => string(token),
            Slot::Constant | Slot::Case => number(token, *numbers.get(&Id(words[1]))?)?,
            Slot::Extended => {
                let is_named = |&it: &u32| {
                    spirv::GlslStd450Op::from_u32(it).is_some_and(|op| format!("{op:?}") == *token)
                };
                vec![token.parse().ok().or_else(|| (0..100).find(is_named))?]
            }
            Slot::Opcode => vec![opcode(token)?.0],
            Slot::Enumerant(kind) => {
                vec![
                    token
                        .split('|')
                        .map(|name| enumerant(kind, name))
                        .sum::<Option<u32>>()?,
                ]
            }
        };
        signature.saw(slot, operand[0]);
        words.extend(operand);
    }
    let numeric = match op {
        Op::TypeInt | Op::TypeFloat => Some((op == Op::TypeFloat, *words.get(2)?)),
        _ => words.get(1).and_then(|&ty| numbers.get(&Id(ty)).copied()),
    };
    numbers.extend(result.map(Id).zip(numeric));
    words[0] |= (words.len() as u32) << 16;
    Some(words)
}

fn enumerant(kind: OperandKind, name: &str) -> Option<u32> {
    let mut values = (0..7000).chain(enumerants::bits(u32::MAX));
    values.find(|&value| enumerants::name(kind, value).is_some_and(|it| it == name))
}

fn string(text: &str) -> Vec<u32> {
    Instruction::effect(Op::Nop, [])
        .with_string(text)
        .words()
        .collect()
}

fn number(token: &str, (is_float, width): (bool, u32)) -> Option<Vec<u32>> {
    let bits = match (token.strip_prefix("!0x"), is_float, width) {
        (Some(raw), ..) => u64::from_str_radix(raw, 16).ok()?,
        (_, true, 32) => token.parse::<f32>().ok()?.to_bits().into(),
        (_, true, 64) => token.parse::<f64>().ok()?.to_bits(),
        (_, true, _) => return None,
        (_, false, _) => token.parse::<i128>().ok()? as u64,
    };
    Some([bits as u32, (bits >> 32) as u32][..width.div_ceil(32) as usize].to_vec())
}
