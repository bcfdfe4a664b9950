//! Assembly text, with numeric ids.

use std::fmt::{self, Write};

use super::grammar::{Signature, Slot};
use super::{Id, Instruction, Module, Op, Type, enumerants};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut result = Ok(());
        self.for_each_written(|inst| result = result.and_then(|()| writeln!(f, "{}", self.print(inst))));
        result
    }
}

impl Module {
    /// One line of assembly. What has no name in our grammar is written as `!` and a raw word.
    pub fn print(&self, inst: &Instruction) -> String {
        let mut text = String::new();
        self.write_instruction(inst, &mut text).expect("a string accepts any text");
        text
    }

    fn write_instruction(&self, inst: &Instruction, text: &mut String) -> fmt::Result {
        let words: Vec<u32> = inst.words().collect();
        if inst.id.is_some() {
            write!(text, "{} = ", inst.id)?;
        }
        match inst.op.known() {
            Some(_) => write!(text, "{}", inst.op)?,
            None => write!(text, "!{:#x}", (words.len() as u32 + 1) << 16 | inst.op.0)?,
        }
        if inst.ty.is_some() {
            write!(text, " {}", inst.ty)?;
        }
        let selector = self.type_id_of(inst.id_at(0)).unwrap_or_default();
        let (mut signature, mut rest) = (Signature::of(inst.op), &words[..]);
        let mut raw = false;
        while !rest.is_empty() {
            let (slot, operand) = signature.split(&mut rest, self.words_in_number(selector));
            let spelled = slot.and_then(|slot| match slot {
                Slot::Id => Some(Id(operand[0]).to_string()),
                Slot::String => quote(operand),
                // After a raw word an assembler reads only ids, strings and plain numbers.
                _ if raw => None,
                Slot::Integer => Some(operand[0].to_string()),
                Slot::Constant => number(self.ty(inst.ty)?, operand),
                Slot::Case => number(self.ty(selector)?, operand),
                Slot::Extended => Some(self.extended_name(inst.id_at(0), operand[0])),
                Slot::Opcode => Some(format!("{:?}", Op(operand[0]).known()?)),
                Slot::Enumerant(kind) if enumerants::is_mask(kind) && operand[0] != 0 => {
                    let names = enumerants::bits(operand[0]).map(|bit| enumerants::name(kind, bit));
                    Some(names.collect::<Option<Vec<_>>>()?.join("|"))
                }
                Slot::Enumerant(kind) => enumerants::name(kind, operand[0]),
            });
            raw |= spelled.is_none();
            match spelled {
                Some(spelled) => write!(text, " {spelled}")?,
                None => operand.iter().try_for_each(|word| write!(text, " !{word:#x}"))?,
            }
        }
        Ok(())
    }

    fn extended_name(&self, set: Id, number: u32) -> String {
        let is_glsl = self.def(set).is_some_and(|import| import.string(0) == "GLSL.std.450");
        let known = spirv::GlslStd450Op::from_u32(number).filter(|_| is_glsl);
        known.map_or_else(|| number.to_string(), |op| format!("{op:?}"))
    }
}

fn quote(words: &[u32]) -> Option<String> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    let text = String::from_utf8(bytes.collect()).ok()?;
    Some(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// `None` where decimal would not give the same bits back.
fn number(ty: Type, words: &[u32]) -> Option<String> {
    let bits = words.iter().rev().fold(0, |high: u64, &low| high << 32 | u64::from(low));
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match (ty, words.len()) {
        (Type::Int { signed: true, .. }, 1) => Some((bits as i32).to_string()),
        (Type::Int { signed: true, .. }, 2) => Some((bits as i64).to_string()),
        (Type::Int { .. }, 1 | 2) => Some(bits.to_string()),
        (Type::Float { width: 32 }, 1) if single.is_normal() || single == 0.0 => Some(format!("{single:?}")),
        (Type::Float { width: 64 }, 2) if double.is_normal() || double == 0.0 => Some(format!("{double:?}")),
        _ => None,
    }
}
