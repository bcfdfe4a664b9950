//! Instructions as text for people, with numeric ids. `assembly.rs` has the text for an assembler.

use std::fmt::{self, Write};

use super::grammar::Slot;
use super::{Id, Instruction, Module, Op, Type, enumerants};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut result = Ok(());
        self.for_each_written(|inst| {
            result = result.and_then(|()| writeln!(f, "{}", self.print(inst)))
        });
        result
    }
}

impl Module {
    /// One line. What has no name in our grammar is written as `!` and a raw word.
    pub fn print(&self, inst: &Instruction) -> String {
        let mut text = opening(inst);
        self.for_each_operand(inst, |slot, words| {
            match slot.and_then(|slot| self.spell(inst, slot, words)) {
                Some(spelled) => text.extend([" ", &spelled]),
                None => push_raw(&mut text, words),
            }
        });
        text
    }

    /// `None` unless the text stands for exactly these words.
    pub(super) fn spell(&self, inst: &Instruction, slot: Slot, words: &[u32]) -> Option<String> {
        let word = words[0];
        match slot {
            Slot::Id => Some(Id(word).to_string()),
            Slot::String => quote(words),
            Slot::Integer => Some(word.to_string()),
            Slot::Constant => number(self.ty(inst.ty)?, words),
            Slot::Case => number(self.ty(self.selector_type(inst))?, words),
            Slot::Extended => {
                let known = self.extended_grammar(inst.id_at(0), word);
                Some(known.map_or_else(|| word.to_string(), |it| it.opname.to_owned()))
            }
            Slot::Opcode => Some(format!("{:?}", Op(word).known()?)),
            Slot::Enumerant(kind) if enumerants::is_mask(kind) && word != 0 => {
                let names = enumerants::bits(word).map(|bit| enumerants::name(kind, bit));
                Some(names.collect::<Option<Vec<_>>>()?.join("|"))
            }
            Slot::Enumerant(kind) => enumerants::name(kind, word),
        }
    }

    /// The value of a floating-point constant, even one whose bits no decimal gives back.
    pub(super) fn float_value(&self, constant: &Instruction) -> Option<f64> {
        let (low, high) = (constant.word(0), constant.word(1));
        match self
            .ty(constant.ty)
            .filter(|_| matches!(constant.op, Op::Constant | Op::SpecConstant))?
        {
            Type::Float { width: 16 } => Some(half(low)),
            Type::Float { width: 32 } => Some(f32::from_bits(low).into()),
            Type::Float { width: 64 } => {
                Some(f64::from_bits(u64::from(high) << 32 | u64::from(low)))
            }
            _ => None,
        }
    }
}

/// All that comes before the operands.
pub(super) fn opening(inst: &Instruction) -> String {
    match (inst.id.is_some(), inst.ty.is_some()) {
        (true, true) => format!("{} = {} {}", inst.id, inst.op, inst.ty),
        (true, false) => format!("{} = {}", inst.id, inst.op),
        (false, _) => inst.op.to_string(),
    }
}

pub(super) fn push_raw(text: &mut String, words: &[u32]) {
    for word in words {
        let _ = write!(text, " !{word:#x}");
    }
}

fn quote(words: &[u32]) -> Option<String> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let (text, padding) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
    let text = str::from_utf8(text)
        .ok()
        .filter(|_| padding.iter().all(|&byte| byte == 0))?;
    let is_text =
        !text.contains(|c: char| c.is_ascii_control() && !matches!(c, '\n' | '\r' | '\t'));
    is_text.then(|| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// `None` where decimal would not give the same bits back.
fn number(ty: Type, words: &[u32]) -> Option<String> {
    let width = ty
        .width()
        .filter(|it| (1..=64).contains(it) && it.div_ceil(32) as usize == words.len())?;
    let bits = words
        .iter()
        .rev()
        .fold(0, |high: u64, &low| high << 32 | u64::from(low));
    let (single, double, spare) = (
        f32::from_bits(bits as u32),
        f64::from_bits(bits),
        64 - width,
    );
    match ty {
        // An assembler fills the spare bits of a narrow integer's word with its sign.
        Type::Int { signed: true, .. } => {
            let value = if words.len() == 1 {
                i64::from(bits as i32)
            } else {
                bits as i64
            };
            (value << spare >> spare == value).then(|| value.to_string())
        }
        Type::Int { .. } => (bits.leading_zeros() >= spare).then(|| bits.to_string()),
        Type::Float { width: 32 } if single.is_normal() || single == 0.0 => {
            Some(format!("{single:?}"))
        }
        Type::Float { width: 64 } if double.is_normal() || double == 0.0 => {
            Some(format!("{double:?}"))
        }
        _ => None,
    }
}

fn half(bits: u32) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 0x1F) as i32, f64::from(bits & 0x3FF) / 1024.0);
    let size = match exponent {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits & 0x8000 == 0 { size } else { -size }
}
